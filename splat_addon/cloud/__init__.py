"""The Cloud, and what NumPy does to it."""

from .cloud import SH_C0, Cloud, Floats

__all__ = ["SH_C0", "Cloud", "Floats"]

"""The Cloud, and what NumPy does to it."""

from .cloud import FAR_FROM_ORIGIN, SH_C0, Cloud, Floats

__all__ = ["FAR_FROM_ORIGIN", "SH_C0", "Cloud", "Floats"]

"""The Cloud, and what NumPy does to it."""

from .cloud import FAR_FROM_ORIGIN, SH_C0, Array, Bytes, Cloud, Floats, Indices, Mask, Matrix

__all__ = [
    "FAR_FROM_ORIGIN",
    "SH_C0",
    "Array",
    "Bytes",
    "Cloud",
    "Floats",
    "Indices",
    "Mask",
    "Matrix",
]

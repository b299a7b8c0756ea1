"""Sort keys in NumPy: the twin of shaders/key.lib.glsl. Ascending keys run back to front."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def invalid_key(bits: int) -> int:
    """Marks what is not drawn. It is above every valid key."""
    return (1 << bits) - 1


def distance_keys(distances: ArrayLike, bits: int) -> NDArray[np.uint32]:
    """Keys of 16, 24 or 32 bits, from the bits of float32 distances."""
    distances = np.abs(np.asarray(distances, np.float32))
    patterns = distances.view(np.uint32).astype(np.int64)
    if bits == 24:
        patterns >>= 7
    if bits == 16:
        patterns = np.clip((patterns >> 13) - (95 << 10), 0, 0xFFFE)
    invalid = invalid_key(bits)
    return np.where(np.isfinite(distances), invalid - 1 - patterns, invalid).astype(np.uint32)

"""A SOG's rotations, in the bytes that compress best."""

import numpy as np

from ...cloud import Bytes, Cloud, Floats
from ...cloud.rows import sample
from .importance import Importance

# A half turn about one of its own axes leaves an ellipsoid as it is. For each place of the largest
# component, these give the w, x and y of the twin whose z is largest.
TWIN_PLACES = np.array([[3, 2, 1], [2, 3, 0], [1, 0, 3], [0, 1, 2]])
TWIN_SIGNS = np.array([[-1, 1, -1], [-1, -1, 1], [1, -1, -1], [1, 1, 1]], np.float32)


class RotationCoder:
    """Stores the twin whose last component is largest, so that the image needs no alpha.

    Splats that are small, faint or round take only every second byte value.
    """

    def __init__(self, cloud: Cloud, importance: Importance) -> None:
        some = sample(cloud)
        shares = np.bincount(np.abs(some.rotations).argmax(axis=1)) / len(some)
        # Taking twins saves up to two bits a splat, and those are spent on finer steps.
        saved = -np.sum(shares * np.log2(shares + 1e-9))
        fine = min(0.12 * 2.6**saved, 1)
        self._limit = np.quantile(importance.of(some)[1], 1 - fine)

    def __call__(self, rotations: Floats, importance: Floats) -> Bytes:
        largest = np.abs(rotations).argmax(axis=1)
        flat, starts = rotations.ravel(), 4 * np.arange(len(rotations))
        others = flat.take(TWIN_PLACES.take(largest, axis=0).T + starts)
        others *= TWIN_SIGNS.take(largest, axis=0).T
        lengths = np.sqrt(2 * np.einsum("ij,ij->i", rotations, rotations))
        others *= 255 / np.copysign(lengths, flat.take(largest + starts))
        steps = np.float32(1) + (importance < self._limit)
        values: Bytes = (steps * np.rint((others + 127.5) / steps)).clip(0, 255).astype(np.uint8).T
        return values

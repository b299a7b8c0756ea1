"""Guesses, with no camera to go by, in which splats an error would show most."""

import numpy as np

from ...cloud import Cloud, Floats
from ...cloud.rows import sample
from ...cloud.surface import radii


class Importance:
    """Takes its measure from a whole scan, and is then asked about any of its splats."""

    def __init__(self, cloud: Cloud) -> None:
        some = sample(cloud)
        self._middle = np.median(some.positions, axis=0)
        self._reach = 4 * np.median(self._distances_squared(some)) or 1
        self._usual = np.float32(1)
        self._usual = np.quantile(self._radii(some)[0], 0.99) or self._usual

    def of(self, splats: Cloud) -> tuple[Floats, Floats]:
        """For an error in colour or size, from just above 0 to 1, and for one in rotation."""
        longest, middle, shortest = self._radii(splats)
        covering = np.fmin(splats.opacities * longest * middle, 1).clip(1e-10)
        return covering, splats.opacities * np.square(np.fmin(longest - shortest, 1e6))

    def _radii(self, splats: Cloud) -> tuple[Floats, Floats, Floats]:
        """In falling order, as they appear: what lies far out is seen from afar."""
        nearness = 1 / self._usual / np.sqrt(1 + self._distances_squared(splats) / self._reach)
        longest, middle, shortest = radii(np.abs(splats.scales))
        return longest * nearness, middle * nearness, shortest * nearness

    def _distances_squared(self, splats: Cloud) -> Floats:
        x, y, z = (axis - at for axis, at in zip(splats.positions.T, self._middle, strict=True))
        squares: Floats = x * x + y * y + z * z
        return squares

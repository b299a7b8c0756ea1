"""Two scans' smoothed shape and colour, side by side at the same places.

No splat of one scan has a twin in the other, so splats are not paired. Both scans are averaged
under one kernel, which rounds their edges and curves alike.
"""

from dataclasses import dataclass

import numpy as np

from ..cloud import Array, Floats, Matrix
from ..matrices import moved
from .level import REACH, Level, tables
from .similarity import scale_of
from .survey import Survey

LEAST_SPLATS = 3.0


@dataclass(frozen=True, eq=False)
class Patches:
    """Lengths are in kernel radii."""

    counts: Array
    """(n,) the effective number of splats."""
    means: Array
    """(n, 6) their centre, from the kernel's, and their colour."""
    spreads: Array
    """(n, 3, 3) their covariance."""
    slopes: Array
    """(n, 6, 3) how the means change as the scan moves."""

    def __getitem__(self, rows: np.ndarray) -> "Patches":
        return Patches(self.counts[rows], self.means[rows], self.spreads[rows], self.slopes[rows])

    def turned(self, rotation: Array) -> "Patches":
        both = np.eye(6)
        both[:3, :3] = rotation
        spreads, slopes = rotation @ self.spreads @ rotation.T, both @ self.slopes @ rotation.T
        return Patches(self.counts, self.means @ both.T, spreads, slopes)


class Overlap:
    """Up to `count` places on a level of the fixed scan that the moving one covers, at a pose."""

    def __init__(self, moving: Survey, fixed: Survey, matrix: Matrix, number: int, count: int):
        level, scale = fixed.level(number), scale_of(matrix)
        self._moving = moving.level(moving.number_for(level.size / scale))
        self.radius = REACH * min(level.size, self._moving.size * scale)
        inverse, (middle, reach) = np.linalg.inv(matrix), moving.extent
        away = np.linalg.norm(level.positions - moved(middle, matrix).astype("f4"), axis=1)
        places = level.positions[away < 1.2 * scale * reach + self.radius][: 6 * count]
        covered = self._moving.grid.counts(moved(places, inverse)) >= 3
        self.places = places[covered][:count]
        self._fixed = patches(level, self.places, self.radius)

    def compared(self, matrix: Matrix) -> tuple[Floats, Patches, Patches]:
        """Where both have enough splats: places, and the moving and the fixed scan's patches."""
        scale = scale_of(matrix)
        own = patches(self._moving, moved(self.places, np.linalg.inv(matrix)), self.radius / scale)
        both = np.minimum(own.counts, self._fixed.counts) >= LEAST_SPLATS
        return self.places[both], own[both].turned(matrix[:3, :3] / scale), self._fixed[both]


def patches(level: Level, places: Array, radius: float) -> Patches:
    """Under the kernel (1 − d²)³."""
    places = places.astype(np.float32)
    sums, variances = np.zeros((len(places), 7, 7)), np.zeros(len(places))
    for rows, near, filled in tables(level.grid.pairs(places)):
        offsets = (level.positions.take(near, 0) - places[rows, None]) / np.float32(radius)
        inside = np.maximum(1 - np.einsum("nki,nki->nk", offsets, offsets), 0)
        slope = level.masses.take(near) * filled * inside * inside
        weights = slope * inside
        values = np.concatenate([offsets, level.colors.take(near, 0), filled[..., None]], axis=2)
        kernels = [weights[..., None], weights[..., None] * offsets, slope[..., None] * offsets]
        sums[rows] = values.transpose(0, 2, 1) @ np.concatenate(kernels, axis=2)
        variances[rows] = (weights * weights / level.counts.take(near)).sum(axis=1)
    totals = np.maximum(sums[:, 6, 0], 1e-12)
    counts = np.where(variances > 1e-12, totals**2 / np.maximum(variances, 1e-12), 0)
    sums /= totals[:, None, None]
    means = sums[:, :6, 0]
    spreads = sums[:, :3, 1:4] - means[:, :3, None] * means[:, None, :3]
    slopes = np.eye(6, 3) - 6 * (sums[:, :6, 4:] - means[:, :, None] * sums[:, None, 6, 4:])
    return Patches(counts, means, spreads, slopes)

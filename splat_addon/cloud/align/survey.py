"""A scan as aligning sees it: a sample of its splats, averaged in cubes of many sizes."""

from functools import cached_property

import numpy as np

from ...errors import SplatError
from .. import surface
from ..cloud import Array, Cloud
from ..matrices import moved
from ..select import shapes_at
from ..threads import in_parallel
from .landmarks import Landmarks, landmarks_of
from .level import Level, averaged

SAMPLE = 300_000
LEAST_SPLATS = 200
LEAST_OPACITY = 0.02
STEPS = 3
"""Levels to an octave."""
LANDMARK_LEVELS = range(2 * STEPS, 6 * STEPS + 1)

# Brightness and two hues. They are of logarithms, so that exposure and white balance only add.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
_BLACK = 0.15
_BRIGHTEST = 4.0
_FURTHEST = 1e12


class Survey:
    """Of a cloud, put in place by any 4×4 matrix."""

    def __init__(self, cloud: Cloud, matrix: Array | None = None, name: str = "A scan") -> None:
        solid = np.flatnonzero(cloud.opacities > LEAST_OPACITY)
        rng = np.random.default_rng(0)
        sample = shapes_at(cloud, rng.choice(solid, min(len(solid), SAMPLE), replace=False))
        with np.errstate(all="ignore"):
            exact = moved(sample.positions, np.eye(4) if matrix is None else matrix)
            positions = exact.astype(np.float32)
            colors = surface.colors(sample).clip(0, _BRIGHTEST)
            masses = np.sqrt(surface.weights(sample) * sample.opacities)
            whole = np.isfinite(colors.sum(axis=1) + masses) & (masses > 0)
            whole &= np.abs(positions).max(axis=1) < _FURTHEST
        if whole.sum() < LEAST_SPLATS:
            raise SplatError(f"{name} has {whole.sum()} visible splats, and needs {LEAST_SPLATS}.")
        self.positions, self.colors = positions[whole], colors[whole]
        self.masses = masses[whole] / masses[whole].mean()
        self._tones = np.log(self.colors.clip(0, 1) + _BLACK) @ _OPPONENTS.T
        self.radius = surface.bulk(self.positions, 0.5)[1]
        """Half of the splats lie within this distance of the middle."""
        self.extent = surface.bulk(self.positions, 0.99)
        """The middle and the radius of nearly all."""
        self._levels: dict[int, Level] = {}

    def level(self, number: int) -> Level:
        """Higher numbers are finer. The cubes of level 0 are as large as `radius`."""
        if number not in self._levels:
            size = self.radius * 2 ** (-number / STEPS)
            self._levels[number] = averaged(self.positions, self._tones, self.masses, size)
        return self._levels[number]

    def number_for(self, size: float) -> int:
        return round(STEPS * float(np.log2(self.radius / size)))

    @cached_property
    def landmarks(self) -> Landmarks:
        found = in_parallel(lambda number: landmarks_of(self.level(number)), LANDMARK_LEVELS)
        return Landmarks(*map(np.concatenate, zip(*found, strict=True)))

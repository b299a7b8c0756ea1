"""Cuts a scan into two overlapping parts whose true alignment is known."""

from dataclasses import dataclass, replace

import numpy as np

from ..cloud import Cloud, Matrix, surface
from ..cloud.align.similarity import degrees_of, scale_of
from ..cloud.matrices import affine, moved
from ..cloud.quaternions import to_matrix
from ..cloud.rows import spaced, take
from ..cloud.transform import transformed

NOISE = 0.001
"""The deviation of each coordinate, as a share of the scan's radius."""


@dataclass(frozen=True, eq=False)
class Pair:
    moving: Cloud
    fixed: Cloud
    truth: Matrix

    def errors(self, matrix: Matrix) -> tuple[float, float]:
        """In degrees, and the larger of two shares: of the scale, and of the scan's diameter."""
        points = spaced(self.moving.positions, 2000)
        right = moved(points, self.truth)
        miss = np.quantile(np.linalg.norm(moved(points, matrix) - right, axis=1), 0.95)
        error = matrix @ np.linalg.inv(self.truth)
        shares = abs(scale_of(error) - 1), miss / (2 * surface.bulk(right)[1])
        return degrees_of(error), float(max(shares))


def cut(cloud: Cloud, seed: int, overlap: float = 0.4, unlike: bool = False) -> Pair:
    """Two parts with no splat in common, one in any rotation and at half to twice its size.

    `overlap` is the share of each part that the other covers. Below 0 it leaves a gap. `unlike`
    parts also differ as separate captures do, in density, splat sizes and colour.
    """
    rng = np.random.default_rng(seed)
    along = np.argsort(np.argsort(cloud.positions @ rng.normal(size=3))) / len(cloud)
    share, first = 1 / (2 - overlap), rng.random(len(cloud)) < 0.5
    radius = surface.bulk(cloud.positions)[1]
    fixed, moving = (
        _shaken(take(cloud, np.flatnonzero(rows)), NOISE * radius, rng)
        for rows in (first & (along < share), ~first & (along > 1 - share))
    )
    if unlike:
        moving = _recaptured(moving, radius, rng)
    linear = to_matrix(rng.normal(size=4)) * 2 ** rng.uniform(-1, 1)
    pose = affine(linear, rng.normal(size=3) * radius)
    return Pair(transformed(moving, pose), fixed, np.linalg.inv(pose))


def _shaken(cloud: Cloud, deviation: float, rng: np.random.Generator) -> Cloud:
    noise = rng.standard_normal(cloud.positions.shape, np.float32)
    return replace(cloud, positions=cloud.positions + np.float32(deviation) * noise)


def _recaptured(cloud: Cloud, radius: float, rng: np.random.Generator) -> Cloud:
    """With 15% to 65% of the splats from place to place, larger and of other colours."""
    waves = np.sin(cloud.positions @ rng.normal(size=(3, 2)) * 3 / radius)
    kept = np.flatnonzero(rng.random(len(cloud)) < 0.4 + 0.25 * waves[:, 0])
    cloud = take(cloud, kept)
    cloud.scales[:] *= 1.5 * rng.lognormal(0, 0.3, cloud.scales.shape)
    cloud.opacities[:] = np.minimum(cloud.opacities * rng.lognormal(0, 0.3, len(cloud)), 1)
    gains = rng.uniform(0.7, 1.3) * rng.uniform(0.88, 1.12, 3) * (1 + 0.1 * waves[kept, 1:])
    colors = np.maximum(surface.colors(cloud), 0) ** rng.uniform(0.8, 1.25) * gains
    cloud.sh[:, 0] = surface.constant_sh(colors + rng.normal(0, 0.03, colors.shape))
    return cloud

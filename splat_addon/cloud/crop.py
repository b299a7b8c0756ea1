"""Boxes and spheres that keep a part of a scan. shaders/effects/crop.modifier.glsl is the twin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .cloud import Array, Cloud, Floats
from .rows import spaced, take
from .threads import in_parallel, slabs

SAMPLES = 50_000
"""So many points are enough to find a bulk."""
STRAY_SHARE = 0.02
"""Of a scan, beyond each side of its bulk."""
HARDEST = 1e9
"""The steepness of an edge with no softness."""
NOWHERE = ((0.0, 0.0, 0.0, 2.0),) * 3
"""Takes every point outside the unit shape."""

type Row = tuple[float, ...]


@dataclass(frozen=True)
class Crop:
    """A shape in the space of the splats that it crops. Make one with `placed`."""

    unit_from_scan: tuple[Row, ...]
    """Three rows of the matrix into the space where the shape reaches from −1 to 1."""
    steepness: Row
    """For each axis of that space, 1 over the width of the soft edge."""
    sphere: bool
    keeps_inside: bool

    @classmethod
    def placed(
        cls,
        matrix: ArrayLike,
        sphere: bool = False,
        keeps_inside: bool = True,
        softness: float = 0.0,
        scan_matrix: ArrayLike | None = None,
    ) -> "Crop":
        """`matrix` places the cube from −1 to 1, or the unit sphere, as `scan_matrix` the scan.

        The soft edge lies inside the shape. With a `softness` of 1 it reaches the middle.
        """
        rows = np.asarray(matrix, float)
        sides = np.linalg.norm(rows[:3, :3], axis=0)
        if not (np.isfinite(rows).all() and abs(np.linalg.det(rows)) > 1e-9 * sides.prod()):
            return cls(NOWHERE, (HARDEST,) * 3, sphere, keeps_inside)
        inverse = np.linalg.solve(rows, np.eye(4) if scan_matrix is None else np.array(scan_matrix))
        # A box's edge is equally wide on all sides.
        widths = softness * (np.ones(3) if sphere else sides.min() / sides)
        steepness = 1 / np.maximum(widths, 1 / HARDEST)
        return cls(_rows(inverse[:3]), tuple(steepness.tolist()), sphere, keeps_inside)

    def covers(self, positions: Floats) -> Floats:
        """(n,) 1 inside the shape and 0 outside."""
        matrix = np.array(self.unit_from_scan, np.float32)
        unit = matrix[:, :3] @ positions.T + matrix[:, 3:]
        if self.sphere:
            depth = (1 - np.linalg.norm(unit, axis=0)) * self.steepness[0]
        else:
            depth = ((1 - abs(unit)) * np.array(self.steepness, np.float32)[:, None]).min(axis=0)
        depth = depth.clip(0, 1)
        smooth: Floats = depth * depth * (3 - 2 * depth)
        return smooth


def seen_from(crops: Sequence[Crop], scan_matrix: ArrayLike) -> list[Crop]:
    """Crops that were placed in the world, in the space of a scan that this matrix places."""
    matrix = np.asarray(scan_matrix, float)
    return [replace(crop, unit_from_scan=_rows(crop.unit_from_scan @ matrix)) for crop in crops]


def kept_shares(positions: Floats, crops: Sequence[Crop]) -> Floats:
    """(n,) from 0 to 1: inside any crop that keeps its inside, and outside all the others."""
    shares = np.full(len(positions), not any(crop.keeps_inside for crop in crops), np.float32)

    def measure(rows: slice) -> None:
        for crop in sorted(crops, key=lambda crop: not crop.keeps_inside):
            cover = crop.covers(positions[rows])
            if crop.keeps_inside:
                np.maximum(shares[rows], cover, out=shares[rows])
            else:
                shares[rows] *= 1 - cover

    in_parallel(measure, slabs(len(positions)))
    return shares


def faded(cloud: Cloud, crops: Sequence[Crop]) -> Cloud:
    """The same splats in the same order, with those that are cropped away left transparent."""
    if not crops:
        return cloud
    return replace(cloud, opacities=cloud.opacities * kept_shares(cloud.positions, crops))


def cropped(cloud: Cloud, crops: Sequence[Crop]) -> Cloud:
    """A copy of the splats whose centres the crops keep, faded across soft edges."""
    return without_transparent(faded(cloud, crops))


def without_transparent(cloud: Cloud) -> Cloud:
    return take(cloud, np.flatnonzero(cloud.opacities > 0))


def bulk_box(positions: Array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The middle and the half sides, all above 0, of a box round most of the (n, 3) points."""
    sample = spaced(positions, SAMPLES)
    sample = sample[np.isfinite(sample).all(axis=1)].astype(float)
    if not len(sample):
        return np.zeros(3), np.ones(3)
    shares = np.array([[STRAY_SHARE, 1 - STRAY_SHARE], [0.001, 0.999]])
    sides, ends = np.quantile(sample, shares, axis=0)
    # Where the scan ends soon after a side, the rest is a part of it, and no strays.
    low, high = np.where(abs(ends - sides) < (sides[1] - sides[0]) / 4, ends, sides)
    halves = (high - low) / 2
    return low + halves, np.maximum(halves, halves.max() / 20 or 1)


def _rows(matrix: Array) -> tuple[Row, ...]:
    return tuple(map(tuple, matrix.tolist()))

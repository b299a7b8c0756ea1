"""Where on the screen bounding boxes meet, which is where splats and surfaces can."""

from math import ceil, floor

import numpy as np
from numpy.typing import ArrayLike

from ...cloud import Floats
from ...render import Camera, Rectangle
from ..cameras import project

MOST_BOXES = 256
"""More of a kind are merged, so that a frame costs the same however many there are."""
MARGIN = 6
"""Pixels around a box, for antialiasing and the widest selection outline."""

_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], bool)


def world_corners(bounds: ArrayLike, matrices: ArrayLike) -> Floats:
    """(m, 8, 3) corners that enclose (n, 2, 3) local least and greatest points under (n, 4, 4)."""
    rows = np.asarray(matrices, np.float32).reshape(-1, 4, 4)
    local = _corners(np.asarray(bounds, np.float32).reshape(-1, 2, 3))
    world: Floats = local @ rows[:, :3, :3].transpose(0, 2, 1) + rows[:, None, :3, 3]
    if len(world) <= MOST_BOXES:
        return world
    starts = np.arange(0, len(world), ceil(len(world) / MOST_BOXES))
    least = np.fmin.reduceat(world.min(1), starts)
    greatest = np.fmax.reduceat(world.max(1), starts)
    return _corners(np.stack([least, greatest], 1))


class Boxes:
    """The `world_corners` of the scans, of the unselected surfaces and of the selected ones."""

    def __init__(self, scans: Floats, unselected: Floats, selected: Floats) -> None:
        self._surfaces_start = len(scans)
        self._selected_start = len(scans) + len(unselected)
        corners = np.concatenate([scans, unselected, selected])
        self._count = len(corners)
        self._points = corners.swapaxes(0, 1).astype(float)

    def overlaps(self, camera: Camera) -> tuple[Rectangle | None, Rectangle | None]:
        """Where a surface can hide a splat, and where a splat can hide a selection outline."""
        start = self._surfaces_start
        if not 0 < start < self._count:
            return None, None
        least, greatest, seen = self._project(camera)
        scans = seen[:start]
        if not scans.any():
            return None, None
        scans_least = least[:, :start][:, scans].min(1, keepdims=True)
        scans_greatest = greatest[:, :start][:, scans].max(1, keepdims=True)
        least, greatest = np.maximum(least, scans_least), np.minimum(greatest, scans_greatest)
        meets = seen & (least[:2] <= greatest[:2]).all(0)
        meets[:start] = False
        hides = meets & (least[2] <= scans_greatest[2])
        meets[: self._selected_start] = False
        return _around(least, greatest, hides), _around(least, greatest, meets)

    def _project(self, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each box's least and greatest (x, y, depth), as (3, n), and whether it is in view."""
        by_corner = project(camera, self._points)
        least, greatest = by_corner.min(0).T, by_corner.max(0).T
        size = np.array(camera.size)[:, None]
        # A box that reaches behind the eye, or has a corner at infinity, can cover any pixel.
        unbounded = ~(least[2] > (-np.inf if camera.orthographic else camera.near))
        least[:2] = np.where(unbounded, 0, np.fmax(least[:2] - MARGIN, 0))
        greatest[:2] = np.where(unbounded, size, np.fmin(greatest[:2] + MARGIN, size))
        greatest[2] = np.fmin(greatest[2], camera.far)
        least[2] = np.fmax(least[2], camera.near)
        return least, greatest, (least <= greatest).all(0)


def _corners(bounds: Floats) -> Floats:
    return np.where(_CORNERS, bounds[:, 1:], bounds[:, :1])


def _around(least: np.ndarray, greatest: np.ndarray, chosen: np.ndarray) -> Rectangle | None:
    if not chosen.any():
        return None
    left, top = map(floor, least[:2, chosen].min(1).tolist())
    right, bottom = map(ceil, greatest[:2, chosen].max(1).tolist())
    return (
        Rectangle(left, top, right - left, bottom - top) if right > left and bottom > top else None
    )

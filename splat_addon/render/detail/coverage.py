"""How large things appear to a camera."""

from typing import NamedTuple

import numpy as np

from ..camera import Camera

MARGIN = 0.2
"""This share of the frame counts as in view on each side, so that a cut outlasts a small move."""
UNSEEN_OCTAVES = 4
"""What is out of view is kept, for late orders and for modifiers, but this much coarser."""
MOST_TURN = 0.04
"""In radians."""
MOST_CHANGE = 0.1
"""Of the nearest distance, or of the zoom."""


class Balls(NamedTuple):
    """Parts of a scene, in view space."""

    centers: np.ndarray
    """(3, n)."""
    scales: np.ndarray
    """From each one's own lengths to the world's."""
    spreads: np.ndarray
    reaches: np.ndarray


class Coverage(NamedTuple):
    octaves: np.ndarray
    """log₂ of the pixels that one unit of each part's own space covers, less if it is unseen."""
    distances: np.ndarray


def coverage_of(balls: Balls, camera: Camera) -> Coverage:
    spreads = balls.spreads * balls.scales
    lengths = np.sqrt(np.einsum("in,in->n", balls.centers, balls.centers))
    distances = np.maximum(lengths - spreads / 2, spreads / 4)
    pixels = max(camera.focal) * balls.scales / (1 if camera.orthographic else distances)
    seen = np.ones(len(lengths), bool)
    if camera.panorama is None:
        planes = _planes(camera)
        heights = np.einsum("pi,in->pn", planes[:, :3], balls.centers) + planes[:, 3:]
        seen = heights.min(axis=0) > -balls.reaches * balls.scales
    octaves = np.fmin(np.fmax(np.log2(pixels, dtype=np.float32), -120), 120)
    return Coverage(np.where(seen, octaves, octaves - UNSEEN_OCTAVES), distances)


def sees_alike(old: Camera, new: Camera, nearest: float) -> bool:
    """Whether a cut for `old`, which had nothing nearer than `nearest`, still suits `new`."""
    if (old.size, old.orthographic, old.panorama) != (new.size, new.orthographic, new.panorama):
        return False
    width = min(old.size) / max(old.focal)
    shift = np.subtract(old.center, new.center) / old.size
    return bool(
        np.abs(np.subtract(old.axes, new.axes)).max() < MOST_TURN * min(width, 1)
        and np.linalg.norm(np.subtract(old.eye, new.eye))
        < MOST_CHANGE * (width if old.orthographic else nearest * min(width, 1))
        and max(abs(new.focal[0] / old.focal[0] - 1), *np.abs(shift)) < MOST_CHANGE / 2
    )


def _planes(camera: Camera) -> np.ndarray:
    """Round what the camera sees: rows of an inward unit normal and an offset, in view space."""
    x, y, width, height = camera.whole_frame
    rows: list[tuple[float, ...]] = [(0, 0, 1, -camera.near), (0, 0, -1, camera.far)]
    for axis, (start, length) in enumerate([(x, width), (y, height)]):
        for sign, edge in ((1, start - MARGIN * length), (-1, start + (1 + MARGIN) * length)):
            across = (sign, 0) if axis == 0 else (0, sign)
            lean = sign * (camera.center[axis] - edge) / camera.focal[axis]
            rows.append((*across, 0, lean) if camera.orthographic else (*across, lean, 0))
    planes = np.array(rows, float)
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    return planes

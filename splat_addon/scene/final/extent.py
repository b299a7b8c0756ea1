"""The part of the picture in which there may be meshes. Only there do splats need layers."""

import numpy as np

from ...render import Camera, Rectangle
from .blur import to_pixels
from .raster import Placed

MARGIN = 12
"""In pixels: the reach of the widest pixel filter, and of the nodes that find edges."""
MOST_PIECES = 2000
MOST_SHARE = 0.7
"""Of the picture. Beyond it, the extra draw of the whole costs more than cropping saves."""


def extent_of(placed: list[Placed], camera: Camera) -> Rectangle | None:
    """At least one pixel; None if it is about all of the picture."""
    if len(placed) > MOST_PIECES:
        return None
    size = np.array(camera.size)
    low, high = size - 1.0, np.ones(2)
    for piece, matrix in placed:
        corners = piece.corners @ np.array(matrix).T
        depths = (corners[:, :3] - camera.eye) @ camera.axes[2]
        if not depths.max() >= camera.near:
            continue
        if depths.min() < camera.near:
            return None
        pixels = to_pixels(camera, corners)
        start, end = pixels.min(axis=0) - MARGIN, pixels.max(axis=0) + MARGIN
        if (start < size).all() and (end > 0).all():
            low, high = np.minimum(low, start), np.maximum(high, end)
    first = low.clip(0).astype(int)
    sides = (np.ceil(np.minimum(high, size)).astype(int) - first).clip(1)
    if sides.prod() > MOST_SHARE * size.prod():
        return None
    return Rectangle(*first.tolist(), *sides.tolist())

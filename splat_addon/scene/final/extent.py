"""The part of the picture in which there may be meshes. Only there do splats need layers."""

from itertools import product

import numpy as np

from ...render import Camera, Rectangle
from ..cameras import project
from .raster import Placed

MARGIN = 12
"""In pixels: the reach of the widest pixel filter, and of the nodes that find edges."""
MOST_PIECES = 2000
MOST_SHARE = 0.7
"""Of the picture. Beyond it, the extra draw of the whole costs more than cropping saves."""


def extent_of(placed: list[Placed], cameras: list[Camera]) -> Rectangle | None:
    """In any of the cameras, and at least one pixel; None if it is about all of the picture."""
    if len(placed) > MOST_PIECES or any(camera.panorama for camera in cameras):
        return None
    size = np.array(cameras[0].size)
    low, high = size - 1.0, np.ones(2)
    for (piece, matrix), camera in product(placed, cameras):
        corners = project(camera, (piece.corners @ np.array(matrix).T)[:, :3])
        pixels, depths = corners[:, :2], corners[:, 2]
        if not depths.max() >= camera.near:
            continue
        if depths.min() < camera.near:
            return None
        start, end = pixels.min(axis=0) - MARGIN, pixels.max(axis=0) + MARGIN
        if (start < size).all() and (end > 0).all():
            low, high = np.minimum(low, start), np.maximum(high, end)
    first = low.clip(0).astype(int)
    sides = (np.ceil(np.minimum(high, size)).astype(int) - first).clip(1)
    if sides.prod() > MOST_SHARE * size.prod():
        return None
    return Rectangle(*first.tolist(), *sides.tolist())

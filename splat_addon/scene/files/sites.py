"""Georeferenced scans, whose true coordinates are too large for Blender's floats.

All is in a PLY's axes. The doubles are kept under two keys of `pointcloud.splats`.
"""

from dataclasses import replace
from math import dist
from typing import Any

import numpy as np

from ...cloud import Cloud

type Point = tuple[float, float, float]

OFFSET = "offset"
"""What was taken off the positions."""
ORIGIN = "origin"
"""The true coordinates of Blender's origin. The scans of one site share it."""
SITE_RADIUS = 20_000
"""In the files' units. That far out, float32 still places an object to 2 mm."""
NOWHERE = (0.0, 0.0, 0.0)


def offset_of(data: Any) -> Point:
    return _point(data, OFFSET)


def origin_of(data: Any) -> Point:
    return _point(data, ORIGIN)


def settle(data: Any, offset: Point, scene: Any) -> Point:
    """Enters new data into the scene's site, or founds one. Returns its place there."""
    origins = (origin_of(obj.data) for obj in scene.objects if obj.type == "POINTCLOUD")
    near = (origin for origin in origins if origin != NOWHERE and _is_near(origin, offset))
    origin = NOWHERE if offset == NOWHERE else next(near, offset)
    _record(data, offset, origin)
    x, y, z = np.subtract(offset, origin).tolist()
    return x, y, z


def adopt(data: Any, cloud: Cloud) -> Cloud:
    """Makes a cloud ready to replace `data`'s splats. Of the same site, it keeps its true place."""
    offset = offset_of(data)
    if cloud.offset == offset:
        return cloud
    if _is_near(cloud.offset, offset):
        return rebased(cloud, offset)
    _record(data, cloud.offset, cloud.offset)
    return cloud


def rebased(cloud: Cloud, offset: Point) -> Cloud:
    """The same true positions under another offset."""
    if cloud.offset == offset:
        return cloud
    positions = (cloud.positions + np.subtract(cloud.offset, offset)).astype(np.float32)
    return replace(cloud, positions=positions, offset=offset)


def _is_near(a: Point, b: Point) -> bool:
    return dist(a, b) < SITE_RADIUS


def _point(data: Any, key: str) -> Point:
    x, y, z = getattr(data, "splats", {}).get(key, NOWHERE)
    return x, y, z


def _record(data: Any, offset: Point, origin: Point) -> None:
    for key, point in (OFFSET, offset), (ORIGIN, origin):
        if point != _point(data, key):
            data.splats[key] = [float(value) for value in point]

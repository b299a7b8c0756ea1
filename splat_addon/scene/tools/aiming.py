"""Points the view and the camera's focus at a scan, whose surface and bulk Blender cannot see."""

from itertools import product
from typing import Any

import numpy as np
from mathutils import Vector

from ...cloud.crop import bulk_box
from ...errors import SplatError
from ..editing import check_editable, is_scan
from .proxies import is_proxy
from .reading import read_scan

SAMPLE = 50_000
MARGIN = 1.5
"""Blender leaves 1.4 round a whole box, and the bulk is a little less."""
HALF_SENSOR = 36
"""The viewport's, in mm."""


def frame(objects: list[Any], depsgraph: Any, space: Any, regions: list[Any]) -> None:
    """Fits each region's view to these objects, and to the bulk of those that are scans."""
    corners = np.vstack([_corners(obj, depsgraph) for obj in objects if not is_proxy(obj)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    for region in regions:
        view = region.data or space.region_3d
        narrow = min(region.width, region.height) / max(region.width, region.height)
        distance = MARGIN * (high - low).max() / 2 / (narrow * HALF_SENSOR / space.lens)
        _look_at(view, Vector((low + high) / 2), max(distance, 1.5 * space.clip_start))


def orbit_round(view: Any, point: Vector) -> None:
    """Slides the view sideways until the point is in its middle."""
    depth = -(view.view_matrix @ point).z
    _look_at(view, point, depth if view.is_perspective else view.view_distance)


def focus_on(camera: Any, point: Vector) -> None:
    if camera is None or camera.type != "CAMERA":
        raise SplatError("The scene has no camera to focus.")
    check_editable(camera.data)
    depth = -(camera.matrix_world.normalized().inverted_safe() @ point).z
    if depth <= 0:
        raise SplatError(f"That point is behind {camera.name}.")
    lens = camera.data.dof
    lens.use_dof, lens.focus_object, lens.focus_distance = True, None, depth


def _look_at(view: Any, point: Vector, distance: float) -> None:
    if view.view_perspective == "CAMERA":
        view.view_rotation = view.view_matrix.to_quaternion().inverted()
        view.view_perspective = "PERSP"
    view.view_location, view.view_distance = point, distance


def _corners(obj: Any, depsgraph: Any) -> Any:
    evaluated = obj.evaluated_get(depsgraph)
    if is_scan(evaluated) and len(cloud := read_scan(obj, depsgraph).in_world(SAMPLE)):
        middle, halves = bulk_box(cloud.positions)
        return middle + halves * list(product((-1, 1), repeat=3))
    return np.array([evaluated.matrix_world @ Vector(corner) for corner in evaluated.bound_box])

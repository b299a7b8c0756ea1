"""Points the view and the camera's focus at a scan, whose surface and bulk Blender cannot see."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import Vector

from ...cloud import Array
from ...cloud.crop import bulk_box
from ...cloud.matrices import moved
from ...errors import SplatError
from ..editing import check_editable, is_scan
from ..looks.crops import world_bulk
from ..storage import holds_splats
from ..visibility import visible_instances
from .proxies import is_proxy
from .reading import read_scan

SAMPLE = 50_000
MARGIN = 1.5
"""Blender leaves 1.4 round a whole box, and the bulk is a little less."""
HALF_SENSOR = 36
"""The viewport's, in mm."""


def frame(objects: list[Any], depsgraph: Any, space: Any, regions: list[Any]) -> None:
    """Fits each region's view to these objects, and to the bulk of the scans among or in them."""
    corners = np.vstack(list(_corners({obj for obj in objects if not is_proxy(obj)}, depsgraph)))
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


def _corners(objects: set[Any], depsgraph: Any) -> Iterator[Array]:
    """As in Blender, an object that has instances counts by those."""
    instancers, of_splats = set(), set()
    for entry, obj, owner in visible_instances(depsgraph, None):
        if entry.is_instance and owner.original in objects:
            instancers.add(owner.original)
            if holds_splats(obj.data):
                of_splats.add(owner.original)
            else:
                yield moved(np.array(obj.bound_box), np.array(entry.matrix_world))
    if of_splats:
        yield _ends(*world_bulk(list(of_splats)))
    yield from (_own_corners(obj, depsgraph) for obj in objects - instancers)


def _own_corners(obj: Any, depsgraph: Any) -> Array:
    evaluated = obj.evaluated_get(depsgraph)
    has_bulk = is_scan(evaluated) and evaluated.matrix_world.determinant()
    if has_bulk and len(cloud := read_scan(obj, depsgraph).in_world(SAMPLE)):
        return _ends(*bulk_box(cloud.positions))
    return moved(np.array(evaluated.bound_box), np.array(evaluated.matrix_world))


def _ends(middle: Array, halves: Array) -> Array:
    return np.array([middle - halves, middle + halves])

"""Stops Blender drawing a scan's points while we draw the splats, and undoes that.

It takes two measures. The object is displayed as its bounds and hidden from rays, so that Blender
does not pay for the points; instances inherit that. And the data is *muted*, as plain points of no
radius, because Geometry Nodes can copy it into an object that has none of these settings.
"""

from typing import Any

import bpy
import numpy as np

from . import storage
from .extras import MUTED, SAVED_RADIUS

OBJECT_OVERRIDES = {
    "display_type": "BOUNDS",
    "visible_camera": False,
    "visible_diffuse": False,
    "visible_glossy": False,
    "visible_transmission": False,
    "visible_volume_scatter": False,
    "visible_shadow": False,
}
RAYS = tuple(name for name in OBJECT_OVERRIDES if name.startswith("visible_"))

SAVED = "before_splats"
"""The key, in `object.splats`, of the user's own values for OBJECT_OVERRIDES."""


def take_over(obj: Any) -> None:
    if SAVED not in obj.splats:
        obj.splats[SAVED] = {name: getattr(obj, name) for name in OBJECT_OVERRIDES}
    for name, value in OBJECT_OVERRIDES.items():
        setattr(obj, name, value)
    update_muting(obj.data)


def hand_back(obj: Any) -> None:
    """Restores the user's settings, but for those that they have changed since."""
    for name, value in obj.splats.get(SAVED, {}).items():
        if getattr(obj, name) == OBJECT_OVERRIDES[name]:
            setattr(obj, name, value)
    if SAVED in obj.splats:
        del obj.splats[SAVED]
    update_muting(obj.data)


def adopt(obj: Any) -> None:
    """Brings an object in line that was given muted data, by a script, a link or a join."""
    if obj.type != "POINTCLOUD" or not is_muted(obj.data) or obj.splats.enabled:
        return
    if obj.splats.is_property_set("enabled"):
        update_muting(obj.data)
    elif obj.is_editable:
        obj.splats.enabled = True


def update_muting(data: Any) -> None:
    """Mutes a point cloud unless Blender is to draw, or trace rays against, one of its objects."""
    if not (storage.holds_splats(data) and data.is_editable):
        return
    users: list[Any] = [obj for obj in bpy.data.objects if obj.data == data]
    wanted = any(not obj.splats.enabled or any(getattr(obj, ray) for ray in RAYS) for obj in users)
    if wanted and is_muted(data):
        _unmute(data)
    elif not wanted and not is_muted(data):
        _mute(data)
    if bpy.app.version >= (5, 3, 0) and isinstance(data, bpy.types.PointCloud):
        points: Any = data
        points.type = "GAUSSIAN_SPLAT" if wanted else "POINTS"


def is_muted(data: storage.Geometry) -> bool:
    return MUTED in data.attributes


def _mute(data: Any) -> None:
    if "radius" in data.attributes:
        data.attributes["radius"].name = SAVED_RADIUS
    radius = data.attributes.new("radius", "FLOAT", "POINT")
    radius.data.foreach_set("value", np.zeros(storage.count(data), np.float32))
    data.attributes.new(MUTED, "BOOLEAN", "POINT")


def _unmute(data: Any) -> None:
    for name in ("radius", MUTED):
        if name in data.attributes:
            data.attributes.remove(data.attributes[name])
    if SAVED_RADIUS in data.attributes:
        data.attributes[SAVED_RADIUS].name = "radius"

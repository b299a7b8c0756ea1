"""Turns scan files into objects."""

from math import radians
from pathlib import Path

import bpy

from .. import formats
from ..cloud import Cloud
from ..formats.sog_format import INDEXES
from . import storage
from .cache import cache
from .settings import object_settings

UPRIGHT = (radians(-90), 0.0, 0.0)
"""The Euler rotation that takes a PLY's down, +y, to Blender's −z."""


def import_scan(
    context: bpy.types.Context, path: Path, level: int = 0, environment: bool = True
) -> tuple[bpy.types.Object, tuple[str, ...]]:
    """The new object, and what reading had to tell. A file that fails leaves nothing behind.

    `level` and `environment` are for a streamed SOG, whose sky becomes a child of the scan.
    """
    cloud, sky = formats.read_with_environment(path, level, environment)
    obj = add_scan(context, cloud, scan_name(path))
    if sky is None:
        return obj, cloud.notices
    child = add_scan(context, sky, f"{obj.name} Environment")
    child.parent = obj
    child.rotation_euler = (0, 0, 0)
    return obj, cloud.notices + sky.notices


def add_scan(context: bpy.types.Context, cloud: Cloud, name: str) -> bpy.types.Object:
    """An upright object that we draw, in the active collection."""
    data = bpy.data.pointclouds.new(name)
    fingerprint = storage.store(cloud, data)
    obj = bpy.data.objects.new(name, data)
    obj.rotation_euler = UPRIGHT
    _editable_collection(context).objects.link(obj)
    settings = object_settings(obj)
    settings.antialiased = cloud.antialiased
    settings.enabled = True
    space = context.space_data
    if isinstance(space, bpy.types.SpaceView3D) and space.local_view:
        obj.local_view_set(space, True)
    context.evaluated_depsgraph_get()
    cache.offer(data, fingerprint, cloud)
    return obj


def select_only(context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
    """Selects them, and makes the last one active."""
    view_layer = context.view_layer
    assert view_layer
    for obj in list(view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    view_layer.objects.active = objects[-1]


def scan_name(path: Path) -> str:
    path = path.absolute()
    if path.name.lower() in INDEXES:
        name = path.parent.name
    else:
        name = path.name if path.is_dir() else path.stem.removesuffix(".compressed")
    # Blender's names are UTF-8, and file names need not be.
    return name.encode(errors="replace").decode() or "Splats"


def _editable_collection(context: bpy.types.Context) -> bpy.types.Collection:
    active = context.collection
    if active and active.is_editable and not active.override_library:
        return active
    assert context.scene
    return context.scene.collection

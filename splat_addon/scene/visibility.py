"""Which of a depsgraph's instances are to be seen."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import bpy

from .storage import holds_splats

TYPE_FILTERS = {
    "MESH": "show_object_viewport_mesh",
    "CURVE": "show_object_viewport_curve",
    "SURFACE": "show_object_viewport_surf",
    "META": "show_object_viewport_meta",
    "FONT": "show_object_viewport_font",
    "CURVES": "show_object_viewport_curves",
    "POINTCLOUD": "show_object_viewport_pointcloud",
    "GREASEPENCIL": "show_object_viewport_grease_pencil",
    "ARMATURE": "show_object_viewport_armature",
    "EMPTY": "show_object_viewport_empty",
    "LIGHT": "show_object_viewport_light",
    "CAMERA": "show_object_viewport_camera",
}


def hidden_types(space: bpy.types.SpaceView3D | None) -> list[str]:
    return [kind for kind, name in TYPE_FILTERS.items() if space and not getattr(space, name)]


def visible_instances(
    depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None
) -> Iterator[tuple[Any, Any, Any]]:
    """Each visible instance that has data, its object, and the scene's object that owns it."""
    hidden = hidden_types(space)
    skipped = {"EMPTY", *hidden}
    entry: Any
    for entry in depsgraph.object_instances:
        obj = entry.object
        if obj.type in skipped or not entry.show_self:
            continue
        owner = entry.parent or obj
        if space is None or _is_in(space, owner, hidden):
            yield entry, obj, owner


def may_show_splats(obj: Any) -> bool:
    """Whether it is a scan, or instances one: by a collection, or by Geometry Nodes."""
    if holds_splats(obj.data):
        return True
    if obj.instance_collection:
        return _has_splats(obj.instance_collection)
    if not (any(modifier.type == "NODES" for modifier in obj.modifiers) and has_scans()):
        return False
    view_layer: Any = bpy.context.view_layer
    evaluated = obj.evaluated_get(view_layer.depsgraph)
    with suppress(TypeError):  # It is hidden, and so has not been evaluated.
        return _has_splats(evaluated.evaluated_geometry())
    return False


def _has_splats(instanced: Any) -> bool:
    if isinstance(instanced, bpy.types.Object):
        return may_show_splats(instanced)
    if isinstance(instanced, bpy.types.Collection):
        return any(map(may_show_splats, instanced.all_objects))
    parts = filter(None, instanced.instance_references())
    return holds_splats(instanced.pointcloud) or any(map(_has_splats, parts))


def dependants(block: Any, users: Any, passes_on: Callable[[Any, Any], bool]) -> set[Any]:
    """The block, and all that it can get into, by a `user_map` and a test of a user and a block."""
    seen, unvisited = {block}, [block]
    while unvisited:
        used = unvisited.pop()
        new = {user for user in users[used] - seen if passes_on(user, used)}
        seen |= new
        unvisited += new
    return seen


def has_scans() -> bool:
    return any(map(holds_splats, bpy.data.pointclouds))


def first_layer(scene: Any) -> Any:
    """The view layer that stands for the scene, where Blender needs just one."""
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def is_holdout(obj: Any, depsgraph: Any) -> bool:
    """By its own setting or by a collection's, for an object in a render's depsgraph."""
    return bool(obj.is_holdout) or _in_layer(obj.original.holdout_get, depsgraph)


def is_indirect(obj: Any, depsgraph: Any) -> bool:
    """Whether a collection keeps it from the camera."""
    return _in_layer(obj.original.indirect_only_get, depsgraph)


def _in_layer(flag: Any, depsgraph: Any) -> bool:
    scene = depsgraph.scene.original
    return any(flag(view_layer=first_layer(x)) for x in (scene, scene.background_set) if x)


def _is_in(space: bpy.types.SpaceView3D, owner: bpy.types.Object, hidden: list[str]) -> bool:
    # Hiding a type of object leaves its instances of other types to be seen.
    if owner.type in hidden:
        return space.local_view is None or owner.local_view_get(space)
    return owner.visible_in_viewport_get(space)

"""What a scene holds, as far as that is known before anything is evaluated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..editing import animated_paths
from ..settings import is_enabled, scene_settings
from ..tools.proxies import is_proxy
from ..visibility import dependants
from .owned import Role, has_role

UNSEEN = {"ARMATURE", "CAMERA", "EMPTY", "LATTICE", "LIGHT_PROBE", "SPEAKER"}
"""The types of object that never show in a render."""


def scans_by_scene() -> dict[Any, list[Any]]:
    """The scans that each scene may render: its own, and those that it instances in any way."""
    scans: list[Any] = [x for x in bpy.data.objects if x.users and is_enabled(x)]
    users = bpy.data.user_map() if scans else {}
    found: dict[Any, list[Any]] = defaultdict(list)
    for scan in scans:
        for block in dependants(scan, users, _shows):
            if isinstance(block, bpy.types.Scene) and scene_settings(block).use_render:
                found[block].append(scan)
    return dict(found)


def scene_strips(scene: Any) -> list[Any]:
    """The strips by which a render of this scene renders others."""
    editor = scene.sequence_editor
    strips = editor.strips_all if editor and scene.render.use_sequencer else ()
    return [x for x in strips if x.type == "SCENE" and x.scene and not x.mute]


def rendered_objects(scene: Any, view_layer: Any) -> Iterator[Any]:
    """All that may be in some frame, with those of background scenes and instanced collections."""
    yield from _with_instances(view_layer.objects, set())
    while scene := scene.background_set:
        yield from _with_instances(scene.objects, set())


def may_hide_splats(obj: Any) -> bool:
    """Whether Blender's engine may have something of this object to show."""
    if obj.type == "LIGHT":
        return bool(obj.visible_camera or "visible_camera" in animated_paths(obj))
    if is_proxy(obj) and not obj.show_instancer_for_render:
        return False
    if any(map(_is_users, obj.modifiers)):
        return True
    return obj.type not in UNSEEN and not is_enabled(obj)


def _is_users(modifier: Any) -> bool:
    return not has_role(getattr(modifier, "node_group", None), Role.HIDER)


def _with_instances(objects: Iterable[Any], collections: set[Any]) -> Iterator[Any]:
    for obj in objects:
        if obj.hide_render and obj.animation_data is None:
            continue
        yield obj
        collection = obj.instance_collection
        if collection is not None and collection not in collections:
            collections.add(collection)
            yield from _with_instances(collection.all_objects, collections)


def _shows(user: Any, block: Any) -> bool:
    types = bpy.types
    if isinstance(block, types.Scene):
        return getattr(user, "background_set", None) == block and not has_role(user, Role.HELPER)
    carriers = types.Object, types.Collection, types.GeometryNodeTree, types.ParticleSettings
    return isinstance(user, (*carriers, types.Scene)) and not has_role(user, Role.HELPER)

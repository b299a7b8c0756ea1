"""What a render was asked for beyond the scene's settings. Blender does not tell its handlers."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..hooks import modal_operators, viewport_of
from ..visibility import first_layer
from . import compositors, survey

_local_camera: list[str] = []
"""The name of the Local Camera of the viewport over which F12 has just been pressed."""


@dataclass(frozen=True)
class Request:
    viewer: Any
    """The scene whose view transform shows the picture: for a strip, the one with the sequencer."""
    layer: Any = None
    """The one view layer to be rendered. The compositor then has no other scene rendered."""
    camera: Any = None
    """Takes the place of the scene's camera and of its markers'."""
    is_scripted: bool = False
    """A script waits for it, and may have named a layer."""


def request_for(scene: Any, rendering: dict[int, Request], is_scripted: bool = False) -> Request:
    """As its render starts, within those of other scenes, which are given by `session_uid`."""
    for outer in rendering.values():
        # The sequencer asks a scene that has no compositor for its first layer alone.
        composited = scene.render.use_compositing and compositors.trees(scene)
        layer = _active_layer(scene) if composited else first_layer(scene)
        return Request(outer.viewer, layer, _strip_camera(scene, set(rendering)))
    if is_scripted and (space := viewport_of(bpy.context)):
        _local_camera[:] = _names_of_local_camera(space)
    names = [x.properties.layer for x in modal_operators() if x.bl_idname == "RENDER_OT_render"]
    layer = scene.view_layers.get(names[0]) if names else None
    camera = bpy.data.objects.get(_local_camera.pop()) if _local_camera else None
    return Request(scene, layer or _active_layer(scene), camera, is_scripted)


def note_viewport(space: Any) -> None:
    """For the render that the key just pressed is about to start."""
    _local_camera[:] = _names_of_local_camera(space)
    bpy.app.timers.register(_forget_unless_rendering)


def _names_of_local_camera(space: Any) -> list[str]:
    return [space.camera.name] if space.use_local_camera and space.camera else []


def _forget_unless_rendering() -> None:
    if not bpy.app.is_job_running("RENDER"):
        _local_camera.clear()


def _active_layer(scene: Any) -> Any:
    if not scene.render.use_single_layer:
        return None
    return bpy.context.view_layer if bpy.context.scene == scene else first_layer(scene)


def _strip_camera(scene: Any, rendering: set[int]) -> Any:
    for edit in [other for other in bpy.data.scenes if other.session_uid in rendering]:
        for strip in survey.scene_strips(edit):
            if (
                strip.scene == scene
                and strip.left_handle <= edit.frame_current < strip.right_handle
            ):
                return strip.scene_camera
    return None

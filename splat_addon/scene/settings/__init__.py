"""`object.splats`, `scene.splats` and `camera.splats`.

These names, and the numbers of enum items, are saved in .blend files: never change them.
"""

from contextlib import ExitStack

import bpy

from .. import handover
from ..hooks import add_classes, add_property, follow_viewports, updated_objects
from . import crops, detail, effects
from .objects import SplatObjectSettings, is_enabled, object_settings
from .overrides import SplatCameraSettings, camera_settings
from .scenes import SplatSceneSettings, scene_settings

__all__ = ["camera_settings", "is_enabled", "object_settings", "register", "scene_settings"]


def _on_update(depsgraph: bpy.types.Depsgraph) -> None:
    for obj in updated_objects(depsgraph):
        handover.adopt(obj)


def register(undo: ExitStack) -> None:
    add_classes(undo, crops.SplatCrop, detail.SplatDetail, *effects.CLASSES)
    add_property(undo, bpy.types.Object, "splats", SplatObjectSettings)
    add_property(undo, bpy.types.Scene, "splats", SplatSceneSettings)
    add_property(undo, bpy.types.Camera, "splats", SplatCameraSettings)
    follow_viewports(undo, _on_update)

"""The panels for final renders: the scene's, and each scan's."""

from contextlib import ExitStack
from typing import Any

import bpy

from ..errors import SplatError
from ..scene.cameras import check_camera
from ..scene.hooks import add_classes
from ..scene.settings import object_settings, scene_settings
from ..scene.visibility import has_scans
from .layouts import InProperties, message, properties


class SPLAT_PT_render(InProperties, bpy.types.Panel):
    bl_context = "render"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return has_scans()

    def draw_header(self: Any, context: Any) -> None:
        self.layout.prop(scene_settings(context.scene), "use_render", text="")

    def draw(self: Any, context: Any) -> None:
        settings = scene_settings(context.scene)
        if settings.use_render and context.scene.camera:
            try:
                check_camera(context.scene.camera, context.scene.render)
            except SplatError as error:
                message(self.layout, context, str(error), alert=True)
        column = properties(self.layout, settings, ("as_light", "render_device", "blur_samples"))
        column.active = settings.use_render
        row = self.layout.row(align=True)
        row.operator("splat.add_render_setup", icon="NODE_COMPOSITING")
        row.operator("splat.add_render_setup", text="Save Passes as EXR").file_output = True
        self.layout.operator("splat.remove_render_setup", icon="X")


class SPLAT_PT_object_render(InProperties, bpy.types.Panel):
    bl_label = "Render"
    bl_parent_id = "SPLAT_PT_object"

    def draw(self: Any, context: Any) -> None:
        settings = object_settings(context.object)
        column = properties(self.layout, settings, ["mask"])
        column.active = settings.enabled
        if bpy.app.version >= (5, 3, 0):
            row = column.row()
            row.active = context.scene.render.engine == "CYCLES"
            row.prop(settings, "lights_scene")


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_PT_render, SPLAT_PT_object_render)

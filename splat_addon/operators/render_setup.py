"""Adds to the compositor, or takes out of the file, what final renders need."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty

from ..scene.final import cleanup, outputs, request, survey
from ..scene.hooks import add_classes, add_key
from ..scene.settings import scene_settings
from .reporting import fail

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class _Idle:
    bl_options: Any = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.is_editable and not bpy.app.is_job_running("RENDER")


class SPLAT_OT_add_render_setup(_Idle, bpy.types.Operator):
    """Put the Splats node into the compositor now, to use its passes. A render does so by itself"""

    bl_idname = "splat.add_render_setup"
    bl_label = "Add Splats Node"

    if TYPE_CHECKING:
        file_output: bool
    else:
        file_output: BoolProperty(
            name="Save Passes",
            description="Add a File Output node too, which saves the picture and the splat passes "
            "as a multilayer EXR beside the render's output",
            options={"SKIP_SAVE"},
        )

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        scene_settings(context.scene).use_render = True
        if context.scene not in survey.scans_by_scene():
            return fail(self, "This scene has no scan. Import one first.")
        nodes = outputs.add_nodes(context.scene)
        if self.file_output:
            for node in nodes:
                outputs.add_file_output(context.scene, node)
        return {"FINISHED"}


class SPLAT_OT_remove_render_setup(_Idle, bpy.types.Operator):
    """Take out all that was added to render this scene's splats, and stop rendering them"""

    bl_idname = "splat.remove_render_setup"
    bl_label = "Remove Render Setup"

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        scene_settings(context.scene).use_render = False
        cleanup.sweep()
        return {"FINISHED"}


class SPLAT_OT_note_viewport(bpy.types.Operator):
    """Let the render that this key starts draw the splats from the viewport's Local Camera"""

    bl_idname = "splat.note_viewport"
    bl_label = "Use Local Camera for Splats"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        request.note_viewport(context.space_data)
        return {"PASS_THROUGH"}


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_add_render_setup, SPLAT_OT_remove_render_setup)
    add_classes(undo, SPLAT_OT_note_viewport)
    add_key(undo, SPLAT_OT_note_viewport.bl_idname, "F12", "PRESS", any=True)

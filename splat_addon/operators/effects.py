"""Adds generators and scripts, resets grades, and compacts the viewport's buffers."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from ..cloud.grade import NEUTRAL
from ..render.effects.library import GENERATORS
from ..scene.editing import select_only, selected_scans
from ..scene.hooks import add_classes, add_menu_item, redraw_viewports
from ..scene.looks import scripts
from ..scene.looks.generated import add_generated
from ..scene.settings import object_settings, scene_settings
from ..scene.viewport.regions import regions

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class SPLAT_OT_add_generator(bpy.types.Operator):
    """Add an object of generated splats, round the selected scan or else at the 3D cursor"""

    bl_idname = "splat.add_generator"
    bl_label = "Add Generated Splats"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        generator: str
    else:
        generator: EnumProperty(
            name="Generator",
            description="What makes the splats",
            items=[(x.name.upper(), x.label, x.description) for x in GENERATORS.values()],
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and context.scene.is_editable)

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        around = next(iter(selected_scans(context)), None)
        select_only(context, [add_generated(context, self.generator.lower(), around)])
        return {"FINISHED"}


class _OnObject:
    bl_options: Any = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and bool(context.object.is_editable)


class SPLAT_OT_new_script(_OnObject, bpy.types.Operator):
    """Start a GLSL effect from an example, to be edited in the Text Editor"""

    bl_idname = "splat.new_script"
    bl_label = "New GLSL Effect"

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        text = scripts.add_example(context.object)
        self.report({"INFO"}, f"Edit {text.name} in the Text Editor.")
        return {"FINISHED"}


class SPLAT_OT_reset_grade(_OnObject, bpy.types.Operator):
    """Show the scan with its own colours, opacity and splat size"""

    bl_idname = "splat.reset_grade"
    bl_label = "Reset Grade"

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        object_settings(context.object).grade = NEUTRAL
        return {"FINISHED"}


class SPLAT_OT_compact(bpy.types.Operator):
    """Shrink the viewport's buffers to what it shows now, and end the Reserve"""

    bl_idname = "splat.compact"
    bl_label = "Compact Splat Buffers"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        if scene_settings(context.scene).reserve:
            scene_settings(context.scene).reserve = 0
        if regions.tools:
            regions.tools.renderer.compact()
            redraw_viewports("PROPERTIES")
        return {"FINISHED"}


def _add_menu(menu: Any, _context: Any) -> None:
    menu.layout.operator_menu_enum(
        SPLAT_OT_add_generator.bl_idname, "generator", text="Splats", icon="PARTICLES"
    )


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_add_generator, SPLAT_OT_new_script)
    add_classes(undo, SPLAT_OT_reset_grade, SPLAT_OT_compact)
    add_menu_item(undo, bpy.types.VIEW3D_MT_add, _add_menu)

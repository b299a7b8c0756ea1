"""The panels of a scan, of an object that instances scans, and of a crop."""

from contextlib import ExitStack
from typing import Any

import bpy

from ..cloud.grade import NEUTRAL
from ..scene import storage
from ..scene.hooks import add_classes
from ..scene.looks.crops import entries_of
from ..scene.looks.recipe import is_generated
from ..scene.settings import object_settings
from ..scene.visibility import may_show_splats
from .effect_layouts import draw_effects, draw_generators
from .layouts import InProperties, InSidebar, overriding, properties, section, table

COLOR_GRADE = ("exposure", "temperature", "tint", "saturation", "contrast")


class _Scan:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and may_show_splats(context.object)

    def draw(self: Any, context: Any) -> None:
        layout, obj = self.layout, context.object
        settings, is_scan = object_settings(obj), storage.holds_splats(obj.data)
        if not is_scan:
            layout.label(text="For the scans that this object instances")
        elif is_generated(obj) and settings.enabled:
            draw_generators(layout, settings.effects)
        else:
            layout.prop(settings, "enabled")
            count, degree = storage.count(obj.data), storage.sh_degree(obj.data)
            table(layout, {"Splats": f"{count:,}", "Stored SH": degree})
        sections = [("Grade", _draw_grade), ("Crop", _draw_crops), ("Effects", draw_effects)]
        for label, draw in [*sections, ("Drawing", _draw_drawing)] if is_scan else sections:
            if body := section(layout, label, closed=label != "Crop"):
                body.active = settings.enabled or not is_scan
                draw(body, context, settings)


def _draw_grade(layout: Any, _context: Any, settings: Any) -> None:
    properties(layout, settings, COLOR_GRADE)
    properties(layout, settings, ("opacity", "size"))
    row = layout.row()
    row.enabled = settings.grade != NEUTRAL
    row.operator("splat.reset_grade", icon="LOOP_BACK")


def _draw_drawing(layout: Any, _context: Any, settings: Any) -> None:
    properties(layout, settings, ("sh_degree", "antialiased"))
    overriding(layout, settings)


def _draw_crops(layout: Any, _context: Any, settings: Any) -> None:
    _draw_add_crop(layout)
    for entry in settings.crops:
        if entry.exists:
            box = layout.box()
            row = box.row(align=True)
            row.prop(entry, "enabled", text="")
            row.prop(entry, "object", text="")
            _draw_entry(box, entry)


def _draw_add_crop(layout: Any) -> None:
    row = layout.row(align=True)
    row.operator("splat.add_crop", text="Add Box", icon="CUBE").shape = "BOX"
    row.operator("splat.add_crop", text="Add Sphere", icon="SPHERE").shape = "SPHERE"


def _draw_entry(layout: Any, entry: Any) -> None:
    column = layout.column()
    column.use_property_split, column.active = True, entry.enabled
    column.row().prop(entry, "keep", expand=True)
    column.prop(entry, "softness")


class _Crop:
    bl_label = "Splat Crop"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and bool(entries_of(context.object))

    def draw(self: Any, context: Any) -> None:
        row = self.layout.row(align=True)
        row.prop_enum(context.object, "empty_display_type", "CUBE", text="Box")
        row.prop_enum(context.object, "empty_display_type", "SPHERE")
        for entry in entries_of(context.object):
            box = self.layout.box()
            box.prop(entry, "enabled", text=entry.id_data.name)
            _draw_entry(box, entry)
        _draw_add_crop(self.layout)


class SPLAT_PT_object(_Scan, InProperties, bpy.types.Panel):
    bl_context = "data"


class SPLAT_PT_sidebar_object(_Scan, InSidebar, bpy.types.Panel):
    bl_label = "Scan"


class SPLAT_PT_crop(_Crop, InProperties, bpy.types.Panel):
    bl_context = "data"


class SPLAT_PT_sidebar_crop(_Crop, InSidebar, bpy.types.Panel):
    bl_label = "Crop"


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_PT_object, SPLAT_PT_sidebar_object)
    add_classes(undo, SPLAT_PT_crop, SPLAT_PT_sidebar_crop)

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
from .crop_layouts import draw_add_crop, draw_crops, draw_shape
from .effect_layouts import draw_effects, draw_generators
from .layouts import InProperties, InSidebar, overriding, properties, section, table

COLOR_GRADE = ("exposure", "temperature", "tint", "saturation", "contrast")


class _Scan:
    has_crops = True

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
        elif settings.enabled:
            count, degree = storage.count(obj.data), storage.sh_degree(obj.data)
            table(layout, {"Splats": f"{count:,}, SH degree {degree}"})
        else:
            layout.prop(settings, "enabled")
        for label, draw, is_shown in (
            ("Grade", _draw_grade, True),
            ("Crop", _draw_crops, self.has_crops),
            ("Effects", draw_effects, True),
            ("Drawing", _draw_drawing, is_scan),
        ):
            if is_shown and (body := section(layout, label)):
                body.active = settings.enabled or not is_scan
                draw(body, context, settings)


def _draw_grade(layout: Any, _context: Any, settings: Any) -> None:
    properties(layout, settings, COLOR_GRADE)
    properties(layout, settings, ("opacity", "size"))
    row = layout.row()
    row.enabled = settings.grade != NEUTRAL
    row.operator("splat.reset_grade", icon="LOOP_BACK")


def _draw_drawing(layout: Any, _context: Any, settings: Any) -> None:
    properties(layout, settings, ("enabled", "sh_degree", "antialiased"))
    overriding(layout, settings)


def _draw_crops(layout: Any, _context: Any, settings: Any) -> None:
    draw_add_crop(layout)
    draw_crops(layout, settings)


class SPLAT_PT_object(_Scan, InProperties, bpy.types.Panel):
    bl_context = "data"


class SPLAT_PT_sidebar_object(_Scan, InSidebar, bpy.types.Panel):
    bl_label = "Scan"
    has_crops = False
    """Cropping is a step among the tools."""


class SPLAT_PT_crop(InProperties, bpy.types.Panel):
    bl_label = "Splat Crop"
    bl_context = "data"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and bool(entries_of(context.object))

    def draw(self, context: Any) -> None:
        draw_add_crop(self.layout)
        draw_shape(self.layout, context.object)


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_PT_object, SPLAT_PT_sidebar_object, SPLAT_PT_crop)

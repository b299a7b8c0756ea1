"""The panels about a scan's file: Reload, Replace, and how a sequence plays."""

from contextlib import ExitStack
from typing import Any

import bpy

from ..cloud.axes import PLY, inverse, turned_offset
from ..scene.editing import is_scan
from ..scene.files import sites
from ..scene.files.sequences import player
from ..scene.files.sources import data_settings
from ..scene.hooks import add_classes
from .layouts import InProperties, InSidebar, message


class _File:
    bl_label = "Scan File"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_scan(context.object)

    def draw(self: Any, context: Any) -> None:
        layout, data = self.layout, context.object.data
        settings = data_settings(data)
        layout.use_property_split, layout.use_property_decorate = True, False
        if settings.filepath:
            layout.prop(settings, "filepath", text="")
        row = layout.row(align=True)
        row.operator("splat.reload", text="Reload", icon="FILE_REFRESH")
        row.operator("splat.replace", text="Replace…", icon="FILEBROWSER")
        if settings.filepath.lower().endswith("lod-meta.json") or settings.level:
            layout.prop(settings, "level")
        if (origin := sites.origin_of(data)) != sites.NOWHERE:
            column = layout.column(align=True)
            column.label(text="Blender's origin, in the file:", icon="WORLD")
            in_file = turned_offset(origin, inverse(settings.axes or PLY))
            column.label(text=", ".join(f"{value:.10g}" for value in in_file), icon="BLANK1")
        if settings.is_property_set("last"):
            if fault := player.fault(data):
                message(layout, context, fault, alert=True)
            _draw_sequence(layout, settings)


def _draw_sequence(layout: Any, settings: Any) -> None:
    header, body = layout.panel("splat_sequence")
    header.use_property_split = False
    header.prop(settings, "is_sequence")
    if body:
        body.active = settings.is_sequence
        for name in ("frame_start", "speed", "ending"):
            body.prop(settings, name)
        column = body.column(align=True)
        for name in ("first", "last", "step"):
            column.prop(settings, name)


class SPLAT_PT_file(_File, InProperties, bpy.types.Panel):
    bl_context = "data"


class SPLAT_PT_sidebar_file(_File, InSidebar, bpy.types.Panel):
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_PT_file, SPLAT_PT_sidebar_file)

"""The Splats panels: a scan's settings, the scene's, and what the viewport is doing."""

import textwrap
from contextlib import ExitStack
from typing import Any

import bpy

from ..scene import storage
from ..scene.hooks import add_classes
from ..scene.settings import object_settings, scene_settings
from ..scene.viewport.regions import Region, regions

CHARACTER_WIDTH = 7
"""In pixels at a UI scale of 1, roughly."""


class _Scan:
    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and storage.holds_splats(obj.data)

    def draw(self: Any, context: Any) -> None:
        layout, data = self.layout, context.object.data
        settings = object_settings(context.object)
        layout.prop(settings, "enabled")
        column = layout.column()
        column.use_property_split = True
        column.active = settings.enabled
        for name in ("opacity", "sh_degree", "antialiased"):
            column.prop(settings, name)
        _table(layout, {"Splats": f"{storage.count(data):,}", "Stored SH": storage.sh_degree(data)})


class _Scene:
    @classmethod
    def poll(cls, _context: Any) -> bool:
        return any(map(storage.holds_splats, bpy.data.pointclouds))

    def draw(self: Any, context: Any) -> None:
        column = self.layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        for name in ("sorter", "rasterizer", "key_bits"):
            column.prop(scene_settings(context.scene), name)
        if region := _region_of(context):
            _table(self.layout, statistics(region))
            scale = CHARACTER_WIDTH * context.preferences.system.ui_scale
            for message in regions.messages(region):
                box = self.layout.box().column(align=True)
                for line in textwrap.wrap(message, max(int(context.region.width / scale) - 6, 10)):
                    box.label(text=line)


class _Properties:
    bl_label = "Splats"
    bl_space_type: Any = "PROPERTIES"
    bl_region_type: Any = "WINDOW"


class _Sidebar:
    bl_category = "Splats"
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"


class SPLAT_PT_object(_Scan, _Properties, bpy.types.Panel):
    bl_context = "data"


class SPLAT_PT_scene(_Scene, _Properties, bpy.types.Panel):
    bl_context = "scene"


class SPLAT_PT_sidebar_object(_Scan, _Sidebar, bpy.types.Panel):
    bl_label = "Scan"


class SPLAT_PT_sidebar_scene(_Scene, _Sidebar, bpy.types.Panel):
    bl_label = "Scene"


def statistics(region: Region) -> dict[str, object]:
    nbytes = regions.tools.device.nbytes if regions.tools else 0
    seconds, total = region.meter.seconds, region.painter.survey.collection.count
    return {
        "Total": f"{total:,}",
        # The meter can be a second behind.
        "Visible": f"{min(region.meter.visible, total):,}",
        "GPU Memory": f"{nbytes / 1e6:,.1f} MB",
        "Frame Time": "Move the view" if seconds is None else f"{seconds * 1000:,.1f} ms",
    }


def _region_of(context: Any) -> Region | None:
    """The largest region of the viewport that the panel is in, or else of any viewport."""
    space = context.space_data.as_pointer()
    ranked = {
        (ours.space == space, region.width * region.height): ours
        for region, ours in regions.shown()
    }
    return ranked[max(ranked)] if ranked else None


def _table(layout: Any, rows: dict[str, object]) -> None:
    column = layout.column(align=True)
    for name, value in rows.items():
        split = column.split(factor=0.4)
        label = split.row()
        label.alignment = "RIGHT"
        label.label(text=name)
        split.label(text=str(value))


def register(undo: ExitStack) -> None:
    add_classes(
        undo, SPLAT_PT_object, SPLAT_PT_scene, SPLAT_PT_sidebar_object, SPLAT_PT_sidebar_scene
    )

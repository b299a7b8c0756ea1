"""The Splats panels of the scene and of a camera, and what the viewport is doing."""

from contextlib import ExitStack
from typing import Any

import bpy

from ..render.effects.library import VIEWS
from ..scene.hooks import add_classes
from ..scene.settings import camera_settings, scene_settings
from ..scene.viewport.regions import Region, regions
from ..scene.visibility import has_scans
from .detail_layout import level_of_detail
from .effect_layouts import draw_controls
from .layouts import InProperties, InSidebar, message, overriding, properties, section, table

SHAPE = ("sh_degree", "max_deviation", "least_alpha", "falloff")


class _Scene:
    @classmethod
    def poll(cls, _context: Any) -> bool:
        return has_scans()

    def draw(self: Any, context: Any) -> None:
        layout, settings = self.layout, scene_settings(context.scene)
        properties(layout, settings, ["view_mode"])
        if view := VIEWS.get(settings.view_mode.lower()):
            draw_controls(layout, view, getattr(settings.views, view.name))
        properties(layout, settings, ("projection", "order"))
        if region := _region_of(context):
            table(layout, statistics(region))
            # A text's errors come and go as it is typed, so they get no pop-up.
            for text in (*regions.messages(region), *region.painter.view.errors):
                message(layout, context, text)
        if body := section(layout, "Quality"):
            properties(body, settings, SHAPE)
            properties(body, settings, ("blur", "defocus"))
        if body := section(layout, "Performance"):
            names = "sorter", "sort_guard", "rasterizer", "key_bits", "reserve"
            properties(body, settings, names)
            body.operator("splat.compact", text="Compact")
        level_of_detail(layout, context.scene)


class SPLAT_PT_scene(_Scene, InProperties, bpy.types.Panel):
    bl_context = "scene"


class SPLAT_PT_sidebar_scene(_Scene, InSidebar, bpy.types.Panel):
    bl_label = "Scene"
    bl_order = 3


class SPLAT_PT_camera(InProperties, bpy.types.Panel):
    bl_context = "data"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.camera is not None and has_scans()

    def draw(self: Any, context: Any) -> None:
        overriding(self.layout, camera_settings(context.camera))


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


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_PT_scene, SPLAT_PT_sidebar_scene, SPLAT_PT_camera)

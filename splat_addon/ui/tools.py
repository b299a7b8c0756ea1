"""The tools, as panels of the sidebar and as the menu Object > Splats. One table fills both."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..scene.editing import is_scan
from ..scene.hooks import add_classes, add_menu_item
from ..scene.tools.proxies import proxy_of
from ..scene.visibility import has_scans
from .layouts import InSidebar


@dataclass(frozen=True)
class Tool:
    operator: str
    icon: str = "NONE"
    text: str | None = None
    """In place of the operator's own label."""
    properties: Mapping[str, object] = field(default_factory=dict)


SELECTING = [
    Tool("splat.select_floaters", "OUTLINER_OB_POINTCLOUD"),
    Tool("splat.select_by_opacity", "IMAGE_ALPHA"),
    Tool("splat.select_by_size", "FULLSCREEN_ENTER"),
    Tool("splat.select_by_color", "COLOR"),
]
EDITING = [Tool("pointcloud.delete", "TRASH"), Tool("pointcloud.separate", "SELECT_DIFFERENCE")]
SECTIONS: dict[str, list[Tool]] = {
    "Place": [
        Tool("splat.place", "PIVOT_CURSOR", "3D Cursor to Surface", {"target": "CURSOR"}),
        Tool("splat.place", "ORIENTATION_GIMBAL", "Orbit Pivot to Surface", {"target": "PIVOT"}),
        Tool("splat.place", "CAMERA_DATA", "Focus on Surface", {"target": "FOCUS"}),
    ],
    "Level and Scale": [
        Tool("splat.level", "AXIS_TOP"),
        Tool("splat.level_points", "SNAP_FACE"),
        Tool("splat.set_size", "DRIVER_DISTANCE"),
    ],
    "Align": [
        Tool("splat.align", "SNAP_ON"),
        Tool("splat.align", "SNAP_FACE_NEAREST", "Refine Alignment", {"start": "CURRENT"}),
        Tool("splat.align_points", "SNAP_VERTEX"),
        Tool("splat.match_color", "COLOR"),
        Tool("splat.blend_seam", "MOD_OPACITY"),
        Tool("splat.restore_seam", "LOOP_BACK"),
    ],
    "Crop": [
        Tool("splat.add_crop", "CUBE", "Add Crop Box", {"shape": "BOX"}),
        Tool("splat.add_crop", "SPHERE", "Add Crop Sphere", {"shape": "SPHERE"}),
        Tool("splat.use_crop", "EMPTY_DATA"),
    ],
    "Clean": [Tool("splat.remove_floaters", "BRUSH_DATA"), *SELECTING],
    "Finish": [
        Tool("splat.join", "SELECT_EXTEND"),
        Tool("splat.apply_transform", "CHECKMARK"),
        Tool("splat.add_transform_modifier", "GEOMETRY_NODES", "Add Transform Modifier"),
        Tool("splat.add_proxy", "LIGHT_SUN"),
    ],
    "File": [Tool("splat.reload", "FILE_REFRESH"), Tool("splat.replace", "FILEBROWSER")],
}
"""In the order of the work."""


def draw_tools(layout: Any, tools: list[Tool]) -> None:
    for tool in tools:
        button = layout.operator(tool.operator, icon=tool.icon, text=tool.text)
        for name, value in tool.properties.items():
            setattr(button, name, value)


class SPLAT_MT_object(bpy.types.Menu):
    bl_label = "Splats"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for tools in SECTIONS.values():
            draw_tools(layout, tools)
            layout.separator()


class _Sidebar(InSidebar):
    bl_context = "objectmode"
    bl_order = 1
    bl_label: str

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return has_scans()

    def draw(self: Any, _context: Any) -> None:
        draw_tools(self.layout.column(align=True), SECTIONS[self.bl_label])


class SPLAT_PT_place(_Sidebar, bpy.types.Panel):
    bl_label = "Place"
    bl_options = {"DEFAULT_CLOSED"}


class SPLAT_PT_level(_Sidebar, bpy.types.Panel):
    bl_label = "Level and Scale"


class SPLAT_PT_align(_Sidebar, bpy.types.Panel):
    bl_label = "Align"

    def draw(self: Any, context: Any) -> None:
        super().draw(context)
        self.layout.prop(context.scene.splats, "view_mode")


class SPLAT_PT_clean(_Sidebar, bpy.types.Panel):
    bl_label = "Clean"


class SPLAT_PT_finish(_Sidebar, bpy.types.Panel):
    bl_label = "Finish"

    def draw(self, context: Any) -> None:
        super().draw(context)
        layout: Any = self.layout
        if is_scan(context.active_object) and (proxy := proxy_of(context.active_object)):
            row = layout.row()
            row.prop(proxy, "show_instancer_for_viewport", text="Show Proxy")
            row.prop(proxy, "is_shadow_catcher", text="Shadows")


class SPLAT_PT_edit(_Sidebar, bpy.types.Panel):
    bl_label = "Clean"
    bl_context = ""
    bl_order = 0

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_scan(context.edit_object)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        for tools in SELECTING, EDITING:
            draw_tools(layout.column(align=True), tools)


def _select_menu(menu: Any, context: Any) -> None:
    if is_scan(context.edit_object):
        menu.layout.separator()
        draw_tools(menu.layout, SELECTING)


def _object_menu(menu: Any, _context: Any) -> None:
    if has_scans():
        menu.layout.separator()
        menu.layout.menu(SPLAT_MT_object.__name__)


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_MT_object, SPLAT_PT_edit, SPLAT_PT_place)
    add_classes(undo, SPLAT_PT_level, SPLAT_PT_align, SPLAT_PT_clean, SPLAT_PT_finish)
    add_menu_item(undo, bpy.types.VIEW3D_MT_object, _object_menu)
    add_menu_item(undo, bpy.types.VIEW3D_MT_select_edit_pointcloud, _select_menu)

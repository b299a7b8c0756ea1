"""The tools, as panels of the sidebar and as the menu Object > Splats. One table fills both."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import bpy

from ..scene.editing import is_scan, selected_scans
from ..scene.hooks import add_classes, add_menu_item
from ..scene.looks.crops import entries_of
from ..scene.settings import object_settings, scene_settings
from ..scene.tools.proxies import proxy_of
from ..scene.visibility import has_scans, may_show_splats
from .crop_layouts import draw_crops, draw_shape
from .layouts import InSidebar, message


@dataclass(frozen=True)
class Tool:
    operator: str
    icon: str = "NONE"
    text: str | None = None
    """In place of the operator's own label."""
    properties: Mapping[str, object] = field(default_factory=dict)
    brief: str | None = None
    """The text where it shares a row of the sidebar."""


SELECTING = [
    Tool("splat.select_floaters", "OUTLINER_OB_POINTCLOUD"),
    Tool("splat.select_by_opacity", "IMAGE_ALPHA"),
    Tool("splat.select_by_size", "FULLSCREEN_ENTER"),
    Tool("splat.select_by_color", "COLOR"),
]
EDITING = [Tool("pointcloud.delete", "TRASH"), Tool("pointcloud.separate", "SELECT_DIFFERENCE")]
SECTIONS: dict[str, list[list[Tool]]] = {
    "Level and Scale": [
        [
            Tool("splat.level", "AXIS_TOP"),
            Tool("splat.level_points", "SNAP_FACE", brief="From Points"),
        ],
        [Tool("splat.set_size", "DRIVER_DISTANCE")],
    ],
    "Align": [
        [Tool("splat.align", "SNAP_ON")],
        [
            Tool(
                "splat.align",
                "SNAP_FACE_NEAREST",
                "Refine Alignment",
                {"start": "CURRENT"},
                "Refine",
            ),
            Tool("splat.align_points", "SNAP_VERTEX", brief="By Points"),
        ],
        [Tool("splat.match_color", "COLOR")],
        [
            Tool("splat.blend_seam", "MOD_OPACITY"),
            Tool("splat.restore_seam", "LOOP_BACK", brief=""),
        ],
    ],
    "Crop": [
        [
            Tool("splat.add_crop", "CUBE", "Add Crop Box", {"shape": "BOX"}, "Add Box"),
            Tool("splat.add_crop", "SPHERE", "Add Crop Sphere", {"shape": "SPHERE"}, "Add Sphere"),
        ],
    ],
    "Clean": [[Tool("splat.remove_floaters", "BRUSH_DATA")]],
    "Finish": [
        [Tool("splat.add_proxy", "LIGHT_SUN")],
        [
            Tool("splat.join", "SELECT_EXTEND", brief="Join"),
            Tool("splat.apply_transform", "CHECKMARK", brief="Apply"),
        ],
        [Tool("export_scene.splat", "EXPORT", "Export…")],
    ],
    "Place": [
        [Tool("splat.place", "PIVOT_CURSOR", "3D Cursor to Surface", {"target": "CURSOR"})],
        [Tool("splat.place", "ORIENTATION_GIMBAL", "Orbit Pivot to Surface", {"target": "PIVOT"})],
        [Tool("splat.place", "CAMERA_DATA", "Focus on Surface", {"target": "FOCUS"})],
    ],
}
"""Each panel's rows, in the order of the work."""
IN_MENU_ONLY = [
    Tool("splat.use_crop", "EMPTY_DATA"),
    Tool("splat.add_transform_modifier", "GEOMETRY_NODES", "Add Transform Modifier"),
    Tool("splat.reload", "FILE_REFRESH"),
    Tool("splat.replace", "FILEBROWSER"),
]


def draw_tools(layout: Any, tools: Iterable[Tool], briefly: bool = False) -> None:
    for tool in tools:
        text = tool.brief if briefly and tool.brief is not None else tool.text
        button = layout.operator(tool.operator, icon=tool.icon, text=text)
        for name, value in tool.properties.items():
            setattr(button, name, value)


class SPLAT_MT_select(bpy.types.Menu):
    """Select splats by what they are like, in Edit Mode"""

    bl_label = "Select Splats"

    def draw(self, _context: Any) -> None:
        draw_tools(self.layout, SELECTING)


class SPLAT_MT_object(bpy.types.Menu):
    """The tools for Gaussian splat scans"""

    bl_label = "Splats"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for rows in SECTIONS.values():
            draw_tools(layout, chain(*rows))
            layout.separator()
        layout.menu(SPLAT_MT_select.__name__)
        draw_tools(layout, IN_MENU_ONLY)


class _Sidebar(InSidebar):
    bl_context = "objectmode"
    bl_order = 1
    bl_label: str

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return has_scans()

    def draw(self: Any, _context: Any) -> None:
        column = self.layout.column(align=True)
        for row in SECTIONS[self.bl_label]:
            draw_tools(column.row(align=True), row, briefly=True)


class SPLAT_PT_place(_Sidebar, bpy.types.Panel):
    bl_label = "Place"
    bl_options = {"DEFAULT_CLOSED"}


class SPLAT_PT_level(_Sidebar, bpy.types.Panel):
    bl_label = "Level and Scale"


class SPLAT_PT_align(_Sidebar, bpy.types.Panel):
    bl_label = "Align"

    def draw(self: Any, context: Any) -> None:
        layout, settings = self.layout, scene_settings(context.scene)
        layout.label(text=roles(context), translate=False)
        super().draw(context)
        row = layout.row(align=True)
        row.prop_enum(settings, "view_mode", "COLOR", text="True Color")
        row.prop_enum(settings, "view_mode", "SCANS", text="Tint Scans")
        # The status bar shows a report for only a few seconds.
        if outcome := getattr(context.active_operator, "outcome", ""):
            message(layout, context, outcome)


def roles(context: Any) -> str:
    """Which scans Align would move. All selected scans have the same outline."""
    scans = selected_scans(context)
    if len(scans) < 2 or scans[0] != context.active_object:
        return "Select scans, the one that stays last"
    moving = f"“{scans[1].name}”" if len(scans) == 2 else f"{len(scans) - 1} scans"
    return f"Fits {moving} to “{scans[0].name}”"


class SPLAT_PT_crop_tools(_Sidebar, bpy.types.Panel):
    bl_label = "Crop"

    def draw(self: Any, context: Any) -> None:
        super().draw(context)
        if (obj := context.object) and may_show_splats(obj):
            draw_crops(self.layout, object_settings(obj))
        elif obj and entries_of(obj):
            draw_shape(self.layout, obj)


class SPLAT_PT_clean(_Sidebar, bpy.types.Panel):
    bl_label = "Clean"

    def draw(self: Any, context: Any) -> None:
        super().draw(context)
        self.layout.menu(SPLAT_MT_select.__name__)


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
    add_classes(undo, SPLAT_MT_select, SPLAT_MT_object, SPLAT_PT_edit)
    add_classes(undo, SPLAT_PT_level, SPLAT_PT_align, SPLAT_PT_crop_tools)
    add_classes(undo, SPLAT_PT_clean, SPLAT_PT_finish, SPLAT_PT_place)
    add_menu_item(undo, bpy.types.VIEW3D_MT_object, _object_menu)
    add_menu_item(undo, bpy.types.VIEW3D_MT_select_edit_pointcloud, _select_menu)

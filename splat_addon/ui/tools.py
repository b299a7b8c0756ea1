"""The tools, as panels of the sidebar and as the menu Object > Splats. One table fills both."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..scene import storage
from ..scene.hooks import add_classes, add_menu_item


@dataclass(frozen=True)
class Tool:
    operator: str
    icon: str = "NONE"
    text: str | None = None
    """In place of the operator's own label."""
    properties: Mapping[str, object] = field(default_factory=dict)


SECTIONS: dict[str, list[Tool]] = {
    "Level and Scale": [],
    "Align": [],
    "Clean": [],
    "Finish": [],
}
"""In the order of the work."""


def draw_tools(layout: Any, tools: list[Tool]) -> None:
    for tool in tools:
        button = layout.operator(tool.operator, icon=tool.icon, text=tool.text)
        for name, value in tool.properties.items():
            setattr(button, name, value)


def _has_scans() -> bool:
    return any(map(storage.holds_splats, bpy.data.pointclouds))


class SPLAT_MT_object(bpy.types.Menu):
    bl_label = "Splats"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for tools in SECTIONS.values():
            draw_tools(layout, tools)
            layout.separator()


class _Sidebar:
    bl_category = "Splats"
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_context = "objectmode"
    bl_order = 1
    bl_label: str

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return _has_scans()

    def draw(self: Any, _context: Any) -> None:
        draw_tools(self.layout.column(align=True), SECTIONS[self.bl_label])


class SPLAT_PT_level(_Sidebar, bpy.types.Panel):
    bl_label = "Level and Scale"


class SPLAT_PT_align(_Sidebar, bpy.types.Panel):
    bl_label = "Align"


class SPLAT_PT_clean(_Sidebar, bpy.types.Panel):
    bl_label = "Clean"


class SPLAT_PT_finish(_Sidebar, bpy.types.Panel):
    bl_label = "Finish"


def _object_menu(menu: Any, _context: Any) -> None:
    if _has_scans():
        menu.layout.separator()
        menu.layout.menu(SPLAT_MT_object.__name__)


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_MT_object)
    add_classes(undo, SPLAT_PT_level, SPLAT_PT_align, SPLAT_PT_clean, SPLAT_PT_finish)
    add_menu_item(undo, bpy.types.VIEW3D_MT_object, _object_menu)

"""Clicking on a scan selects it. Any other click goes on to Blender."""

from contextlib import ExitStack
from itertools import product
from typing import TYPE_CHECKING, Any

import bpy
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ..scene.hooks import KEYMAP, add_classes, add_key
from ..scene.importing import select_only
from ..scene.picking import Ray, scan_along

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

SOLID_TYPES = ("MESH", "POINTCLOUD")
"""What `scan_along` has already weighed against the splats."""


class SPLAT_OT_select(bpy.types.Operator):
    """Select the scan under the mouse"""

    bl_idname = "splat.select"
    bl_label = "Select Scan"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and context.region_data and bpy.data.pointclouds)

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if not _is_select_click(context, event):
            return {"PASS_THROUGH"}
        x, y = event.mouse_region_x, event.mouse_region_y
        rays = _ray(context, x + 0.5, y + 0.5), _ray(context, x + 1.5, y + 0.5)
        scan = scan_along(context.evaluated_depsgraph_get(), context.space_data, *rays)
        if scan is None or scan.hide_select or _hits_a_wire(context, x, y):
            return {"PASS_THROUGH"}
        objects = context.view_layer.objects
        if event.shift:
            scan.select_set(not (scan.select_get() and objects.active == scan))
            objects.active = scan
        else:
            select_only(context, [scan])
        return {"FINISHED"}


def _is_select_click(context: Any, event: Any) -> bool:
    """By the user's own keymap, which may select with either button, on press or on click."""
    return any(
        item.idname == "view3d.select" and item.active
        for item in context.window_manager.keyconfigs.user.keymaps[KEYMAP].keymap_items
        if (item.type, item.value, item.shift, item.ctrl, item.alt)
        == (event.type, event.value, event.shift, False, False)
    )


def _ray(context: Any, x: float, y: float) -> Ray:
    where = context.region, context.region_data, (x, y)
    return Ray(region_2d_to_origin_3d(*where), region_2d_to_vector_3d(*where))


def _hits_a_wire(context: Any, x: int, y: int) -> bool:
    """Whether Blender finds a light, an empty or the like here. It tells only by selecting."""
    objects = context.view_layer.objects
    selected, active = list(objects.selected), objects.active
    for obj in selected:
        obj.select_set(False)
    bpy.ops.view3d.select(location=(x, y))
    found = list(objects.selected)
    for obj in (*found, *selected):
        obj.select_set(obj in selected)
    objects.active = active
    return any(
        obj.display_type == "WIRE" or not (obj.type in SOLID_TYPES or obj.is_instancer)
        for obj in found
    )


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_select)
    for button, value, shift in product(("LEFTMOUSE", "RIGHTMOUSE"), ("PRESS", "CLICK"), (0, 1)):
        add_key(undo, SPLAT_OT_select.bl_idname, button, value, shift=shift)

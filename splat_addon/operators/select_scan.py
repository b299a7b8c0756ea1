"""Clicking on a scan selects it. Any other click goes on to Blender."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import SplatError
from ..scene.editing import select_only
from ..scene.hooks import add_classes, add_key
from ..scene.presence import may_have_scans
from ..scene.tools.picking import pick_at
from .keys import binding

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

SOLID_TYPES = ("MESH", "POINTCLOUD")
"""What a pick has already weighed against the splats."""
WIRE_REACH = 5
"""Pixels, as over a mesh. Where Blender sees no surface, a wire wins from much further off."""


class SPLAT_OT_select(bpy.types.Operator):
    """Select the scan under the mouse"""

    bl_idname = "splat.select"
    bl_label = "Select Scan"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and context.region_data and may_have_scans())

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if not binding(context, event, "view3d.select"):
            return {"PASS_THROUGH"}
        x, y = event.mouse_region_x, event.mouse_region_y
        try:
            scan = pick_at(context, x, y).scan()
        except SplatError:  # the viewport reports why it cannot draw
            scan = None
        if scan is None or scan.hide_select or _hits_a_wire(context, x, y):
            return {"PASS_THROUGH"}
        objects = context.view_layer.objects
        if event.shift:
            scan.select_set(not (scan.select_get() and objects.active == scan))
            objects.active = scan
        else:
            select_only(context, [scan])
        return {"FINISHED"}


def _hits_a_wire(context: Any, x: int, y: int) -> bool:
    """Whether Blender finds a light, an empty or the like here. It tells only by selecting."""
    view, reach = bpy.ops.view3d, round(WIRE_REACH * context.preferences.system.pixel_size)
    box = {"xmin": x - reach, "xmax": x + reach, "ymin": y - reach, "ymax": y + reach}
    selections = partial(view.select, location=(x, y)), partial(view.select_box, **box)
    return all(_selects_a_wire(context, select) for select in selections)


def _selects_a_wire(context: Any, select: Callable[[], object]) -> bool:
    objects = context.view_layer.objects
    selected, active = list(objects.selected), objects.active
    for obj in selected:
        obj.select_set(False)
    select()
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

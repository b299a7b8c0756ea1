"""Keeps Blender from drawing a box round each scan, but while a box selection is dragged.

A scan is displayed as its bounds, so that Blender does not process its points. Blender draws
nothing for a shape of bounds that it no longer offers. That shape is given to the evaluated object
alone, so it never reaches the file.
"""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ..hooks import follow_viewports, modal_operators, stop_timer, updated_objects, windows
from ..presence import may_have_scans
from ..settings import is_enabled

UNDRAWN = 4
"""OB_BOUND_TRIANGLE_MESH in Blender's DNA. Only `foreach_set` accepts it."""
SHAPE = "display_bounds_type"
POLL = 0.05
"""Seconds between looks for a box selection, which finds only what Blender draws."""

_is_selecting = [False]


def update(depsgraph: Any, scans: list[Any], shown: bool) -> bool:
    """Returns whether anything has changed."""
    changed = False
    hidden = {scan.name for scan in scans if not (shown or scan.show_bounds)}
    copies = (collection.evaluated_get(depsgraph) for collection in bpy.data.collections)
    for objects in (depsgraph.objects, *(copy.objects for copy in copies if copy.is_evaluated)):
        shapes, evaluated = np.zeros(len(objects), np.int32), np.zeros(len(objects), bool)
        objects.foreach_get(SHAPE, shapes)
        objects.foreach_get("is_evaluated", evaluated)
        chosen = np.array([name in hidden for name in objects.keys()], bool)  # noqa: SIM118
        wanted = np.where(chosen & evaluated, UNDRAWN, shapes)
        if shown:
            wanted[shapes == UNDRAWN] = 0
        if not np.array_equal(wanted, shapes):
            objects.foreach_set(SHAPE, wanted)
            changed = True
    return changed


def refresh(shown: bool | None = None) -> None:
    """In all windows. Not every new evaluation is announced: that of a file just opened is not."""
    scans = _scans(bpy.data.objects)
    for window in windows():
        depsgraph = window.view_layer.depsgraph
        if depsgraph and update(depsgraph, scans, _is_selecting[0] if shown is None else shown):
            for area in window.screen.areas:
                area.tag_redraw()


def follow_selecting() -> float | None:
    """A timer, for as long as there may be scans."""
    running = (operator.bl_idname for operator in modal_operators())
    if (is_selecting := "VIEW3D_OT_select_box" in running) != _is_selecting[0]:
        _is_selecting[0] = is_selecting
        refresh()
    return POLL if may_have_scans() else None


def _scans(objects: Any) -> list[Any]:
    return [obj for obj in objects if obj.type in ("POINTCLOUD", "MESH") and is_enabled(obj)]


def _on_update(depsgraph: Any) -> None:
    """An edit makes a new evaluated copy. One of a driver is announced as a change of frame."""
    if scans := _scans(updated_objects(depsgraph)):
        update(depsgraph, scans, _is_selecting[0])


def register(undo: ExitStack) -> None:
    undo.callback(refresh, shown=True)
    undo.callback(stop_timer, follow_selecting)
    undo.callback(stop_timer, refresh)
    follow_viewports(undo, _on_update)

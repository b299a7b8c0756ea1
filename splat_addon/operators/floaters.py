"""Finds floaters, to remove them after a preview or to select them."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import FloatProperty, IntProperty

from ..cloud import Mask
from ..cloud.floaters import LARGEST, floaters
from ..cloud.matrices import moved
from ..cloud.progress import in_turn
from ..scene import attributes, storage
from ..scene.editing import check_rewritable, one_per_data
from ..scene.hooks import add_classes
from ..scene.looks.highlights import PREVIEW_COLOR, preview
from ..scene.tools.selection import delete
from .background import BackgroundOperator, Task
from .markers import Markers, draw_dots, moves_view
from .select_splats import Selecting
from .tool import OnScan, chosen_scans

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

MOST_MARKED = 100_000
STEP = 1.25
"""Of the distance, for each key press in the preview."""


class _Finding:
    if TYPE_CHECKING:
        distance: float
        largest: int
    else:
        distance: FloatProperty(
            name="Distance",
            description="How far from a surface a floater must be, relative to the spacing of "
            "the splats. Less finds more",
            default=1,
            min=0.2,
            soft_max=4,
            max=20,
        )
        largest: IntProperty(
            name="Largest Clump",
            description="The most splats that one floater can have",
            default=LARGEST,
            min=1,
            soft_max=5000,
        )

    def search(self, scans: list[Any]) -> Callable[[], list[Mask]]:
        find = partial(floaters, distance=self.distance, largest=self.largest)
        clouds = [storage.load_visible(scan.data, highest_degree=0) for scan in scans]
        return lambda: in_turn(find, clouds)


class SPLAT_OT_remove_floaters(OnScan, _Finding, BackgroundOperator):
    """Show the small groups of splats that hang in the air, and remove them"""

    bl_idname = "splat.remove_floaters"
    bl_label = "Remove Floaters"

    if TYPE_CHECKING:
        _preview: tuple[Markers, list[Mask]]

    def prepare(self, context: Any) -> Callable[[], list[Mask]]:
        check_rewritable(*_scans(context))
        return self.search(_scans(context))

    def apply(self, context: Any, result: list[Mask]) -> "set[OperatorReturnItems]":
        if not hasattr(self, "_task") or self.options.is_repeat:
            return self._remove(context, result)
        self._preview = _preview(context, result), result
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if not hasattr(self, "_preview"):
            return super().modal(context, event)
        if moves_view(event):
            return {"PASS_THROUGH"}
        key, found = event.type if event.value == "PRESS" else None, self._preview[1]
        if key in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if key in ("RET", "NUMPAD_ENTER", "SPACE"):
            self.cancel(context)
            return self.conclude(context, lambda: self._remove(context, found))
        if key in ("UP_ARROW", "DOWN_ARROW"):
            self.cancel(context)
            self.distance *= STEP if key == "DOWN_ARROW" else 1 / STEP
            return self.conclude(context, lambda: self._search_again(context))
        return {"RUNNING_MODAL"}

    def _search_again(self, context: Any) -> "set[OperatorReturnItems]":
        self._task = Task(context, self.bl_label, self.prepare(context))
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        super().cancel(context)
        if hasattr(self, "_preview"):
            self._preview[0].close()
            del self._preview

    def _remove(self, context: Any, found: list[Mask]) -> "set[OperatorReturnItems]":
        for scan, mask in zip(_scans(context), found, strict=True):
            delete(scan, mask)
        self.report({"INFO"}, f"Removed {_tally(found)}.")
        return {"FINISHED"}


class SPLAT_OT_select_floaters(Selecting, _Finding, BackgroundOperator):
    """Select the small groups of splats that hang in the air"""

    bl_idname = "splat.select_floaters"
    bl_label = "Select Floaters"

    def prepare(self, context: Any) -> Callable[[], list[Mask]]:
        return self.search(self.scans(context))


def _preview(context: Any, found: list[Mask]) -> Markers:
    """Floaters are tinted. Most are too small to see even so, and get a dot as well."""
    markers = Markers(context, partial(draw_dots, color=PREVIEW_COLOR, pixels=3), "DEFAULT")
    places = []
    for scan, mask in zip(_scans(context), found, strict=True):
        preview(scan, mask)
        markers.undo.callback(preview, scan, None)
        local = attributes.read(scan.data, storage.POSITION)[mask][:MOST_MARKED]
        places.append(moved(local, np.array(scan.matrix_world)))
    keys = "Enter: Remove", "Up: Find More", "Down: Find Fewer", "Esc: Cancel"
    markers.show(np.concatenate(places), [f"Floaters: {_tally(found)}", *keys])
    return markers


def _scans(context: Any) -> list[Any]:
    return one_per_data(chosen_scans(context))


def _tally(found: list[Mask]) -> str:
    count, total = sum(map(np.count_nonzero, found)), sum(map(len, found))
    return f"{count:,} splats ({count / max(total, 1):.2%})"


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_remove_floaters, SPLAT_OT_select_floaters)

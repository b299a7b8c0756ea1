"""Align: puts the selected scans onto the active one."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..cloud.align import LEAST_PAIRS, Fit, Placement, from_points
from ..errors import PoorFitError
from ..scene.editing import check_editable, selected_scans
from ..scene.hooks import add_classes
from ..scene.tools.aligning import Results, align_scans
from ..scene.tools.moving import move_all
from ..scene.tools.reading import Scan, read_scan
from .background import BackgroundOperator
from .clicks import Clicks

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

STARTS = [
    ("ANYWHERE", "Anywhere", "Search all rotations, places and sizes"),
    ("CURRENT", "Where It Is", "Only refine a scan that is already about in place"),
]


class SelectedToActive(BackgroundOperator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("In Object Mode, select two or more scans, the one that stays last")
        scans = selected_scans(context)
        return context.mode == "OBJECT" and len(scans) > 1 and scans[0] == context.active_object


class _Aligning:
    """Selected to active. Its subclasses say where to start."""

    advice: ClassVar[str]

    if TYPE_CHECKING:
        lock_scale: bool
        outcome: str
        _scans: list[Any]
    else:
        lock_scale: BoolProperty(
            name="Lock Scale", description="Keep each scan's size, for scans that are to scale"
        )
        outcome: StringProperty(
            description="The report, for the sidebar to keep", options={"HIDDEN", "SKIP_SAVE"}
        )

    def read(self, context: Any) -> list[Scan]:
        self._scans = selected_scans(context)
        check_editable(*self._scans[1:])
        depsgraph = context.evaluated_depsgraph_get()
        return [read_scan(obj, depsgraph) for obj in self._scans]

    def apply(self: Any, context: Any, result: Results) -> None:
        fixed, *moving = self._scans
        moves, reports, refusals = {}, [], []
        for obj, found in zip(moving, result, strict=True):
            if isinstance(found, PoorFitError):
                refusals.append(f"{obj.name} was not aligned. {found}")
                continue
            moves[obj] = found.fit.matrix
            onto = fixed if found.onto is None else moving[found.onto]
            how = f": {found.fit}" if found.fit.overlap else " by the points alone"
            reports.append(f"Aligned {obj.name} to {onto.name}{how}.")
        message = " ".join(refusals + (reports or [self.advice]))
        # A cancelled operator would lose its redo panel, and any clicked points with it.
        if not moves and not (self.options.is_invoke or self.options.is_repeat):
            raise PoorFitError(message)
        move_all(context.view_layer, moves, fixed)
        self.outcome = message
        self.report({"WARNING" if refusals else "INFO"}, message)


class SPLAT_OT_align(_Aligning, SelectedToActive):
    """Move, turn and scale the selected scans onto the active one, by what they have in common"""

    bl_idname = "splat.align"
    bl_label = "Align"
    advice = "Try Align by Points."

    if TYPE_CHECKING:
        start: Literal["ANYWHERE", "CURRENT"]
    else:
        start: EnumProperty(
            name="From", description="Where to start", items=STARTS, options={"SKIP_SAVE"}
        )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return STARTS[1][2] if properties.start == "CURRENT" else str(cls.__doc__)

    def prepare(self, context: Any) -> Callable[[], Results]:
        return partial(align_scans, self.read(context), self.start == "CURRENT", self.lock_scale)


class SPLAT_OT_align_points(_Aligning, Clicks, SelectedToActive):
    """Click three or more places on the selected scan and on the active one in turn, then align"""

    bl_idname = "splat.align_points"
    bl_label = "Align by Points"
    advice = "Turn off Refine to go by the points alone."
    least, most, stride = 2 * LEAST_PAIRS, None, 2

    if TYPE_CHECKING:
        refine: bool
    else:
        refine: BoolProperty(
            name="Refine",
            description="Go on from the points to the best fit. Off, the points alone decide",
            default=True,
            options={"SKIP_SAVE"},
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        allowed = super().poll(context) and len(selected_scans(context)) == 2
        cls.poll_message_set("In Object Mode, select the scan to move, then the one that stays")
        return allowed

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "refine")
        layout.prop(self, "lock_scale")

    def hint(self, index: int) -> str:
        fixed, moving = selected_scans(bpy.context)
        where = f"the same place on {fixed.name}" if index % 2 else f"a place on {moving.name}"
        return f"Pair {index // 2 + 1}: click {where}"

    def targets(self, context: Any, index: int) -> list[Any]:
        return [selected_scans(context)[1 - index % 2]]

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        stage: Any = BackgroundOperator if hasattr(self, "_task") else Clicks
        result: set[OperatorReturnItems] = stage.modal(self, context, event)
        return result

    def cancel(self, context: Any) -> None:
        Clicks.cancel(self, context)
        BackgroundOperator.cancel(self, context)

    def prepare(self, context: Any) -> Callable[[], Results]:
        points = self.locations()
        start, scans = from_points(points[::2], points[1::2], self.lock_scale), self.read(context)
        if self.refine:
            return partial(align_scans, scans, lock_scale=self.lock_scale, points=points)
        return lambda: [Placement(Fit(start), None)]


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_align, SPLAT_OT_align_points)

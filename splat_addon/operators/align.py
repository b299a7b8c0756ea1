"""Align: puts the selected scans onto the active one."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, EnumProperty

from ..cloud.align import LEAST_PAIRS, Fit, Placement, Survey, align, align_all, from_points
from ..cloud.progress import part
from ..cloud.threads import in_parallel
from ..errors import PoorFitError, SplatError
from ..scene.aligning import Pose, Scan, move_all, read_scan
from ..scene.editing import check_editable, selected_scans
from ..scene.hooks import add_classes
from .background import BackgroundOperator
from .clicks import Clicks, SplatPoint

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

type Results = list[Placement | PoorFitError]

STARTS = [
    ("ANYWHERE", "Anywhere", "Search all rotations, places and sizes"),
    ("CURRENT", "Where It Is", "Only refine a scan that is already about in place"),
    ("POINTS", "Points", "Start from pairs of points that were clicked with Align by Points"),
]


class SelectedToActive(BackgroundOperator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("In Object Mode, select two or more scans, the one that stays last")
        scans = selected_scans(context)
        return context.mode == "OBJECT" and len(scans) > 1 and scans[0] == context.active_object


def surveys_of(scans: list[Scan]) -> list[Survey]:
    with part(0, 0.1):
        return in_parallel(Scan.survey, scans)


class SPLAT_OT_align(SelectedToActive):
    """Move, turn and scale the selected scans onto the active one, by what they have in common"""

    bl_idname = "splat.align"
    bl_label = "Align"

    if TYPE_CHECKING:
        start: Literal["ANYWHERE", "CURRENT", "POINTS"]
        lock_scale: bool
        refine: bool
        points: Any
    else:
        start: EnumProperty(
            name="From", description="Where to start", items=STARTS, options={"SKIP_SAVE"}
        )
        lock_scale: BoolProperty(
            name="Lock Scale", description="Keep each scan's size, for scans that are to scale"
        )
        refine: BoolProperty(
            name="Refine",
            description="Go on from the points to the best fit. Off, the points alone decide",
            default=True,
            options={"SKIP_SAVE"},
        )
        points: CollectionProperty(
            type=SplatPoint,
            description="In turn: a point on the scan to move, and its twin on the active one",
            options={"HIDDEN", "SKIP_SAVE"},
        )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return STARTS[1][2] if properties.start == "CURRENT" else ""

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "refine" if self.start == "POINTS" else "start")
        layout.prop(self, "lock_scale")

    def prepare(self, context: Any) -> Callable[[], Results]:
        self._scans = selected_scans(context)
        check_editable(*self._scans[1:])
        start = self._start_from_points() if self.start == "POINTS" else None
        if start is not None and not self.refine:
            return lambda: [Placement(Fit(start), None)]
        depsgraph = context.evaluated_depsgraph_get()
        scans = [read_scan(obj, depsgraph) for obj in self._scans]
        if start is not None:
            return partial(_refined, scans, start, self.lock_scale)
        return partial(_aligned, scans, self.start == "CURRENT", self.lock_scale)

    def apply(self, context: Any, result: Results) -> None:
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
        # A cancelled operator would lose its redo panel, and the clicked points with it.
        if not moves and not (self.options.is_invoke or self.options.is_repeat):
            raise PoorFitError(" ".join(refusals))
        move_all(context.view_layer, moves, fixed)
        advice = [self._advice()] * (not moves)
        self.report({"WARNING" if refusals else "INFO"}, " ".join(refusals + reports + advice))

    def _advice(self) -> str:
        return "Turn off Refine to go by the points." if self.points else "Try Align by Points."

    def _start_from_points(self) -> Pose:
        if len(self._scans) != 2:
            raise SplatError("Points align one scan to another. Select only those two.")
        points = np.array([point.location for point in self.points], float).reshape(-1, 3)
        return from_points(points[::2], points[1::2], self.lock_scale)


def _aligned(scans: list[Scan], nearby: bool, lock_scale: bool) -> Results:
    fixed, *moving = surveys_of(scans)
    with part(0.1, 1):
        return align_all(moving, fixed, nearby, lock_scale)


def _refined(scans: list[Scan], start: Pose, lock_scale: bool) -> Results:
    fixed, moving = surveys_of(scans)
    try:
        with part(0.1, 1):
            return [Placement(align(moving, fixed, start, lock_scale), None)]
    except PoorFitError as error:
        return [error]


class SPLAT_OT_align_points(Clicks, bpy.types.Operator):
    """Click three or more places on the selected scan and on the active one in turn, then align"""

    bl_idname = "splat.align_points"
    bl_label = "Align by Points"
    least, most, stride = 2 * LEAST_PAIRS, None, 2

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("In Object Mode, select the scan to move, then the one that stays")
        return len(selected_scans(context)) == 2 and SPLAT_OT_align.poll(context)

    def hint(self, index: int) -> str:
        fixed, moving = selected_scans(bpy.context)
        where = f"the same place on {fixed.name}" if index % 2 else f"a place on {moving.name}"
        return f"Pair {index // 2 + 1}: click {where}"

    def targets(self, context: Any, index: int) -> list[Any]:
        return [selected_scans(context)[1 - index % 2]]

    def finish(self, _context: Any) -> "set[OperatorReturnItems]":
        return self._hand_over("INVOKE_DEFAULT")

    def execute(self, _context: Any) -> "set[OperatorReturnItems]":
        return self._hand_over("EXEC_DEFAULT")

    def _hand_over(self, how: str) -> "set[OperatorReturnItems]":
        """To Align, which has the progress bar, the undo step and the redo panel."""
        operators: Any = bpy.ops
        points = [{"name": "", "location": location} for location in self.locations().tolist()]
        try:
            operators.splat.align(how, True, start="POINTS", points=points)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_align, SPLAT_OT_align_points)

"""Stands scans on their floor, and gives them their real size. All selected objects move as one."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, IntProperty

from ..cloud.level import GUESSES, SAMPLE, Plane, floors, plane_through, resizing, standing
from ..errors import SplatError
from ..scene.hooks import add_classes
from ..scene.tools.moving import move_all
from ..scene.tools.reading import read_scan
from .background import BackgroundOperator
from .clicks import Clicks
from .reporting import attempt
from .tool import OnScan

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

UP = (0.0, 0.0, 1.0)


class _Flipping:
    if TYPE_CHECKING:
        flip: bool
    else:
        flip: BoolProperty(
            name="Flip", description="Take the floor's other side for up", options={"SKIP_SAVE"}
        )

    def stand(self, context: Any, floor: Plane) -> None:
        _move(context, standing(floor.flipped() if self.flip else floor, UP))


class SPLAT_OT_level(OnScan, _Flipping, BackgroundOperator):
    """Find the active scan's floor, and stand the selection on it at height 0"""

    bl_idname = "splat.level"
    bl_label = "Level"

    if TYPE_CHECKING:
        guess: int
    else:
        guess: IntProperty(
            name="Guess",
            description="Which flat surface is the floor. 1 is the likeliest",
            default=1,
            min=1,
            max=GUESSES,
            options={"SKIP_SAVE"},
        )

    def prepare(self, context: Any) -> Callable[[], list[Plane]]:
        scan = read_scan(context.active_object, context.evaluated_depsgraph_get())
        return lambda: floors(scan.in_world(SAMPLE), UP)

    def apply(self, context: Any, result: list[Plane]) -> None:
        floor = result[min(self.guess, len(result)) - 1]
        self.stand(context, floor)
        tilt = np.degrees(np.arccos(np.clip(floor.normal[2] * (-1 if self.flip else 1), -1, 1)))
        self.report({"INFO"}, f"Turned by {tilt:.1f}°.")


class SPLAT_OT_level_points(OnScan, _Flipping, Clicks, bpy.types.Operator):
    """Click three points on a floor, and stand the selection on it at height 0"""

    bl_idname = "splat.level_points"
    bl_label = "Level from Three Points"
    least = most = 3

    def hint(self, index: int) -> str:
        return f"Click point {index + 1} of 3 on the floor, far from the others"

    def finish(self, context: Any) -> "set[OperatorReturnItems]":
        """The user looks at the floor from above, wherever most of the scan is."""
        if view := getattr(context.space_data, "region_3d", None):
            eye = np.array(view.view_matrix.inverted().translation)
            with suppress(SplatError):  # `execute` reports it
                floor = self._floor(context)
                self.flip = bool((eye - floor.point) @ floor.normal < 0)
        return self.execute(context)

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: self.stand(context, self._floor(context)))

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        self.draw_points(layout)
        layout.prop(self, "flip")

    def _floor(self, context: Any) -> Plane:
        scan = read_scan(context.active_object, context.evaluated_depsgraph_get())
        return plane_through(self.exactly(3), scan.in_world(10_000).positions)


class SPLAT_OT_set_size(OnScan, Clicks, bpy.types.Operator):
    """Click two points and give their real distance, to scale the selection to its real size"""

    bl_idname = "splat.set_size"
    bl_label = "Set Size from Two Points"
    bl_property = "length"
    least = most = 2

    if TYPE_CHECKING:
        length: float
    else:
        length: FloatProperty(
            name="Length",
            description="How far apart the two points really are",
            default=1,
            min=1e-6,
            subtype="DISTANCE",
            options={"SKIP_SAVE"},
        )

    def hint(self, index: int) -> str:
        return f"Click the {('start', 'end')[index]} of something whose length you know"

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if len(self.points) != 2 or self.properties.is_property_set("length"):
            return super().invoke(context, event)
        self.length = float(np.linalg.norm(np.diff(self.locations(), axis=0)))
        asked: set[OperatorReturnItems] = context.window_manager.invoke_props_dialog(self)
        return asked

    def finish(self, context: Any) -> "set[OperatorReturnItems]":
        if len(self.points) != 2 or self.properties.is_property_set("length"):
            return self.execute(context)
        # One run of an operator cannot be both modal and a dialog.
        operators: Any = bpy.ops
        points = [{"name": "", "location": point} for point in self.locations().tolist()]
        operators.splat.set_size("INVOKE_DEFAULT", points=points)
        return {"CANCELLED"}

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        def resize() -> None:
            points = self.exactly(2)
            # Below the points, so that a floor at height 0 stays there.
            _move(context, resizing(points, self.length, points.mean(axis=0) * (1, 1, 0)))

        return attempt(self, resize)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "length")


def _move(context: Any, matrix: Any) -> None:
    objects = [context.active_object, *context.selected_objects]
    move_all(context.view_layer, dict.fromkeys(objects, matrix), fixed=None)


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_level, SPLAT_OT_level_points, SPLAT_OT_set_size)

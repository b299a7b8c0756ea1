"""Operators that first let the user click points on the surfaces of scans."""

from collections.abc import Container
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
import numpy as np
from bpy.props import CollectionProperty, FloatVectorProperty
from numpy.typing import NDArray

from ..cloud import Floats
from ..errors import SplatError
from ..scene.hooks import add_classes, viewport_of
from ..scene.tools.picking import pick_at
from .markers import Markers, draw_dots, draw_lines, moves_view
from .reporting import fail

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

COLORS = ((1.0, 0.6, 0.1), (0.2, 0.7, 1.0))
"""Of the first and the second point of a pair."""


class SplatPoint(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        location: tuple[float, float, float]
    else:
        location: FloatVectorProperty(
            name="Location", description="A point on a scan, in the world", subtype="TRANSLATION"
        )


class Clicks:
    """A mix-in. Scripts pass `points=[{"name": "", "location": (x, y, z)}, ...]` instead."""

    least: ClassVar[int] = 1
    most: ClassVar[int | None] = 1
    """With None, the clicking goes on until Enter."""
    stride: ClassVar[int] = 1
    """With 2, the points come in pairs."""

    if TYPE_CHECKING:
        points: Any
        properties: Any
        report: Any
        _markers: Markers
    else:
        points: CollectionProperty(
            type=SplatPoint, name="Points", description="The clicked points", options={"SKIP_SAVE"}
        )

    def hint(self, index: int) -> str:
        """What to click next."""
        raise NotImplementedError

    def targets(self, context: Any, index: int) -> Container[Any] | None:
        """The objects that this click may land on, through any other scan. None stands for all."""
        return None

    def finish(self: Any, context: Any) -> "set[OperatorReturnItems]":
        result: set[OperatorReturnItems] = self.execute(context)
        return result

    def locations(self) -> NDArray[np.float64]:
        """(n, 3), in the world."""
        return np.array([point.location for point in self.points], float).reshape(-1, 3)

    def exactly(self, count: int) -> NDArray[np.float64]:
        """The locations, which a script may have left out."""
        if len(self.points) != count:
            raise SplatError(f"It takes {count} in `points`, and has {len(self.points)}.")
        return self.locations()

    def draw_points(self, layout: Any) -> None:
        column = layout.column(align=True)
        column.use_property_split = False
        for point in self.points:
            column.row(align=True).prop(point, "location", text="")

    def invoke(self, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        if len(self.points):
            return self.finish(context)
        if not viewport_of(context):
            return fail(self, "Points can be clicked only in a 3D viewport.")
        self._markers = Markers(context, partial(_draw_points, self.stride), "CROSSHAIR")
        self._show()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if moves_view(event):
            return {"PASS_THROUGH"}
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        undoes = event.type == "BACK_SPACE" or (event.type == "Z" and (event.ctrl or event.oskey))
        if event.type == "LEFTMOUSE":
            self._click(context, event)
        elif undoes and len(self.points):
            self.points.remove(len(self.points) - 1)
        confirmed = event.type in ("RET", "NUMPAD_ENTER", "SPACE") and self._has_enough()
        if confirmed or len(self.points) == self.most:
            self.cancel(context)
            return self.finish(context)
        self._show()
        return {"RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
        if hasattr(self, "_markers"):
            self._markers.close()

    def _has_enough(self) -> bool:
        return len(self.points) >= self.least and len(self.points) % self.stride == 0

    def _click(self, context: Any, event: Any) -> None:
        """In any 3D region of the window, since the button that was pressed is in none."""
        for area, region in _views(context.window):
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if 0 <= x < region.width and 0 <= y < region.height:
                targets = self.targets(context, len(self.points))
                try:
                    with context.temp_override(area=area, region=region):
                        location = pick_at(context, x, y, targets).location()
                except SplatError as error:
                    self.report({"ERROR"}, str(error))
                    return
                if location is not None:
                    self.points.add().location = location

    def _show(self) -> None:
        hints = [self.hint(len(self.points))]
        hints += ["Enter: Confirm"] * self._has_enough()
        hints += ["Backspace: Take Back"] * bool(self.points)
        self._markers.show(self.locations(), [*hints, "Esc: Cancel"])


def _draw_points(stride: int, points: Floats) -> None:
    draw_lines(points, COLORS[0], in_pairs=stride == 2)
    draw_dots(points, (0, 0, 0), 13)
    for first, color in enumerate(COLORS[:stride]):
        draw_dots(points[first::stride], color, 9)


def _views(window: Any) -> list[tuple[Any, Any]]:
    areas = (area for area in window.screen.areas if area.type == "VIEW_3D")
    return [(area, region) for area in areas for region in area.regions if region.type == "WINDOW"]


def register(undo: ExitStack) -> None:
    add_classes(undo, SplatPoint)

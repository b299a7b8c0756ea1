"""Operators that first let the user click points on the surfaces of scans."""

from collections.abc import Container
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
import gpu
import numpy as np
from bpy.props import CollectionProperty, FloatVectorProperty
from gpu_extras.batch import batch_for_shader
from numpy.typing import NDArray

from ..errors import SplatError
from ..scene.hooks import add_classes
from ..scene.picking import pick_at
from .background import NAVIGATION

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

COLORS = ((1.0, 0.6, 0.1, 1.0), (0.2, 0.7, 1.0, 1.0))
"""Of the first and the second point of a pair."""
OUTLINE = (0.0, 0.0, 0.0, 1.0)


class SplatPoint(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        location: tuple[float, float, float]
    else:
        location: FloatVectorProperty(
            name="Location", description="A point on a scan, in the world", subtype="TRANSLATION"
        )


class Clicks:
    """A mix-in. Scripts skip the clicking with `points=[{"location": (x, y, z)}, ...]`."""

    least: ClassVar[int] = 1
    most: ClassVar[int | None] = 1
    """With None, the clicking goes on until Enter."""
    stride: ClassVar[int] = 1
    """With 2, the points come in pairs."""

    if TYPE_CHECKING:
        points: Any
        properties: Any
        report: Any
        _markers: "Markers"
    else:
        points: CollectionProperty(
            type=SplatPoint, name="Points", description="The clicked points", options={"SKIP_SAVE"}
        )

    def hint(self, index: int) -> str:
        """What to click next."""
        return f"Click point {index + 1} on a scan"

    def targets(self, context: Any, index: int) -> Container[Any] | None:
        """The objects that this click may land on, through any other scan. None stands for all."""
        return None

    def finish(self: Any, context: Any) -> "set[OperatorReturnItems]":
        result: set[OperatorReturnItems] = self.execute(context)
        return result

    def locations(self) -> NDArray[np.float64]:
        """(n, 3), in the world."""
        return np.array([point.location for point in self.points], float).reshape(-1, 3)

    def draw_points(self, layout: Any) -> None:
        column = layout.column(align=True)
        column.use_property_split = False
        for point in self.points:
            column.row(align=True).prop(point, "location", text="")

    def invoke(self, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        if len(self.points):
            return self.finish(context)
        if context.area is None or context.area.type != "VIEW_3D":
            self.report({"ERROR"}, "Points can be clicked only in a 3D viewport.")
            return {"CANCELLED"}
        self._markers = Markers(context, self.stride)
        self._show(context)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        # Alt with a mouse button moves the view in several keymaps.
        moves_view = event.type.startswith(NAVIGATION) or (event.alt and "MOUSE" in event.type)
        if moves_view and event.type != "NUMPAD_ENTER":
            return {"PASS_THROUGH"}
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE":
            self._click(context, event)
        elif event.type == "BACK_SPACE" or (event.type == "Z" and (event.ctrl or event.oskey)):
            self.points.remove(len(self.points) - 1)
        confirmed = event.type in ("RET", "NUMPAD_ENTER", "SPACE") and self._has_enough()
        if confirmed or len(self.points) == self.most:
            self.cancel(context)
            return self.finish(context)
        self._show(context)
        return {"RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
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

    def _show(self, context: Any) -> None:
        hints = [self.hint(len(self.points))]
        hints += ["Enter: Confirm"] * self._has_enough()
        hints += ["Backspace: Take Back"] * bool(self.points)
        context.workspace.status_text_set("      ".join([*hints, "Esc: Cancel"]))
        self._markers.show(self.locations().tolist())


class Markers:
    """All that shows while the user clicks: the points so far, and the mouse cursor."""

    def __init__(self, context: Any, stride: int) -> None:
        self._stride = stride
        self._points: list[Any] = []
        space: Any = bpy.types.SpaceView3D
        self._handle = space.draw_handler_add(self._draw, (), "WINDOW", "POST_VIEW")
        context.window.cursor_modal_set("CROSSHAIR")
        _open.append(self)

    def show(self, points: list[Any]) -> None:
        self._points = points
        for window in bpy.data.window_managers[0].windows:
            for _, region in _views(window):
                region.tag_redraw()

    def close(self) -> None:
        if self in _open:
            _open.remove(self)
            space: Any = bpy.types.SpaceView3D
            space.draw_handler_remove(self._handle, "WINDOW")
            self.show([])
            for window in bpy.data.window_managers[0].windows:
                window.cursor_modal_restore()
                window.workspace.status_text_set(None)

    def _draw(self) -> None:
        points, stride = self._points, self._stride
        preferences: Any = bpy.context.preferences
        scale = preferences.system.ui_scale
        gpu.state.depth_test_set("NONE")
        line: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        line.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        line.uniform_float("lineWidth", 2 * scale)
        _draw(line, "LINES" if stride == 2 else "LINE_STRIP", points, COLORS[0])
        dot: Any = gpu.shader.from_builtin("POINT_UNIFORM_COLOR")
        gpu.state.point_size_set(13 * scale)
        _draw(dot, "POINTS", points, OUTLINE)
        gpu.state.point_size_set(9 * scale)
        for first, color in enumerate(COLORS[:stride]):
            _draw(dot, "POINTS", points[first::stride], color)
        gpu.state.point_size_set(1)


_open: list[Markers] = []


def _draw(shader: Any, kind: Any, points: list[Any], color: tuple[float, ...]) -> None:
    if len(points) > (kind != "POINTS"):
        shader.uniform_float("color", color)
        batch_for_shader(shader, kind, {"pos": points}).draw(shader)


def _views(window: Any) -> list[tuple[Any, Any]]:
    areas = (area for area in window.screen.areas if area.type == "VIEW_3D")
    return [(area, region) for area in areas for region in area.regions if region.type == "WINDOW"]


def _close_all() -> None:
    for markers in _open[:]:
        markers.close()


def register(undo: ExitStack) -> None:
    add_classes(undo, SplatPoint)
    # Blender drops the running operators of a class that is unregistered, without a word to them.
    undo.callback(_close_all)

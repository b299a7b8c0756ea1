"""What shows while an operator waits for the user: points in the viewport, hints and the cursor."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..cloud import Array, Floats
from ..scene.hooks import add_drawing, redraw_viewports, windows
from .background import NAVIGATION
from .running import clear_status, close_on_disable

type Color = tuple[float, float, float]


class Markers:
    def __init__(self, context: Any, draw: Callable[[Floats], None], cursor: str) -> None:
        self._points: Floats = np.empty((0, 3), np.float32)
        self._workspace, self._area = context.workspace, context.area
        self.undo = ExitStack()
        """Unwound by `close`."""
        self.undo.callback(_restore_windows)
        add_drawing(self.undo, lambda: draw(self._points), "POST_VIEW")
        context.window.cursor_modal_set(cursor)
        close_on_disable(self.undo)

    def show(self, points: Array, hints: list[str]) -> None:
        self._points = points.astype(np.float32)
        text = "      ".join(hints)
        self._workspace.status_text_set(text)
        if self._area:  # Nobody looks at the status bar while they wait for a tool.
            self._area.header_text_set(text)
        redraw_viewports()

    def close(self) -> None:
        self.undo.close()


def moves_view(event: Any) -> bool:
    # Alt with a mouse button does in several keymaps.
    navigates = event.type.startswith(NAVIGATION) or (event.alt and "MOUSE" in event.type)
    return bool(navigates and event.type != "NUMPAD_ENTER")


def draw_dots(points: Floats, color: Color, pixels: float) -> None:
    """Over everything."""
    gpu.state.point_size_set(pixels * _ui_scale())
    _draw(gpu.shader.from_builtin("POINT_UNIFORM_COLOR"), "POINTS", points, color)
    gpu.state.point_size_set(1)


def draw_lines(points: Floats, color: Color, in_pairs: bool) -> None:
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2 * _ui_scale())
    if len(points) > 1:
        _draw(shader, "LINES" if in_pairs else "LINE_STRIP", points, color)


def _draw(shader: Any, kind: Any, points: Floats, color: Color) -> None:
    if len(points):
        gpu.state.depth_test_set("NONE")
        shader.uniform_float("color", (*color, 1))
        content: Any = {"pos": np.ascontiguousarray(points)}
        batch_for_shader(shader, kind, content).draw(shader)


def _ui_scale() -> float:
    preferences: Any = bpy.context.preferences
    return float(preferences.system.ui_scale)


def _restore_windows() -> None:
    redraw_viewports()
    for window in windows():
        window.cursor_modal_restore()
        for area in window.screen.areas:
            area.header_text_set(None)
    clear_status()

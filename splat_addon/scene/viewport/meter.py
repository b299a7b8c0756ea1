"""A region's frame time and visible count. Both wait for the GPU, so they are taken rarely."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import gpu

from .painter import Painter

INTERVAL = 1.0
"""Seconds between readings."""


class Meter:
    def __init__(self, painter: Painter) -> None:
        self.seconds: float | None = None
        self.visible = 0
        self._painter = painter
        self._frames = 0
        self._due = 0.0

    @property
    def is_behind(self) -> bool:
        return self._frames != self._painter.view.frames

    @contextmanager
    def measuring(self, changed: bool) -> Iterator[None]:
        """Around a redraw. It is timed if anything `changed`, unless it uploads or compiles."""
        painter, device = self._painter, self._painter.tools.device
        preparations = device.uploads, device.compiles
        due = perf_counter() >= self._due
        timed = due and changed and painter.view.frames > 0
        if timed:
            _wait_for_gpu()
        start = perf_counter()
        yield
        if due and self.is_behind:
            if timed and preparations == (device.uploads, device.compiles):
                _wait_for_gpu()
                self.seconds = perf_counter() - start
            if (visible := painter.visible_count()) is not None:
                self.visible = visible
            self._frames, self._due = painter.view.frames, perf_counter() + INTERVAL


def _wait_for_gpu() -> None:
    gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")

"""How many splats this GPU draws at a smooth frame rate, learnt by timing a frame now and then."""

from collections.abc import Callable
from time import perf_counter

from ...render import Collection, Picture
from ...render.devices import Device

AIM = 0.009
"""Seconds for the splats. That leaves the rest of a sixtieth to the cut and to Blender."""
PATIENCE = 3
"""A scene of up to this many times the budget is still drawn whole."""
FIRST_BUDGET = 12_000_000
LEAST_BUDGET = 500_000
STALL = 1.5
INTERVAL = 0.4
"""Seconds between timings, each of which waits for the GPU."""


class Pace:
    def __init__(self, device: Device) -> None:
        self.budget = self._last = FIRST_BUDGET
        self._device = device
        self._due = 0.0

    def timed(self, draw: Callable[[Collection], Picture], collection: Collection) -> Picture:
        """A frame that uploads or compiles does not count."""
        device = self._device
        if perf_counter() < self._due:
            return draw(collection)
        device.finish()
        start, preparations = perf_counter(), (device.uploads, device.compiles)
        picture = draw(collection)
        device.finish()
        if preparations == (device.uploads, device.compiles):
            self.note(collection.count, perf_counter() - start)
        self._due = perf_counter() + INTERVAL
        return picture

    def note(self, splats: int, seconds: float) -> None:
        """It takes two slow frames in a row to lower the budget, or one stall."""
        # A frame's fixed cost pulls this towards `splats`, so it is only a bound on one side.
        estimate = int(splats * AIM / seconds)
        allowed = max(estimate, self.budget) if seconds <= AIM else min(estimate, self.budget)
        before = min(self._last, self.budget) if seconds < STALL else 0
        self.budget, self._last = max(allowed, before, LEAST_BUDGET), allowed

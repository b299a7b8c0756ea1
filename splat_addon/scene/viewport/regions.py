"""Hooks a Painter into each open 3D region, and frees it when the region closes."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from typing import Any

import bpy
import gpu

from ...errors import SplatError
from ...render.devices.blender import blender_device
from ..changes import changes
from ..hooks import (
    add_drawing,
    clear_with_file,
    show_errors,
    start_timer,
    stop_timer,
    windows,
)
from ..presence import may_have_scans
from . import bounds, meter
from .display import display_of
from .painter import Painter, Tools
from .sight import sight_of
from .survey import Survey

SORT_POLL = 0.01
"""Seconds between looks at a running CPU sort."""


class Region:
    def __init__(self, painter: Painter, space: int) -> None:
        self.painter = painter
        self.space = space
        self.meter = meter.Meter(painter)
        self.error: str | None = None
        self._failed: Hashable = None
        self._last: tuple[Any, int] = None, 0

    def draw(self, context: Any) -> None:
        """After a failure it rests until the scene, the size or the kind of view changes."""
        data, size = context.region_data, (context.region.width, context.region.height)
        attempt = changes.scene, size, data.view_perspective, context.space_data.shading.type
        if attempt == self._failed:
            return
        self._failed, self.error = attempt, None
        last, self._last = self._last, (data.perspective_matrix.copy(), changes.scene)
        try:
            with self.meter.measuring(changed=last != self._last):
                self._paint(context)
            self._failed = None
        except SplatError as error:
            self.error = str(error)

    def _paint(self, context: Any) -> None:
        data, space, survey = context.region_data, context.space_data, self.painter.survey
        depsgraph = context.evaluated_depsgraph_get()
        survey.refresh(depsgraph, space)
        *_, width, height = gpu.state.viewport_get()
        # With no splats to show, any camera will do.
        sight = sight_of(context, depsgraph, (width, height)) if survey.collection.count else None
        matrices = data.view_matrix, data.window_matrix
        self.painter.paint(depsgraph, *matrices, display_of(context), space, sight)


class Regions:
    def __init__(self) -> None:
        self.open: dict[int, Region] = {}
        self.tools: Tools | None = None
        self._told: set[str] = set()
        self.untold: list[str] = []
        self._readings: list[tuple[float | None, int]] = []

    def draw(self, context: Any) -> None:
        if not may_have_scans():
            self.clear()
            return
        region = self.open.get(context.region.as_pointer())
        if region is None or region.space != context.space_data.as_pointer():
            region = self.open[context.region.as_pointer()] = self._new(context.space_data)
            start_timer(bounds.refresh, 0)
        region.draw(context)
        for message in self.messages(region):
            if message not in self._told:
                self._told.add(message)
                self.untold.append(message)
        start_timer(_keep_house, meter.INTERVAL)
        start_timer(bounds.follow_selecting, 0)
        if region.painter.view.sorting or region.painter.view.outdated:
            start_timer(_follow_sorts, SORT_POLL)

    def messages(self, region: Region) -> list[str]:
        notice = self.tools.renderer.notice if self.tools else None
        return [message for message in (notice, region.error) if message]

    def shown(self) -> Iterator[tuple[Any, Region]]:
        """Blender's region and ours, for each that is on a screen."""
        for area in _areas("VIEW_3D"):
            for region in area.regions:
                if ours := self.open.get(region.as_pointer()):
                    yield region, ours

    def keep_house(self) -> None:
        """Frees closed regions, and brings depths and panels up to date."""
        shown = list(self.shown())
        self.open = {region.as_pointer(): ours for region, ours in shown}
        for region, ours in shown:
            if ours.painter.is_unsure:
                ours.painter.forget_depth()
            if (ours.painter.is_unsure or ours.meter.is_behind) and not ours.error:
                region.tag_redraw()
        readings = [(ours.meter.seconds, ours.meter.visible) for _, ours in shown]
        if readings != self._readings or self.untold:
            self._readings = readings
            _redraw_panels()
        if not self.open:
            self.clear()
        elif self.tools:
            self.tools.renderer.tidy()

    def clear(self) -> None:
        self.open, self.tools = {}, None
        self._told, self.untold = set(), []

    def _new(self, space: Any) -> Region:
        self.tools = self.tools or Tools(blender_device())
        pointer = space.as_pointer()
        siblings = (other.painter.survey for other in self.open.values() if other.space == pointer)
        survey = next(siblings, None) or Survey(self.tools.device)
        return Region(Painter(self.tools, survey), pointer)


regions = Regions()


def _areas(*types: str) -> list[Any]:
    return [area for window in windows() for area in window.screen.areas if area.type in types]


def _redraw_panels() -> None:
    for area in _areas("VIEW_3D", "PROPERTIES"):
        for region in area.regions:
            if region.type == ("UI" if area.type == "VIEW_3D" else "WINDOW"):
                region.tag_redraw()


def _keep_house() -> float | None:
    regions.keep_house()
    # A draw handler may not open a pop-up.
    if regions.untold:
        show_errors(regions.untold)
        regions.untold = []
    return meter.INTERVAL if regions.open else None


def _follow_sorts() -> float | None:
    sorting = False
    for region, ours in regions.shown():
        # In this order, a sort that ends between the two looks is still seen.
        sorting |= ours.painter.view.sorting
        if ours.painter.view.outdated:
            region.tag_redraw()
    return SORT_POLL if sorting else None


def _on_draw() -> None:
    regions.draw(bpy.context)


def register(undo: ExitStack) -> None:
    bounds.register(undo)
    clear_with_file(undo, regions.clear)
    undo.callback(stop_timer, _keep_house)
    undo.callback(stop_timer, _follow_sorts)
    add_drawing(undo, _on_draw, "POST_VIEW")

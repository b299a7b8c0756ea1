"""Says in each region when it shows reduced detail, and redraws it until it is refined."""

from contextlib import ExitStack
from typing import Any

import blf
import bpy

from ..detail.growing import nursery
from ..hooks import add_drawing, clear_with_file, start_timer, stop_timer
from .regions import regions

POLL = 0.05
"""Seconds."""
FONT = 0
MARGIN = 24
"""Pixels above the region's lower edge, at a UI scale of 1."""


def _on_draw() -> None:
    context: Any = bpy.context
    if ours := regions.open.get(context.region.as_pointer()):
        navigator = ours.painter.navigator
        navigator.shown_notice = navigator.notice
        if navigator.shown_notice:
            _write(context, navigator.shown_notice)
        if navigator.is_busy:
            start_timer(_refine, POLL)


def _write(context: Any, text: str) -> None:
    preferences = context.preferences
    scale = preferences.system.ui_scale
    shelves = (x for x in context.area.regions if x.alignment == "BOTTOM" and x.height > 1)
    covered = max((x.y + x.height - context.region.y for x in shelves), default=0)
    blf.size(FONT, preferences.ui_styles[0].widget.points * scale)
    left = (context.region.width - blf.dimensions(FONT, text)[0]) / 2
    blf.position(FONT, max(left, 0), max(covered, 0) + MARGIN * scale, 0)
    blf.color(FONT, 1, 1, 1, 1)
    blf.enable(FONT, blf.SHADOW)
    blf.shadow(FONT, 6, 0, 0, 0, 0.8)  # level 6 is an outline
    blf.shadow_offset(FONT, 0, 0)
    blf.draw(FONT, text)
    blf.disable(FONT, blf.SHADOW)


def _refine() -> float | None:
    is_busy = False
    for region, ours in regions.shown():
        navigator = ours.painter.navigator
        if navigator.is_busy and not ours.error:
            is_busy = True
            if navigator.is_due or navigator.notice != navigator.shown_notice:
                region.tag_redraw()
    return POLL if is_busy else None


def register(undo: ExitStack) -> None:
    clear_with_file(undo, nursery.cancel)
    undo.callback(stop_timer, _refine)
    add_drawing(undo, _on_draw, "POST_PIXEL")

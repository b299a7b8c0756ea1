"""Enables the add-on. Every step leaves its undoing on one stack, which disabling unwinds."""

import atexit
from contextlib import ExitStack

import bpy

from .cloud.threads import stop_helpers
from .operators import (
    aim,
    align,
    background,
    clicks,
    crop,
    effects,
    export_scan,
    finishing,
    floaters,
    import_scan,
    level,
    playblast,
    reload_scan,
    render_setup,
    running,
    seam,
    select_scan,
    select_splats,
    transform_nodes,
)
from .render import shutdown
from .render.devices.blender import release_blender_device
from .scene import cache, changes, edit_mode, hooks, settings
from .scene.files import relocating, sequences, sources
from .scene.final import lifecycle
from .scene.looks import attached, crops, highlights, scripts
from .scene.tools import mending, point_edits, selection
from .scene.viewport import detail_notice, regions
from .ui import file_panels, panels, render_panels, scan_panels, tools

MODULES = (
    *(hooks, settings, changes, sources, relocating, sequences),
    *(cache, mending, point_edits, regions, detail_notice, lifecycle),
    *(selection, clicks),
    *(aim, level, floaters, select_splats, finishing, transform_nodes),
    *(align, seam),
    *(attached, crops, edit_mode, highlights, scripts, crop, effects),
    *(background, import_scan, export_scan, reload_scan),
    *(select_scan, render_setup, playblast),
    *(scan_panels, panels, file_panels, render_panels, tools),
    running,
)

_registered: list[ExitStack] = []


def register() -> None:
    if _registered:
        return
    with ExitStack() as undo:
        undo.callback(stop_helpers)
        undo.callback(release_blender_device)
        undo.callback(shutdown)
        for module in MODULES:
            module.register(undo)
        undo.callback(lifecycle.stop_job)
        if bpy.app.module:
            # The application disables add-ons before it closes the GPU. The module does not.
            atexit.register(unregister)
            undo.callback(atexit.unregister, unregister)
        _registered.append(undo.pop_all())


def unregister() -> None:
    if _registered:
        _registered.pop().close()

"""Enables the add-on. Every step leaves its undoing on one stack, which disabling unwinds."""

import atexit
from contextlib import ExitStack

import bpy

from .operators import (
    align,
    background,
    clicks,
    export_scan,
    import_scan,
    markers,
    playblast,
    reload_scan,
    render_setup,
    seam,
    select_scan,
)
from .render import shutdown
from .render.devices.blender import release_blender_device
from .scene import cache, changes, mending, sequences, settings, sources
from .scene.final import lifecycle
from .scene.viewport import detail_notice, regions
from .ui import file_panels, panels, render_panels, tools

MODULES = (
    *(settings, changes, sources, sequences),
    *(cache, mending, regions, detail_notice, lifecycle),
    *(markers, clicks),
    *(align, seam),
    *(background, import_scan, export_scan, reload_scan),
    *(select_scan, render_setup, playblast),
    *(panels, file_panels, render_panels, tools),
)

_registered: list[ExitStack] = []


def register() -> None:
    if _registered:
        return
    with ExitStack() as undo:
        undo.callback(release_blender_device)
        undo.callback(shutdown)
        for module in MODULES:
            module.register(undo)
        if bpy.app.module:
            # The application disables add-ons before it closes the GPU. The module does not.
            atexit.register(unregister)
            undo.callback(atexit.unregister, unregister)
        _registered.append(undo.pop_all())


def unregister() -> None:
    if _registered:
        _registered.pop().close()

"""Keeps the paths of scans' files right when a .blend file is saved elsewhere, or appended from."""

from contextlib import ExitStack
from typing import Any

import bpy

from ..hooks import add_handler
from .paths import absolute, prefers_relative, relative
from .sources import SplatDataSettings, data_settings

_before_saving: list[tuple[SplatDataSettings, str]] = []


def is_moving() -> bool:
    """Whether paths are relative to a .blend file that is not yet the open one."""
    return bool(_before_saving)


def _on_save_pre(blend: str, *_: object) -> None:
    """Blender keeps only its own relative paths right when a file is saved elsewhere."""
    _before_saving.clear()
    is_first = not bpy.data.filepath and prefers_relative()
    for data in bpy.data.pointclouds:
        settings = data_settings(data)
        old = settings.filepath
        if data.library is None and old and (is_first or old.startswith("//")):
            new = relative(absolute(old), blend)
            if new != old:
                _before_saving.append((settings, old))
                settings.filepath = new


def _on_save_post(blend: str, *_: object) -> None:
    if blend != bpy.data.filepath:  # a copy was saved, or nothing was
        for settings, old in _before_saving:
            settings.filepath = old
    _before_saving.clear()


def _on_append(imported: Any, *_: object) -> None:
    for item in imported.import_items:
        data = item.id
        is_new = item.append_action in ("MAKE_LOCAL", "COPY_LOCAL")
        if is_new and isinstance(data, bpy.types.PointCloud) and item.source_library:
            settings = data_settings(data)
            if settings.filepath.startswith("//"):
                path = absolute(settings.filepath, item.source_library)
                settings.filepath = relative(path, bpy.data.filepath)


def register(undo: ExitStack) -> None:
    handlers: Any = bpy.app.handlers
    add_handler(undo, handlers.save_pre, _on_save_pre)
    add_handler(undo, handlers.save_post, _on_save_post)
    add_handler(undo, handlers.save_post_fail, _on_save_post)
    add_handler(undo, handlers.blend_import_post, _on_append)

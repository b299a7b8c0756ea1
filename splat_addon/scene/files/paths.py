"""Between Paths and the text in which Blender keeps them."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy


def absolute(path: str, library: Any = None) -> Path:
    """From a path as Blender has it, which may be relative to a .blend file.

    Only this may make a Path of one: on Windows, pathlib takes `//name` for a server.
    """
    return Path(os.path.abspath(bpy.path.abspath(path, library=library)))  # noqa: PTH100  keeps links


def relative(path: Path, blend: str) -> str:
    """With forward slashes, which every system reads."""
    if blend:
        with suppress(ValueError):  # on another drive
            return f"//{path.relative_to(absolute(blend).parent, walk_up=True).as_posix()}"
    return str(path)


def prefers_relative() -> bool:
    preferences: Any = bpy.context.preferences
    return bool(preferences.filepaths.use_relative_paths)

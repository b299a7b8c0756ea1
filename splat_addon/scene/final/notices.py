"""Tells the user what went wrong in a render. Blender shows no reports from a helper scene."""

import sys
from functools import partial

import bpy

from ..hooks import show_errors
from . import main_thread

told: list[str] = []
"""What the latest render had to say."""


def tell(message: str) -> None:
    if message in told:
        return
    told.append(message)
    print(f"Splats: {message}", file=sys.stderr, flush=True)
    if not bpy.app.background:
        main_thread.run(partial(show_errors, [message]), patience=0)

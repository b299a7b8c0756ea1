"""Follows the texts whose GLSL is being drawn. Typing tells the depsgraph nothing."""

from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import bpy

from ...errors import ModifierError
from ...render.devices.blender import blender_device
from ...render.effects.library import FOLDER, Effect
from ...render.effects.uses import using
from ..hooks import redraw_viewports, start_timer, stop_timer
from ..settings import object_settings

PAUSE = 0.4
"""Seconds without typing, after which an edit is compiled."""

_drawn: dict[int, Effect | None] = {}
"""By the object's uid: what its controls were last made for."""
_typed: dict[int, Effect | None] = {}


def add_example(obj: Any) -> Any:
    """A new text with a small effect in it, switched on for this object."""
    text = bpy.data.texts.new("Effect.glsl")
    text.from_string((FOLDER / "example.script.glsl").read_text("utf-8"))
    script = object_settings(obj).effects.script
    script.text, script.enabled = text, True
    return text


@lru_cache(maxsize=16)
def error_of(effect: Effect) -> str | None:
    """Why it cannot be drawn, with the line."""
    try:
        using(effect, {}, time=0).function.check(blender_device())
    except ModifierError as error:
        return str(error)
    return None


def follow(obj: Any) -> None:
    _drawn.setdefault(obj.original.session_uid, None)
    start_timer(look_again, PAUSE)


def look_again() -> float | None:
    objects = {obj.session_uid: obj for obj in bpy.data.objects if obj.session_uid in _drawn}
    for uid in list(_drawn):
        script: Any = uid in objects and object_settings(objects[uid]).effects.script
        effect = script and script.effect
        if not effect:
            del _drawn[uid]
            _typed.pop(uid, None)
        elif effect != _typed.get(uid):
            _typed[uid] = effect
        elif effect != _drawn[uid]:
            _drawn[uid] = effect
            if objects[uid].is_editable:
                script.add_controls()
            objects[uid].update_tag(refresh={"OBJECT"})
            redraw_viewports("PROPERTIES")
    return PAUSE if _drawn else None


def register(undo: ExitStack) -> None:
    undo.callback(_drawn.clear)
    undo.callback(_typed.clear)
    undo.callback(stop_timer, look_again)

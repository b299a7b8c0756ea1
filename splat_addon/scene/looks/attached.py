"""A script's own modifiers and generators, on an object, a scene or one viewport.

They are Python values, so they last until they are detached or another file is opened.
"""

from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy

from ...render import Use
from ..changes import changes
from ..hooks import clear_with_file, redraw_viewports
from ..storage import holds_splats


@dataclass(frozen=True)
class Attached:
    modifiers: tuple[Use, ...] = ()
    generator: Use | None = None
    count: int = 0


NOTHING = Attached()

_attached: dict[Hashable, Attached] = {}


def attach(target: Any, *modifiers: Use, generator: Use | None = None, count: int = 0) -> None:
    """Puts these on an Object, a Scene or a SpaceView3D, in place of what was attached before.

    Each is a Modifier called with its values. On an object, a called Generator draws `count`
    splats in place of the object's own.
    """
    key = _key(target)
    if generator is not None and not (holds_splats(getattr(target, "data", None)) and count > 0):
        raise ValueError("A generator needs a count above 0, and a scan or a box from add_box().")
    if modifiers or generator is not None:
        _attached[key] = Attached(modifiers, generator, count)
    else:
        _attached.pop(key, None)
    changes.restyle()
    redraw_viewports()


def detach(target: Any) -> None:
    attach(target)


def attached_to(target: Any) -> Attached:
    return _attached.get(_key(target), NOTHING) if _attached and target else NOTHING


def forget_closed_viewports() -> None:
    """Or a new one at the same address would inherit their modifiers."""
    if addresses := {key for key in _attached if isinstance(key, tuple)}:
        areas = (area for screen in bpy.data.screens for area in screen.areas)
        alive = {_key(x) for area in areas for x in area.spaces if x.type == "VIEW_3D"}
        for key in addresses - alive:
            del _attached[key]


def _key(target: Any) -> Hashable:
    if isinstance(target, bpy.types.Object | bpy.types.Scene):
        original: Any = target.original
        return int(original.session_uid)
    if isinstance(target, bpy.types.SpaceView3D):
        return "space", target.as_pointer()
    raise TypeError(f"Expected an Object, a Scene or a SpaceView3D, not {type(target).__name__}.")


def register(undo: ExitStack) -> None:
    clear_with_file(undo, _attached.clear)

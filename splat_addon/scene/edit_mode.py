"""A scan's selection in Edit Mode, and telling a change of it from an edit.

Blender reports both as a change of geometry, and checking all of a large scan takes a second.
"""

from collections.abc import Hashable
from contextlib import ExitStack
from typing import Any, NamedTuple
from zlib import crc32

import bpy
import numpy as np
from numpy.typing import NDArray

from . import attributes, storage
from .cache import source_key
from .hooks import add_handler

SELECTION = ".selection"


class Seen(NamedTuple):
    revision: Hashable
    key: Hashable
    positions: int
    selection: int
    """Both are checksums."""


_seen: dict[int, Seen] = {}
"""By the object's uid."""


def selected(data: Any) -> NDArray[np.bool_]:
    """Blender stores nothing while all points are selected."""
    if (attribute := data.attributes.get(SELECTION)) is None:
        return np.ones(attributes.count(data), bool)
    return attributes.read(data, attributes.Field(SELECTION, attribute.data_type))[:, 0] > 0


def viewport_key(obj: Any) -> Hashable:
    """`source_key` of an unmodified, evaluated scan, which stays while it is only selected in."""
    uid = obj.original.session_uid
    revision, last = source_key(obj.original.data), _seen.pop(uid, None)
    if obj.original.mode != "EDIT":
        return revision
    if last is None or last.revision != revision:
        positions = crc32(attributes.read(obj.data, storage.POSITION).data)
        now = Seen(revision, revision, positions, crc32(selected(obj.data).data))
        if last and last.positions == positions and (last.selection != now.selection or _brushes()):
            now = now._replace(key=last.key)
        last = now
    _seen[uid] = last
    return last.key


def _brushes() -> bool:
    """Circle Select reports a change at each step, even over what is selected already."""
    windows = bpy.data.window_managers[0].windows
    running = (operator for window in windows for operator in window.modal_operators)
    return any(operator.bl_idname == "VIEW3D_OT_select_circle" for operator in running)


def _forget(*_: object) -> None:
    _seen.clear()


def register(undo: ExitStack) -> None:
    undo.callback(_seen.clear)
    # One undo can take back an edit and a selection together.
    for handlers in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        add_handler(undo, handlers, _forget)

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
from .hooks import add_handler, modal_operators

SELECTION = ".selection"
WATCHED = 24
"""So many of the selected splats are checked for edits."""


class Seen(NamedTuple):
    revision: Hashable
    key: Hashable
    positions: int
    selection: int
    """Both are checksums."""
    rows: list[int]
    """Some of the selected splats and some of all."""
    sample: bytes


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
    _seen[uid] = last if last and last.revision == revision else _look(obj.data, revision, last)
    return _seen[uid].key


def _look(data: Any, revision: Hashable, last: Seen | None) -> Seen:
    mask = selected(data)
    positions, selection = crc32(attributes.read(data, storage.POSITION).data), crc32(mask.data)
    rows = [*storage.spread(np.flatnonzero(mask), WATCHED), *storage.spread(range(len(mask)))]
    now = Seen(revision, revision, positions, selection, rows, _sample(data, rows))
    if (
        last is None
        or last.positions != positions
        or (last.selection == selection and not _brushes())
    ):
        return now
    # A node tool or a script can edit the selected splats and select others in one step.
    return now._replace(key=last.key) if _sample(data, last.rows) == last.sample else now


def _sample(data: Any, rows: list[int]) -> bytes:
    return storage.sample(data, rows, len(rows)).tobytes()


def _brushes() -> bool:
    """Circle Select reports a change at each step, even over what is selected already."""
    return any(operator.bl_idname == "VIEW3D_OT_select_circle" for operator in modal_operators())


def _forget(*_: object) -> None:
    _seen.clear()


def register(undo: ExitStack) -> None:
    undo.callback(_seen.clear)
    # One undo can take back an edit and a selection together.
    for handlers in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        add_handler(undo, handlers, _forget)

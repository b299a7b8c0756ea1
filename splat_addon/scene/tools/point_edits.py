"""Turns and scales the splats whose points are rotated or scaled in Edit Mode.

Blender moves only the points. The matrix is found from a few of them, once the drag has ended.
"""

from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

import bpy
import numpy as np

from ...cloud import Array
from ...cloud.align.similarity import between
from ...cloud.rows import planes, take
from ...cloud.transform import reshape
from .. import storage
from ..edit_mode import selected
from ..editing import is_scan
from ..hooks import (
    add_handler,
    follow_viewports,
    modal_operators,
    start_timer,
    stop_timer,
    updated_objects,
)
from .mends import mends

FITTED = 32
"""So many of the selected points give the matrix."""
ROUNDING = 2e-6
"""Of the largest coordinate: what float32 may add to a moved point."""
POLL = 0.05
"""Seconds between looks at a drag."""


class Before(NamedTuple):
    selection: int
    """A checksum."""
    sample: Array


_before: dict[int, Before] = {}
"""By the uid of data that is in Edit Mode."""


def _follow(obj: Any) -> None:
    data = obj.data
    before = _before.pop(data.session_uid, None)
    if obj.mode != "EDIT":
        return
    mask = selected(data)
    rows, selection = storage.spread(np.flatnonzero(mask), FITTED), crc32(mask.data)
    if before and before.selection == selection:
        linear = _linear_map(before.sample, storage.sample(data, rows, FITTED))
        if linear is not None:
            mends.add(obj, [rows], partial(_reshape, np.packbits(mask), linear))
    mends.catch_up(obj)
    _before[data.session_uid] = Before(selection, storage.sample(data, rows, FITTED))


def _linear_map(before: Array, after: Array) -> Array | None:
    """Of two samples. None unless only the positions differ, by one matrix that is no mere move."""
    if len(before) < 3 or before[:, 3:].tobytes() != after[:, 3:].tobytes():
        return None
    ends = np.array([before[:, :3], after[:, :3]], float)
    ends = ends[:, np.isfinite(ends).all(axis=(0, 2))]
    if ends.shape[1] < 3:
        return None
    slack = ROUNDING * abs(ends).max()
    old, new = ends - ends.mean(axis=1, keepdims=True)
    # Points on a line do not show a turn about it, and a flattened splat cannot be restored.
    ranks = [np.linalg.matrix_rank(points, 10 * slack) for points in (old, new)]
    if abs(new - old).max() <= slack or not 2 <= ranks[0] <= ranks[1]:
        return None
    # Points in a plane fit many matrices. Of those, the even one is likeliest, and else the least.
    least = np.eye(3) + (np.linalg.pinv(old, 10 * slack / np.linalg.norm(old, 2)) @ (new - old)).T
    fits = between(old, new, lock_scale=False)[:3, :3], least
    return next((fit for fit in fits if abs(old @ fit.T - new).max() <= 4 * slack), None)


def _reshape(packed_selection: Any, linear: Array, obj: Any) -> None:
    cloud = storage.load(obj.data)
    rows = np.flatnonzero(np.unpackbits(packed_selection))
    part = take(cloud, rows)
    reshape(part, linear)
    wholes, parts = ([*planes(each), *each.extras.values()] for each in (cloud, part))
    for whole, values in zip(wholes, parts, strict=True):
        whole[rows] = values
    storage.store(cloud, obj.data)
    storage.announce(obj.data)


def _is_dragging() -> bool:
    return any(operator.bl_idname.startswith("TRANSFORM_OT_") for operator in modal_operators())


def _follow_edited(*_: object) -> float | None:
    if _is_dragging():
        return POLL
    for obj in bpy.data.objects:
        if obj.mode == "EDIT" and is_scan(obj):
            _follow(obj)
    return None


def _on_update(depsgraph: Any) -> None:
    for scan in filter(is_scan, updated_objects(depsgraph)):
        if scan.mode == "EDIT" and _is_dragging():
            start_timer(_follow_edited, POLL)
        else:
            _follow(scan)


def register(undo: ExitStack) -> None:
    undo.callback(_before.clear)
    undo.callback(stop_timer, _follow_edited)
    follow_viewports(undo, _on_update)
    # The redo panel undoes and transforms again, and a file may be opened in Edit Mode.
    for handlers in (bpy.app.handlers.undo_post, bpy.app.handlers.load_post):
        add_handler(undo, handlers, _follow_edited)

"""Completes Blender's Apply and Join, which move a scan's points but not its splats' shapes.

No handler tells of either. They are known by their effect on a few sampled splats: these keep
their place in the world and all their other values, while their object's matrix changes.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...cloud.quaternions import Array
from ...cloud.rows import window
from ...cloud.transform import reshape
from .. import storage
from ..cache import cache
from ..changes import changes
from ..files.sources import data_settings
from ..hooks import (
    add_handler,
    follow_viewports,
    show_errors,
    start_timer,
    stop_timer,
    updated_objects,
)
from .styles import Style, style_of

TOLERANCE = 1e-5
"""Of the largest coordinate: well above float32's rounding."""
REJOIN = "Undo, and use Object > Splats > Join Scans."


@dataclass(frozen=True, eq=False)
class Pose:
    """A scan object as it last was."""

    world: Array
    basis: Array
    stamp: int
    count: int
    sample: Array
    style: Style


@dataclass(frozen=True, eq=False)
class Mend:
    """The splats in `rows` lack a linear map, as long as they give this `sample`."""

    rows: range
    sample: Array
    linear: Array

    def is_due(self, data: bpy.types.PointCloud) -> bool:
        return self.rows.stop <= storage.count(data) and _same(
            storage.sample(data, self.rows), self.sample
        )


class Mender:
    def __init__(self) -> None:
        self._poses: dict[int, Pose] = {}
        self._mends: defaultdict[int, list[Mend]] = defaultdict(list)
        """By data. Blender stores its undo step before we mend, so undo can make one due again."""

    def clear(self) -> None:
        self._poses.clear()
        self._mends.clear()

    def note(self, objects: list[Any]) -> None:
        for obj in objects:
            if obj.type == "POINTCLOUD" and storage.holds_splats(obj.data):
                self._note(obj)

    def forget_deleted(self) -> None:
        for uid in self._deleted():
            del self._poses[uid]

    def _deleted(self) -> set[int]:
        if not self._poses:
            return set()
        return self._poses.keys() - {obj.session_uid for obj in bpy.data.objects if obj.users}

    def _note(self, obj: Any) -> None:
        data, last = obj.data, self._poses.get(obj.session_uid)
        count, stamp = storage.count(data), changes.geometry(data)
        if last and (last.stamp, last.count) == (stamp, count):
            sample = last.sample
        else:
            mends = self._mends[data.session_uid]
            if last and count >= last.count:
                mends.extend(self._joined(obj, last) if count > last.count else _applied(obj, last))
            if data.is_editable:
                _carry_out(data, mends)
            sample = storage.sample(data, range(count)) if mends else cache.sample(data)
        world, basis = np.array(obj.matrix_world), np.array(obj.matrix_basis)
        self._poses[obj.session_uid] = Pose(world, basis, stamp, count, sample, style_of(obj))

    def _joined(self, obj: Any, last: Pose) -> Iterator[Mend]:
        """Join leaves the active object's points first, and deletes the other objects."""
        start, parts = last.count, [self._poses[uid] for uid in self._deleted()]
        while mend := next(_moved_here(obj, start, parts), None):
            start = mend.rows.stop
            yield mend


mender = Mender()


def _applied(obj: Any, last: Pose) -> Iterator[Mend]:
    if _same(cache.sample(obj.data), last.sample):
        return
    # A constraint upsets the first pair, and applying to the parent as well upsets the second.
    for before, after in (last.world, obj.matrix_world), (last.basis, obj.matrix_basis):
        if mend := _match(obj.data, 0, last, before, np.array(after)):
            if data_settings(obj.data).is_sequence:
                _warn(f"{obj.name} is a sequence, whose other frames are now out of place. Undo.")
            yield mend
            return


def _moved_here(obj: Any, start: int, parts: list[Pose]) -> Iterator[Mend]:
    for part in parts:
        if mend := _match(obj.data, start, part, part.world, np.array(obj.matrix_world)):
            if part.style != style_of(obj):
                _warn(f"A scan that was joined to {obj.name} has lost its grade or crops. {REJOIN}")
            yield mend


def _match(data: Any, start: int, old: Pose, before: Array, after: Array) -> Mend | None:
    """A mend, if `old`'s splats are at `start`, with only their positions taken to a new space."""
    rows = range(start, start + old.count)
    if not rows or rows.stop > storage.count(data) or not np.isfinite(before + after).all():
        return None
    sample = storage.sample(data, rows)
    was, now = (
        s[:, :3] @ m[:3, :3].T + m[:3, 3] for s, m in [(old.sample, before), (sample, after)]
    )
    slack = TOLERANCE * abs(np.vstack([was, before[:3, 3], after[:3, 3]])).max()
    if abs(was - now).max() <= slack and _same(sample[:, 3:], old.sample[:, 3:]):
        return Mend(rows, sample, np.linalg.pinv(after[:3, :3]) @ before[:3, :3])
    return None


def _carry_out(data: bpy.types.PointCloud, mends: list[Mend]) -> None:
    mends[:] = [mend for mend in mends if abs(mend.linear - np.eye(3)).max() > TOLERANCE]
    due = {mend.rows: mend for mend in mends if mend.is_due(data)}
    if not due:
        return
    cloud = storage.load(data)
    for rows, mend in due.items():
        reshape(window(cloud, slice(rows.start, rows.stop)), mend.linear)
    storage.store(cloud, data)
    data.update_tag()
    # One that leaves its sample as it was would be due for ever.
    mends[:] = [mend for mend in mends if not mend.is_due(data)]


def _warn(message: str) -> None:
    """Of what cannot be mended. A handler may not open a pop-up, and a script has no window."""
    if bpy.app.background:
        print(f"Splats: {message}", file=sys.stderr)
    else:
        start_timer(partial(show_errors, [message]), 0)


def _same(a: Array, b: Array) -> bool:
    return np.array_equal(a, b, equal_nan=True)


def _on_update(depsgraph: Any) -> None:
    mender.note(updated_objects(depsgraph))
    if any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION"))):
        mender.forget_deleted()


def _start_afresh(*_: object) -> None:
    mender.clear()
    mender.note(list(bpy.data.objects))


def register(undo: ExitStack) -> None:
    undo.callback(mender.clear)
    follow_viewports(undo, _on_update)
    add_handler(undo, bpy.app.handlers.load_post, _start_afresh)
    # The open file is out of reach while an add-on registers.
    start_timer(_start_afresh, 0)
    undo.callback(stop_timer, _start_afresh)

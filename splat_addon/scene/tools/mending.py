"""Completes Blender's Apply, Set Origin and Join, which move a scan's points and nothing else.

No handler tells of them. They are known by their effect on a few sampled splats: these keep
their place in the world and all their other values, while their object's matrix changes.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...cloud import Array, Cloud
from ...cloud.rows import joined, window
from ...cloud.transform import reshape
from .. import storage
from ..cache import cache
from ..changes import changes
from ..editing import is_scan, is_shared
from ..files.applied import applied_to, note_applied
from ..hooks import add_handler, follow_viewports, start_timer, stop_timer, updated_objects, warn
from ..settings import is_enabled
from .mends import mends
from .styles import Differences, Style, style_of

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
    applied: tuple[float, ...]
    style: Style


class Part(NamedTuple):
    """Splats whose positions have been through a 4×4 matrix, and nothing else of them."""

    rows: range
    matrix: Array
    style: Style


_poses: dict[int, Pose] = {}
"""By the object's uid."""


def _note(obj: Any) -> None:
    data, last = obj.data, _poses.get(obj.session_uid)
    count, stamp = storage.count(data), changes.geometry(data)
    if last and (last.stamp, last.count) == (stamp, count):
        sample = last.sample
    else:
        if last and count >= last.count:
            (_complete_join if count > last.count else _complete_apply)(obj, last)
        mends.catch_up(obj)
        count, sample = storage.count(data), cache.sample(data)
    world, basis = np.array(obj.matrix_world), np.array(obj.matrix_basis)
    _poses[obj.session_uid] = Pose(
        world, basis, stamp, count, sample, applied_to(data), style_of(obj)
    )


def _complete_apply(obj: Any, last: Pose) -> None:
    # Undo, Apply Transform and a linked duplicate's mend have brought the record up to date.
    if applied_to(obj.data) != last.applied or _same(cache.sample(obj.data), last.sample):
        return
    # A constraint upsets the first pair, and applying to the parent as well upsets the second.
    for before, after in (last.world, obj.matrix_world), (last.basis, obj.matrix_basis):
        is_moved = not _same(before, np.array(after))
        if is_moved and (part := _match(obj.data, 0, last, before, np.array(after))):
            mends.add(obj, [part.rows], partial(_apply, part))
            return


def _complete_join(obj: Any, last: Pose) -> None:
    """Join leaves the active object's points first, and deletes the other objects."""
    gone, world = [_poses[uid] for uid in _deleted()], np.array(obj.matrix_world)
    parts = [Part(range(last.count), np.eye(4), last.style)]
    while found := [
        (old, part)
        for old in gone
        if (part := _match(obj.data, parts[-1].rows.stop, old, old.world, world))
    ]:
        gone.remove(found[0][0])
        parts.append(found[0][1])
    if len(parts) == 1:
        return
    # Its own style is new if a crop has lost its parent, and jumped.
    differences = Differences.among([style_of(obj), *(part.style for part in parts)])
    work = partial(_reshape, parts)
    can_bake = is_scan(obj) and not is_shared(obj.data)
    if any(differences) and (not can_bake or differences.are_animated(obj)):
        warn(f"A scan that was joined to {obj.name} has lost its grade or crops. {REJOIN}")
    elif any(differences):
        rest = Part(range(parts[-1].rows.stop, storage.count(obj.data)), np.eye(4), last.style)
        work = partial(_bake, [*parts, rest], differences, world)
    mends.add(obj, [part.rows for part in parts], work)


def _match(data: Any, start: int, old: Pose, before: Array, after: Array) -> Part | None:
    """Whether `old`'s splats are at `start`, with only their positions taken to a new space."""
    rows = range(start, start + old.count)
    if not rows or rows.stop > storage.count(data) or not np.isfinite(before + after).all():
        return None
    sample = storage.sample(data, rows)
    was, now = (
        s[:, :3] @ m[:3, :3].T + m[:3, 3] for s, m in [(old.sample, before), (sample, after)]
    )
    slack = TOLERANCE * abs(np.vstack([was, before[:3, 3], after[:3, 3]])).max()
    if abs(was - now).max() <= slack and _same(sample[:, 3:], old.sample[:, 3:]):
        return Part(rows, np.linalg.pinv(after.astype(float)) @ before, old.style)
    return None


def _apply(part: Part, obj: Any) -> None:
    _reshape([part], obj)
    note_applied(obj.data, part.matrix)


def _reshape(parts: list[Part], obj: Any) -> None:
    if any(map(_is_turned, parts)):
        cloud = storage.load(obj.data)
        for part in parts:
            _reshaped(cloud, part)
        storage.overwrite(cloud, obj.data)
        storage.announce(obj.data)


def _bake(parts: list[Part], differences: Differences, matrix_world: Array, obj: Any) -> None:
    cloud = storage.load(obj.data)
    baked = [differences.baked(_reshaped(cloud, part), part.style, matrix_world) for part in parts]
    rows = [part.rows.start + kept for part, (_, kept) in zip(parts, baked, strict=True)]
    storage.rewrite(obj, joined([each for each, _ in baked]), np.concatenate(rows))
    differences.reset(obj)


def _reshaped(cloud: Cloud, part: Part) -> Cloud:
    """In the memory of `cloud`."""
    splats = window(cloud, slice(part.rows.start, part.rows.stop))
    if _is_turned(part):
        reshape(splats, part.matrix[:3, :3])
    return splats


def _is_turned(part: Part) -> bool:
    return bool(abs(part.matrix[:3, :3] - np.eye(3)).max() > TOLERANCE)


def _is_watched(obj: Any) -> bool:
    """Scans, and those that were converted to meshes."""
    return is_scan(obj) or (is_enabled(obj) and storage.holds_splats(obj.data))


def _same(a: Array, b: Array) -> bool:
    return np.array_equal(a, b, equal_nan=True)


def _deleted() -> set[int]:
    return _poses.keys() - {obj.session_uid for obj in bpy.data.objects if obj.users}


def _on_update(depsgraph: Any) -> None:
    updated = updated_objects(depsgraph)
    uids = {obj.session_uid for obj in updated}
    # Blender does not report a scan whose crop has moved.
    if cropped := {uid for uid, pose in _poses.items() if pose.style.shapes & uids} - uids:
        updated += [obj for obj in bpy.data.objects if obj.session_uid in cropped and obj.users]
    for scan in filter(_is_watched, updated):
        _note(scan)
    if _poses and any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION"))):
        for uid in _deleted():
            del _poses[uid]


def _forget() -> None:
    _poses.clear()
    mends.clear()


def _start_afresh(*_: object) -> None:
    _forget()
    for scan in filter(_is_watched, bpy.data.objects):
        _note(scan)


def register(undo: ExitStack) -> None:
    undo.callback(_forget)
    follow_viewports(undo, _on_update)
    add_handler(undo, bpy.app.handlers.load_post, _start_afresh)
    # The open file is out of reach while an add-on registers.
    start_timer(_start_afresh, 0)
    undo.callback(stop_timer, _start_afresh)

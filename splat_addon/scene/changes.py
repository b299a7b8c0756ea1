"""Follows the viewport's depsgraphs, so that nothing is looked at again until it has changed."""

from contextlib import ExitStack
from itertools import count
from typing import Any, NamedTuple

import bpy

from .hooks import (
    clear_with_file,
    follow_viewports,
    has_foreign_handlers,
    redraw_viewports,
    stop_timer,
)
from .presence import may_have_scans

DRAG_PAUSE = 0.7
"""Seconds after which a slider counts as let go."""


class Reliance(NamedTuple):
    """What an object's look depends on, beyond what the depsgraph reports for that object."""

    name: str
    objects: frozenset[int]
    frame: float | None


class Changes:
    """Stamps come from one counter, so no two states ever share one, even across files."""

    def __init__(self) -> None:
        self._stamps = count(1)
        self.reset()

    def reset(self) -> None:
        self._start = next(self._stamps)
        self.scene = self._start
        """The stamp of the last change to anything but a camera."""
        self._layout = self._start
        self._objects: dict[int, tuple[int, str]] = {}
        self._geometry: dict[int, int] = {}
        self._followed: set[int] = set()
        self._reliances: dict[int, Reliance] = {}
        self._excused: set[int] = set()
        self._doubted: set[int] = set()

    def geometry(self, block: bpy.types.ID) -> int:
        """The stamp of the last change that may have touched an object's or its data's geometry."""
        return self._geometry.get(block.session_uid, self._start)

    def touch(self, block: bpy.types.ID) -> None:
        """Notes a change to geometry that a render may see before any viewport does."""
        self._geometry[block.session_uid] = next(self._stamps)

    def excuse(self, data: bpy.types.PointCloud) -> None:
        """The next report that this data has changed is put off until the slider rests.

        Blender reports a change to any setting of an object as one to its geometry, and making sure
        of a large scan takes far longer than a frame. Renders do not wait.
        """
        self._excused.add(data.session_uid)
        stop_timer(_settle)
        bpy.app.timers.register(_settle, first_interval=DRAG_PAUSE)

    def settle(self) -> None:
        """Takes in the reports that were put off, since an edit may have come with one."""
        if self._doubted:
            self.restyle()
            self._geometry |= dict.fromkeys(self._doubted, self.scene)
        self._excused, self._doubted = set(), set()

    def restyle(self) -> None:
        """Notes a change that only a new walk over the scene takes in."""
        self.scene = self._layout = next(self._stamps)
        self._objects, self._reliances = {}, {}

    def rely(self, obj: Any, others: list[Any], frame: float | None) -> None:
        """Until the next walk, `obj` changes with these objects, and when this frame is left."""
        uids = frozenset(other.original.session_uid for other in others)
        if uids or frame is not None:
            self._reliances[obj.session_uid] = Reliance(obj.name, uids, frame)
        else:
            self._reliances.pop(obj.session_uid, None)

    def objects_since(self, stamp: int) -> dict[int, str] | None:
        """The uids and names of the objects changed since, unless a scene or collection was too."""
        if self._layout > stamp:
            return None
        return {uid: name for uid, (when, name) in self._objects.items() if when > stamp}

    def is_followed(self, data: bpy.types.PointCloud) -> bool:
        """Whether `geometry` holds for a render too, which can see what the viewport did not."""
        handlers = bpy.app.handlers
        scripts = handlers.frame_change_pre, handlers.frame_change_post, handlers.render_pre
        return (
            data.session_uid in self._followed
            and data.session_uid not in self._doubted
            and data.animation_data is None
            and not has_foreign_handlers(*scripts)
        )

    def note(self, depsgraph: bpy.types.Depsgraph) -> None:
        if not may_have_scans():
            self.reset()
            return
        stamp = next(self._stamps)
        update: Any
        for update in depsgraph.updates:
            block = update.id.original
            if _moves_only_a_camera(block):
                continue
            self.scene = stamp
            if isinstance(block, bpy.types.Object):
                self._objects[block.session_uid] = stamp, block.name
            elif isinstance(block, bpy.types.Scene | bpy.types.Collection):
                self._layout, self._objects, self._reliances = stamp, {}, {}
            if update.is_updated_geometry and block.session_uid in self._excused:
                self._doubted.add(block.session_uid)
            elif update.is_updated_geometry:
                self._geometry[block.session_uid] = stamp
        self._excused = set()
        self._note_reliances(depsgraph.scene, stamp)
        self._followed = {
            data.session_uid
            for data in bpy.data.pointclouds
            if data.evaluated_get(depsgraph).is_evaluated
        }

    def _note_reliances(self, scene: Any, stamp: int) -> None:
        for uid, (name, others, frame) in self._reliances.items():
            moved = any(self._objects.get(other, (0,))[0] == stamp for other in others)
            if moved or frame not in (None, scene.frame_current_final):
                self.scene, self._objects[uid] = stamp, (stamp, name)


changes = Changes()


def _moves_only_a_camera(block: bpy.types.ID) -> bool:
    # Whatever else a camera or an action moves has an update of its own.
    if isinstance(block, bpy.types.Object):
        return block.type == "CAMERA"
    return isinstance(block, bpy.types.Camera | bpy.types.Action)


def _settle() -> None:
    changes.settle()
    redraw_viewports()


def register(undo: ExitStack) -> None:
    clear_with_file(undo, changes.reset)
    undo.callback(stop_timer, _settle)
    follow_viewports(undo, changes.note)

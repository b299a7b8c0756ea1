"""Puts the right file of each sequence into its point cloud, before Blender evaluates a frame.

So modifiers, instances, tools and export all see an ordinary scan, and the .blend file holds just
the frame at which it was saved.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import bpy

from ...errors import SplatError
from .. import storage
from ..cache import cache
from ..final import helpers, main_thread, notices, survey
from ..final.owned import Role, has_role
from ..hooks import add_handler, clear_with_file, has_foreign_handlers
from .applied import in_space_of
from .read_ahead import MOST_FILES, ReadAhead
from .relocating import is_moving
from .sources import Source, data_settings

RENDER_PATIENCE = 600
"""Seconds that the render thread waits for the main thread to read a frame's files."""


@dataclass
class Track:
    """One sequence as it plays."""

    source: Source
    frame: float
    files: ReadAhead = field(default_factory=ReadAhead)
    fault: str | None = None
    """Why the data is not this frame's."""
    has_warned: bool = False


class Player:
    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        """By their data's `session_uid`."""
        self.rendering: set[int] = set()
        """The scenes being rendered. Meanwhile only the start of their next frame changes data."""

    def show(self, scene: Any) -> None:
        """A sequence whose file cannot be read stays as it was, and has a `fault`."""
        playing = sequence_objects()
        for uid in self.tracks.keys() - playing.keys():
            self.tracks.pop(uid).files.close()
        for obj in playing.values():
            self._show(obj, scene)

    def fault(self, data: Any) -> str | None:
        track = self.tracks.get(data.session_uid)
        return track.fault if track else None

    def forget(self, data: Any) -> None:
        """Drops what was read ahead."""
        if track := self.tracks.pop(data.session_uid, None):
            track.files.close()

    def clear(self) -> None:
        for track in self.tracks.values():
            track.files.close()
        self.tracks.clear()
        self.rendering.clear()

    def _show(self, obj: Any, scene: Any) -> None:
        data, frame = obj.data, scene.frame_current_final
        settings = data_settings(data)
        source, number = settings.source, settings.number_at(frame)
        assert source
        track = self.tracks.setdefault(data.session_uid, Track(source, frame))
        if track.fault and (source, frame) == (track.source, track.frame):
            return
        if replace(source, numbers=None) != replace(track.source, numbers=None):
            settings.shown = -1
        stride = frame - track.frame
        track.source, track.frame, track.fault = source, frame, None
        if number == settings.shown:
            return
        try:
            cloud = in_space_of(data, track.files.take(source.file(number)))
        except SplatError as error:
            track.fault = str(error)
            return
        upcoming = map(settings.number_at, _frames_after(frame, stride, scene))
        track.files.expect(source.file(ahead) for ahead in upcoming if ahead != number)
        settings.shown = number
        storage.rewrite(obj, cloud)
        handlers = bpy.app.handlers
        if not has_foreign_handlers(handlers.frame_change_pre, handlers.depsgraph_update_pre):
            cache.offer(data, cloud)


player = Player()


def sequence_objects() -> dict[int, Any]:
    """An object for each sequence, by its data's `session_uid`. Hidden ones may be instanced."""
    settings = {data: data_settings(data) for data in bpy.data.pointclouds}
    playing = {data for data, its in settings.items() if its.is_sequence and its.filepath}
    objects: Any = bpy.data.objects if playing else ()
    return {obj.data.session_uid: obj for obj in objects if obj.data in playing and obj.users}


def _frames_after(frame: float, stride: float, scene: Any) -> list[float]:
    """If play goes on as it came here. After a jump it is expected to go forwards."""
    if not 0 < abs(stride) <= max(scene.frame_step, MOST_FILES):
        stride = scene.frame_step
    frames = [frame + stride * ahead for ahead in range(1, 4 * MOST_FILES)]
    prefix = "frame_preview" if scene.use_preview_range else "frame"
    start, end = getattr(scene, f"{prefix}_start"), getattr(scene, f"{prefix}_end")
    if start <= frame <= end:
        return [start + (ahead - start) % (end - start + 1) for ahead in frames]
    return frames


def _on_frame_change(scene: Any, *_: object) -> None:
    if player.rendering or is_moving() or has_role(scene, Role.HELPER):
        return
    player.show(scene)
    for track in player.tracks.values():
        if track.fault and not track.has_warned:
            track.has_warned = True
            notices.tell(f"A sequence keeps its last file. {track.fault}")


def _on_edit(scene: Any, *_: object) -> None:
    """Follows the sequences' own settings, undo, and a change of scene."""
    if scene == bpy.context.scene:
        _on_frame_change(scene)


def _on_render_pre(scene: Any, *_: object) -> None:
    if not has_role(scene, Role.HELPER) and sequence_objects():
        player.rendering.add(scene.session_uid)
        main_thread.run(partial(_show_for_render, scene), RENDER_PATIENCE)


def _show_for_render(scene: Any) -> None:
    for track in player.tracks.values():
        track.fault = None  # the file may be there by now
    player.show(scene)
    if any(track.fault for track in player.tracks.values()):
        for scan in survey.scans_by_scene().get(scene, ()):
            if (fault := player.fault(scan.data)) and _may_be_rendered(scan):
                helpers.pull_brakes()
                notices.tell(f"The render is cancelled at frame {scene.frame_current}. {fault}")


def _may_be_rendered(scan: Any) -> bool:
    """Geometry Nodes show a hidden object all the same."""
    users = bpy.data.user_map(subset=[scan])[scan]
    holders = bpy.types.Collection | bpy.types.Scene
    return not (scan.hide_render and all(isinstance(user, holders) for user in users))


def _on_render_end(scene: Any, *_: object) -> None:
    player.rendering.discard(scene.session_uid)


def register(undo: ExitStack) -> None:
    """Before the final render's handlers, which may render at once."""
    handlers = bpy.app.handlers
    clear_with_file(undo, player.clear)
    add_handler(undo, handlers.frame_change_pre, _on_frame_change)
    add_handler(undo, handlers.depsgraph_update_pre, _on_edit)
    add_handler(undo, handlers.render_pre, _on_render_pre)
    for event in (handlers.render_complete, handlers.render_cancel):
        add_handler(undo, event, _on_render_end)

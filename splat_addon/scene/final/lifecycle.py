"""The handlers that set each render up, settle it, and clear away what no scan needs."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import bpy

from ...errors import SplatError
from ..hooks import add_classes, add_handler
from ..settings import scene_settings
from . import cleanup, group, helpers, main_thread, notices, setup, survey
from .camera import check_camera
from .engine import SplatEngine, device_for, studios
from .owned import Role, has_role, with_role
from .plan import cameras
from .raster import mesh_shader

# Seconds that the render thread waits for the main thread. Settling can as well happen later.
PREPARE_PATIENCE = 120
SETTLE_PATIENCE = 1

_rendering: set[int] = set()
"""The `session_uid`s of the scenes being rendered: more than one, with the sequencer's strips."""
_census: list[object] = [None]


def _begin(scene: Any) -> None:
    _end(scene.session_uid)
    if not _rendering:
        notices.told.clear()
        cleanup.sweep()
    camera = _strip_camera(scene)
    _rendering.add(scene.session_uid)
    setup.prepare(scene)
    for helper in setup.active_helpers(scene):
        job = setup.jobs[helper.session_uid]
        if camera:
            helpers.blind(helper)
            helper.camera = camera
        try:
            _check(helper, job.scene)
        except SplatError as error:
            notices.tell(f"The render is cancelled. {error}")
            helpers.blind(helper)


def _check(helper: Any, scene: Any) -> None:
    """For what would fail later, when Blender can no longer be kept from saving the frame."""
    if scene.render.use_multiview:
        raise SplatError(
            "Splats are drawn for one eye only. Turn off Stereoscopy or Render Splats."
        )
    for camera in cameras(helper):
        check_camera(camera)
    if scene_settings(scene).render_device == "WGPU":
        device_for(scene)


def _strip_camera(scene: Any) -> Any:
    """The camera that a strip of the scene being rendered chooses for this one, if any."""
    for edit in [other for other in bpy.data.scenes if other.session_uid in _rendering]:
        for strip in survey.scene_strips(edit):
            if (
                strip.scene == scene
                and strip.left_handle <= edit.frame_current < strip.right_handle
            ):
                return strip.scene_camera
    return None


def _render_helpers(scene: Any) -> None:
    for helper in setup.active_helpers(scene):
        if helper.camera:
            helpers.render_now(helper, scene)


def _end(uid: int) -> None:
    _rendering.discard(uid)
    for scene in [scene for scene in bpy.data.scenes if scene.session_uid == uid]:
        setup.settle(scene)
    for helper_uid in studios.keys() - setup.jobs.keys():
        del studios[helper_uid]


def _on_render_init(scene: Any, *_: object) -> None:
    if not has_role(scene, Role.HELPER):
        main_thread.run(partial(_begin, scene), PREPARE_PATIENCE)


def _on_render_pre(scene: Any, *_: object) -> None:
    if scene.render.use_single_layer and setup.jobs:
        main_thread.run(partial(_render_helpers, scene), PREPARE_PATIENCE)


def _on_render_complete(scene: Any, *_: object) -> None:
    helper_uids = {uid for uid, job in setup.jobs.items() if job.output == scene}
    has_strips = scene.render.use_sequencer and getattr(scene.sequence_editor, "strips", None)
    if (
        helper_uids
        and not (helper_uids & studios.keys() or has_strips)
        and scene.render.use_overwrite
    ):
        notices.tell("Blender does not redraw the splats when it renders one layer again. Use F12.")
    _on_render_end(scene)


def _on_render_end(scene: Any, *_: object) -> None:
    if not has_role(scene, Role.HELPER):
        main_thread.run(partial(_end, scene.session_uid), SETTLE_PATIENCE)


def _on_update(scene: Any, _depsgraph: Any) -> None:
    if _rendering or not cleanup.has_additions():
        return
    census = scene.session_uid, len(scene.objects), len(bpy.data.objects), len(bpy.data.scenes)
    if census != _census[0]:
        _census[0] = census
        cleanup.sweep()


def _on_save(*_: object) -> None:
    if not _rendering:
        cleanup.sweep()


def _on_new_state(*_: object) -> None:
    """After loading or undoing, which may bring back the file as it was in mid-render."""
    _rendering.clear()
    for state in (setup.jobs, setup.built, studios):
        state.clear()
    for uid in [scene.session_uid for scene in bpy.data.scenes]:
        _end(uid)


def _on_disable() -> None:
    """The helpers' last pictures outlive the add-on, and must not show in later renders."""
    _on_new_state()
    for ours in with_role(bpy.data.node_groups, Role.GROUP):
        group.bypass(ours)


def register(undo: ExitStack) -> None:
    handlers = bpy.app.handlers
    main_thread.register(undo)
    add_classes(undo, SplatEngine)
    undo.callback(mesh_shader.cache_clear)
    undo.callback(_on_disable)
    add_handler(undo, handlers.render_init, _on_render_init)
    add_handler(undo, handlers.render_pre, _on_render_pre)
    add_handler(undo, handlers.depsgraph_update_post, _on_update)
    add_handler(undo, handlers.save_pre, _on_save)
    add_handler(undo, handlers.render_complete, _on_render_complete)
    add_handler(undo, handlers.render_cancel, _on_render_end)
    for event in (handlers.load_post, handlers.undo_post, handlers.redo_post):
        add_handler(undo, event, _on_new_state)

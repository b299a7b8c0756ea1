"""The handlers that set each render up, settle it, and clear away what no scan needs."""

import inspect
from contextlib import ExitStack
from functools import partial
from typing import Any

import bpy

from ...errors import SplatError
from ..cameras import check_camera
from ..editing import animated_paths
from ..hooks import add_classes, add_handler, has_foreign_handlers, restore_handlers, set_handler
from ..looks import styling
from ..mesh_images import mesh_shader
from ..settings import is_enabled, scene_settings
from . import cleanup, group, helpers, main_thread, notices, setup
from .engine import IdleEngine, SplatEngine, device_for, studios
from .owned import Role, has_role, with_role
from .request import Request, request_for
from .scripts import Watch

# Seconds that the render thread waits for the main thread. Settling can as well happen later.
PREPARE_PATIENCE = 120
SETTLE_PATIENCE = 1
IN_A_RENDER = "render_pre", "frame_change_pre", "frame_change_post", "render_post", "render_write"

_rendering: dict[int, Request] = {}
"""By the `session_uid`s of the scenes being rendered: several, with the sequencer's strips."""
_watches: dict[int, Watch] = {}
"""Likewise, of the renders that scripts have started."""
_census: list[object] = [None]


def _begin(scene: Any, is_scripted: bool) -> None:
    _end(scene.session_uid)
    if not _rendering:
        restore_handlers()
        notices.told.clear()
        cleanup.sweep()
        styling.prepare_render()
    request = _rendering[scene.session_uid] = request_for(scene, _rendering, is_scripted)
    if request.camera or len(_rendering) > 1:
        helpers.haunted.add(scene.as_pointer())
    if request.is_scripted and request.layer is None:
        _watches[scene.session_uid] = Watch(scene)
    _follow_renders()
    setup.prepare(scene, request)
    for helper in setup.active_helpers(scene):
        job = setup.jobs[helper.session_uid]
        if request.camera and job.scene == scene:
            helpers.blind(helper)
            helper.camera = request.camera
        try:
            _check(helper, job)
        except SplatError as error:
            notices.tell(f"The render is cancelled. {error}")
            helpers.blind(helper)
    if watch := _watches.get(scene.session_uid):
        watch.begin()
    helpers.synchronise()


def _check(helper: Any, job: setup.Job) -> None:
    """For what would otherwise fail only after the engine has done its work."""
    shown = (obj for obj in job.view_layer.objects if not obj.hide_render)
    if helper.camera and not helper.timeline_markers and any(is_enabled(x) for x in shown):
        check_camera(helper.camera, job.scene.render)
    if "render.film_transparent" in animated_paths(job.scene):
        raise SplatError("Film > Transparent is animated, which splats cannot follow.")
    if scene_settings(job.scene).render_device == "WGPU":
        device_for(job.scene)


def _render_helpers(scene: Any, layer: Any) -> None:
    for helper in setup.active_helpers(scene):
        if layer == setup.jobs[helper.session_uid].view_layer:
            helpers.render_now(helper, scene)


def _end(uid: int) -> None:
    _rendering.pop(uid, None)
    _watches.pop(uid, None)
    _follow_renders()
    for scene in [scene for scene in bpy.data.scenes if scene.session_uid == uid]:
        setup.settle(scene)
    for helper_uid in studios.keys() - setup.jobs.keys():
        del studios[helper_uid]
    helpers.synchronise()


def _on_render_init(scene: Any, *_: object) -> None:
    if not has_role(scene, Role.HELPER, Role.TEMPORARY):
        frame = inspect.currentframe()
        is_scripted = bool(frame and frame.f_back)
        main_thread.run(partial(_begin, scene, is_scripted), PREPARE_PATIENCE)


def _on_render_pre(scene: Any, *_: object) -> None:
    if merger := setup.mergers.get(scene.session_uid):
        merger.start_frame(scene)
    if layer := _rendering.get(scene.session_uid, Request(scene)).layer:
        main_thread.run(partial(_render_helpers, scene, layer), PREPARE_PATIENCE)
    elif watch := _watches.get(scene.session_uid):
        watch.before_frame()


def _on_frame_change(helper: Any, *_: object) -> None:
    """A script's handler may have given the scene another camera."""
    job = setup.jobs.get(helper.session_uid)
    if job is None or helper.timeline_markers or helper.camera in (None, job.scene.camera):
        return
    if job.scene.camera and not any(request.camera for request in _rendering.values()):
        main_thread.run(partial(setattr, helper, "camera", job.scene.camera), PREPARE_PATIENCE)


def _on_evaluated(scene: Any, depsgraph: Any) -> None:
    watch = _watches.get(scene.session_uid)
    if watch and depsgraph and depsgraph.mode == "RENDER":
        watch.engine_begins(depsgraph.view_layer)


def _follow_renders() -> None:
    """Adds and removes the handlers that are there only during a render.

    That of the stats is only for a script's render, when the window is not drawn. Cycles reports
    with its scene locked, and any handler then waits for the GIL. The image editor holds the GIL
    while it waits for that lock, so F12 would hang for good.
    """
    handlers: Any = bpy.app.handlers
    set_handler(handlers.render_stats, _on_render_stats, bool(_watches))
    for event in _script_events():
        set_handler(event, _after_scripts, bool(_rendering))


def _script_events() -> list[Any]:
    return [getattr(bpy.app.handlers, name) for name in IN_A_RENDER]


def _after_scripts(*_: object) -> None:
    """A script's handler may have linked or removed objects."""
    if setup.jobs and has_foreign_handlers(*_script_events()):
        helpers.synchronise()


def _on_render_stats(text: str, *_: object) -> None:
    if text == "Compositing" and len(_rendering) == 1:
        for watch in _watches.values():
            watch.before_compositing()


def _on_render_post(scene: Any, *_: object) -> None:
    if watch := _watches.get(scene.session_uid):
        watch.after_frame()


def _on_render_write(scene: Any, *_: object) -> None:
    if merger := setup.mergers.get(scene.session_uid):
        merger.merge(scene)


def _on_render_end(scene: Any, *_: object) -> None:
    if not has_role(scene, Role.HELPER, Role.TEMPORARY):
        main_thread.run(partial(_end, scene.session_uid), SETTLE_PATIENCE)


def _on_update(scene: Any, *_: object) -> None:
    """Before the update. After it, later handlers would find removed blocks in the depsgraph."""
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
    for state in (setup.jobs, setup.built, studios, _watches):
        state.clear()
    for uid in [scene.session_uid for scene in bpy.data.scenes]:
        _end(uid)


def stop_job() -> None:
    """Cancels a render in the window. Blender crashes if its engine or nodes are taken away."""
    if _rendering and bpy.app.is_job_running("RENDER"):
        helpers.stop_render(bpy.context.scene)
        main_thread.serve(lambda: not _rendering, PREPARE_PATIENCE)


def _on_disable() -> None:
    """The helpers' last pictures outlive the add-on, and must not show in later renders."""
    _on_new_state()
    for ours in with_role(bpy.data.node_groups, Role.GROUP):
        group.bypass(ours)


def register(undo: ExitStack) -> None:
    handlers = bpy.app.handlers
    main_thread.register(undo)
    add_classes(undo, SplatEngine, IdleEngine)
    undo.callback(mesh_shader.cache_clear)
    undo.callback(_on_disable)
    add_handler(undo, handlers.render_init, _on_render_init)
    add_handler(undo, handlers.render_pre, _on_render_pre)
    add_handler(undo, handlers.frame_change_pre, _on_frame_change)
    add_handler(undo, handlers.frame_change_post, _on_evaluated)
    add_handler(undo, handlers.render_post, _on_render_post)
    add_handler(undo, handlers.render_write, _on_render_write)
    add_handler(undo, handlers.depsgraph_update_pre, _on_update)
    add_handler(undo, handlers.save_pre, _on_save)
    add_handler(undo, handlers.render_complete, _on_render_end)
    add_handler(undo, handlers.render_cancel, _on_render_end)
    for event in (handlers.load_post, handlers.undo_post, handlers.redo_post):
        add_handler(undo, event, _on_new_state)

"""The render engine of the helper scenes."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...errors import SplatError
from ...render.devices import Device
from ...render.devices.blender import blender_device
from ...render.devices.wgpu import wgpu_device
from ..looks.recipe import check_effects
from ..settings import scene_settings
from . import helpers, main_thread, notices
from .owned import Role, has_role
from .passes import SHARE
from .setup import Job, jobs
from .shot import Pass, Shot, Studio

BRAKE_PATIENCE = 5
NOT_FOR_USERS = "Choose EEVEE, Cycles or Workbench: all render splats."

studios: dict[int, Studio] = {}
"""By the helper's `session_uid`, for the length of a render."""


class SplatEngine(bpy.types.RenderEngine):
    bl_idname = helpers.ENGINE
    bl_label = "Splats (internal)"
    bl_use_gpu_context = True

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        for name in filter(None, ["Combined", *scene.original.get(helpers.PASSES, "").split(",")]):
            layout: Any = (1, "X", "VALUE") if name == SHARE else (4, "RGBA", "COLOR")
            self.register_pass(scene, renderlayer, name, *layout)

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        helper = depsgraph.scene.original
        job = jobs.get(helper.session_uid)
        if job is None:
            self.report({"ERROR"}, NOT_FOR_USERS)
            return
        try:
            self._fill(depsgraph, job, helper.session_uid)
        except Exception as error:
            main_thread.run(helpers.pull_brakes, BRAKE_PATIENCE)
            notices.tell(f"The render is cancelled at frame {helper.frame_current}. {error}")
            if not isinstance(error, SplatError):
                raise

    def _fill(self, depsgraph: Any, job: Job, uid: int) -> None:
        if uid not in studios:
            studios[uid] = Studio(device_for(job.scene))
        studios[uid].frame = job.output.frame_current
        shot = Shot(self, depsgraph, job, studios[uid])
        # Ending a tile allocates the whole result, which is then filled without another copy.
        tile = self.begin_result(*shot.tile)
        _store(tile, shot.tile_passes())
        self.end_result(tile)
        _store(self.get_result(), shot.passes())
        check_effects([*studios[uid].gatherer.errors, *studios[uid].view.errors])
        if notice := studios[uid].renderer.notice:
            notices.tell(notice)


class IdleEngine(bpy.types.RenderEngine):
    """For the brake. If the last engine takes a GPU context, a background script is left none."""

    bl_idname = helpers.IDLE_ENGINE
    bl_label = "Splats (internal, idle)"

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        brake = depsgraph.scene.original
        if not has_role(brake, Role.TEMPORARY):
            self.report({"ERROR"}, NOT_FOR_USERS)
        elif helpers.STOP in brake:
            self.report({"ERROR"}, "The render is stopped.")


def device_for(scene: Any) -> Device:
    if scene_settings(scene).render_device == "WGPU":
        return wgpu_device()
    return blender_device()


def _store(result: Any, passes: Iterator[Pass]) -> None:
    for view, name, pixels in passes:
        flat = np.ascontiguousarray(pixels, np.float32).ravel()
        result.layers[0].passes.find_by_name(name, view).rect.foreach_set(flat)

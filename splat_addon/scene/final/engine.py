"""The render engine of the helper scenes."""

from functools import partial
from typing import Any

import bpy
import numpy as np

from ...errors import SplatError
from ...render.devices import Device
from ...render.devices.blender import blender_device
from ...render.devices.wgpu import wgpu_device
from ..settings import scene_settings
from . import helpers, main_thread, notices
from .setup import jobs
from .shot import Shot, Studio

studios: dict[int, Studio] = {}
"""By the helper's `session_uid`, for the length of a render."""


class SplatEngine(bpy.types.RenderEngine):
    bl_idname = helpers.ENGINE
    bl_label = "Splats (internal)"
    bl_use_gpu_context = True

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        for name in filter(None, ["Combined", *scene.original.get(helpers.PASSES, "").split(",")]):
            self.register_pass(scene, renderlayer, name, 4, "RGBA", "COLOR")

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        helper = depsgraph.scene.original
        job = jobs.get(helper.session_uid)
        if job is None:
            self.report({"ERROR"}, "Choose EEVEE, Cycles or Workbench: splats render in all three.")
            return
        try:
            if helper.session_uid not in studios:
                studios[helper.session_uid] = Studio(device_for(job.scene))
            studio = studios[helper.session_uid]
            found = Shot(self, depsgraph, job, studio).passes()
        except SplatError as error:
            notices.tell(f"Frame {helper.frame_current} has no splats. {error}")
            main_thread.run(partial(helpers.blind, helper), patience=0)
            return
        if studio.renderer.notice:
            notices.tell(studio.renderer.notice)
        # A tile would be copied into the whole result. One pixel gets that allocated, to be filled.
        self.end_result(self.begin_result(0, 0, 1, 1))
        result: Any = self.get_result()
        layer = result.layers[0]
        for name, pixels in found.items():
            layer.passes[name].rect.foreach_set(np.ascontiguousarray(pixels, np.float32).ravel())


def device_for(scene: Any) -> Device:
    if scene_settings(scene).render_device == "WGPU":
        return wgpu_device()
    return blender_device()

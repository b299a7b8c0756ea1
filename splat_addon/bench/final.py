"""Times F12 of a scan alone, through the add-on and through Blender's own splats."""

from statistics import median
from time import perf_counter
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import register
from ..cloud import Cloud
from ..render import Camera
from ..render.camera import SENSOR_MM
from ..scene.importing import add_scan


def time_f12(
    cloud: Cloud, camera: Camera, engine: str, view_transform: str = "Standard", runs: int = 3
) -> dict[str, float]:
    """Seconds for `ours` and, from 5.3, for `blender`: the median of the renders after a first.

    It starts from an empty file, with flat lighting and the engine's default samples.
    """
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.engine = engine
    scene.render.resolution_x, scene.render.resolution_y = camera.size
    scene.view_settings.view_transform = view_transform
    scene.display.shading.light = "FLAT"
    scene.camera = add_camera(scene, camera)
    scan: Any = add_scan(bpy.context, cloud, "Scan")
    scan.rotation_euler = (0, 0, 0)
    seconds = {"ours": _time(runs)}
    if bpy.app.version >= (5, 3, 0):
        scan.splats.enabled = False
        seconds["blender"] = _time(runs)
    return seconds


def add_camera(scene: Any, camera: Camera) -> Any:
    """Blender's twin of a camera from `Camera.look_at`."""
    data = bpy.data.cameras.new("Camera")
    data.lens, data.sensor_fit = camera.focal[0] * SENSOR_MM / camera.size[0], "HORIZONTAL"
    data.clip_start = camera.near
    obj = bpy.data.objects.new("Camera", data)
    scene.collection.objects.link(obj)
    turn = Matrix((np.transpose(camera.axes) * (1, -1, -1)).tolist()).to_4x4()
    obj.matrix_world = Matrix.Translation(camera.eye) @ turn
    return obj


def _time(runs: int) -> float:
    seconds = []
    for _ in range(runs + 1):
        start = perf_counter()
        bpy.ops.render.render()
        seconds.append(perf_counter() - start)
    return median(seconds[1:])

"""Sets a benchmark's scan and camera up in Blender."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import register
from ..cloud import Cloud
from ..render import Camera
from ..render.camera import SENSOR_MM
from ..scene.files.importing import add_scan


def set_stage(cloud: Cloud | None, camera: Camera) -> Any:
    """Starts an empty file with flat lighting. Returns the scan, whose axes are the world's."""
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = camera.size
    scene.splats.detail.mode = "OFF"
    scene.display.shading.light = "FLAT"
    scene.camera = add_camera(scene, camera)
    if cloud is None:
        return None
    scan = add_scan(bpy.context, cloud, "Scan")
    scan.rotation_euler = (0, 0, 0)
    return scan


def add_camera(scene: Any, camera: Camera) -> Any:
    """Blender's twin of a camera from `Camera.look_at`."""
    data = bpy.data.cameras.new("Camera")
    data.lens, data.sensor_fit = camera.focal[0] * SENSOR_MM / camera.size[0], "HORIZONTAL"
    data.clip_start = camera.near
    obj = bpy.data.objects.new("Camera", data)
    scene.collection.objects.link(obj)
    obj.matrix_world = world_from_view(camera)
    return obj


def world_from_view(camera: Camera) -> Any:
    """For Blender's camera space, which has y up and z back."""
    turn = Matrix((np.transpose(camera.axes) * (1, -1, -1)).tolist()).to_4x4()
    return Matrix.Translation(camera.eye) @ turn

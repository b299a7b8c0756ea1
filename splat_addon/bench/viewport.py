"""Times the viewport's whole draw handler, on an offscreen framebuffer."""

from math import isqrt
from time import perf_counter
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..cloud import Cloud
from ..render.devices.blender import blender_device
from ..render.shot import Shot
from ..scene.viewport import Display, Painter, Survey, Tools
from ..scene.viewport.mesh_depth import MeshDepth
from .stage import set_stage, world_from_view
from .timing import Method

CUBE_SHARE = 0.25
"""The cube's side, as a share of the camera's distance from it."""


class Region:
    """Stands in for a viewport that looks through the scene's camera, with overlays on."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.device = blender_device()
        self._painter = Painter(Tools(self.device), Survey(self.device))
        self._colors = gpu.types.GPUTexture(size, format="SRGB8_A8")
        self._depths = gpu.types.GPUTexture(size, format="DEPTH_COMPONENT32F")
        self._target: Any = gpu.types.GPUFrameBuffer(
            color_slots=self._colors, depth_slot=self._depths
        )
        self._depsgraph: Any = bpy.context.evaluated_depsgraph_get()
        camera: Any = self._depsgraph.scene and self._depsgraph.scene.camera
        self._projection = camera.calc_matrix_camera(self._depsgraph, x=size[0], y=size[1])
        self._meshes = MeshDepth() if bpy.data.meshes else None
        if self._meshes:
            self._meshes.refresh(1, self._depsgraph, None)
        self.handler_seconds = 0.0

    def redraw(self, view: Matrix) -> None:
        with self._target.bind():
            self._target.clear(depth=1)
            if self._meshes:
                self._meshes.draw(self._target, view, self._projection)
            start = perf_counter()
            self._painter.paint(self._depsgraph, view, self._projection, Display())
            self.handler_seconds += perf_counter() - start

    def time(self, shot: Shot, method: Method) -> tuple[float, float]:
        """Milliseconds for a redraw: in the handler, and until the GPU has done it all."""
        views = [world_from_view(camera).inverted() for camera in method.cameras(shot)]
        total = method.milliseconds(self.redraw, views, self.device.finish)
        self.handler_seconds = 0
        for view in views:
            self.redraw(view)
        self.device.finish()
        return 1000 * self.handler_seconds / len(views), total


def time_viewport(cloud: Cloud, shot: Shot, method: Method) -> dict[str, float]:
    """Milliseconds for the scan alone, for Python in that, and with a cube sunk into the scan."""
    set_stage(cloud, shot.camera())
    python, alone = Region(shot.size).time(shot, method)
    side = CUBE_SHARE * float(np.linalg.norm(np.asarray(shot.eye) - np.asarray(shot.target)))
    bpy.ops.mesh.primitive_cube_add(size=side, location=np.asarray(shot.target).tolist())
    bpy.ops.object.select_all(action="DESELECT")
    return {"alone": alone, "python": python, "with_mesh": Region(shot.size).time(shot, method)[1]}


def time_instances(cloud: Cloud, shot: Shot, count: int, method: Method) -> float:
    """Milliseconds of Python for a redraw of a grid of linked duplicates."""
    scan = set_stage(cloud, shot.camera())
    for number in range(1, count):
        copy = scan.copy()
        copy.location = (*(0.1 * step for step in divmod(number, isqrt(count))), 0)
        scan.users_collection[0].objects.link(copy)
    return Region(shot.size).time(shot, method)[0]


def time_import(path: str, shot: Shot) -> float:
    """Seconds from a file to its first picture, with whatever shaders Blender has not cached."""
    set_stage(None, shot.camera())
    operators: Any = bpy.ops.import_scene
    start = perf_counter()
    operators.splat(filepath=path)
    for scan in bpy.context.selected_objects or ():
        scan.rotation_euler = (0, 0, 0)
    region = Region(shot.size)
    region.redraw(world_from_view(shot.camera()).inverted())
    region.device.finish()
    return perf_counter() - start

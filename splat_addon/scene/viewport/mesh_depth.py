"""Draws the meshes' depth where Blender has none: in panoramas, and in Cycles without overlays."""

from collections.abc import Hashable
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...render import Camera, Limits
from ...render.devices.blender_state import drawing
from ..batches import make_batch, read_rows
from ..changes import changes
from ..mesh_images import draw_meshes
from ..visibility import visible_instances
from .programs import compile_shader


class MeshDepth:
    def __init__(self) -> None:
        info = gpu.types.GPUShaderCreateInfo()
        info.vertex_in(0, "VEC3", "position")
        self._shader = compile_shader(info, "mesh", "mesh", {"clip_from_object": "MAT4"})
        self._state: Hashable = None
        self._batches: dict[Hashable, gpu.types.GPUBatch | None] = {}
        self._placed: list[tuple[gpu.types.GPUBatch, Matrix]] = []

    def refresh(
        self, state: Hashable, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None
    ) -> None:
        if state == self._state:
            return
        batches: dict[Hashable, gpu.types.GPUBatch | None] = {}
        self._placed = []
        for entry, obj, owner in visible_instances(depsgraph, space):
            # Text, curves and metaballs come as mesh instances too.
            if obj.type != "MESH" or not (obj.visible_camera and owner.visible_camera):
                continue
            key = obj.original.session_uid, changes.geometry(obj.original), obj.data.as_pointer()
            if key not in batches:
                batches[key] = self._batches[key] if key in self._batches else self._batch(obj.data)
            if batch := batches[key]:
                self._placed.append((batch, entry.matrix_world.copy()))
        self._state, self._batches = state, batches

    def draw(self, target: gpu.types.GPUFrameBuffer, view: Any, projection: Any) -> None:
        """Replaces the depth of `target`, which is bound, and leaves its colour alone."""
        clip_from_world: Any = Matrix(projection) @ Matrix(view)
        with drawing("ADDITIVE_PREMULT", "LESS_EQUAL", write_depth=True):
            target.clear(depth=1)
            self._shader.bind()
            for batch, matrix in self._placed:
                self._shader.uniform_float("clip_from_object", clip_from_world @ matrix)
                batch.draw(self._shader)

    def limits(self, camera: Camera) -> Limits:
        return Limits(draw_meshes([(*placed, 0) for placed in self._placed], camera, "R32F"))

    def _batch(self, mesh: Any) -> gpu.types.GPUBatch | None:
        if not mesh.loop_triangles:
            return None
        triangles = read_rows(mesh.loop_triangles, "vertices", np.int32, 3)
        return make_batch(triangles, position=read_rows(mesh.vertices, "co", np.float32, 3))

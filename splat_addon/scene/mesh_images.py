"""Draws meshes under the splats' camera, to learn at which depth each pixel's splats end."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import gpu
from mathutils import Matrix

from ..render import Camera
from ..render.devices import Image
from ..render.devices.blender import blender_device
from ..render.devices.blender_state import drawing
from ..render.layers import FAR
from ..render.source import glsl

type Item = tuple[gpu.types.GPUBatch, Any, int]
"""A batch with `position` and `normal`, its matrix, and a number for it."""


def draw_meshes(items: Sequence[Item], camera: Camera, pixel_format: str, scale: int = 1) -> Image:
    """The nearest mesh's depth or FAR; in RGBA32F also how squarely it is seen, and its number.

    The image is on Blender's device, and `scale` times the camera's size.
    """
    (width, height), (fx, fy), (cx, cy) = camera.size, camera.focal, camera.center
    image = blender_device().image((width * scale, height * scale), pixel_format)
    depth = gpu.types.GPUTexture(image.size, format="DEPTH_COMPONENT32F")
    target: Any = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=image.texture)
    turn, shift = Matrix(camera.axes).to_4x4(), Matrix.Translation([-x for x in camera.eye])
    shader: Any = mesh_shader()
    with blender_device().lock, target.bind(), drawing("NONE", "LESS", write_depth=True):
        target.clear(color=(float(FAR), 1, 0, 0), depth=1)
        shader.bind()
        lens = 2 * fx / width, 2 * fy / height, 2 * cx / width - 1, 2 * cy / height - 1
        shader.uniform_float("lens", lens)
        for batch, matrix, number in items:
            shader.uniform_float("range", (camera.near, camera.far, camera.orthographic, number))
            shader.uniform_float("view_from_object", turn @ (shift @ matrix))
            batch.draw(shader)
    return image


@cache
def mesh_shader() -> gpu.types.GPUShader:
    varyings: Any = gpu.types.GPUStageInterfaceInfo("splat_mesh")
    varyings.smooth("VEC3", "view_position")
    varyings.smooth("VEC3", "view_normal")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "view_from_object")
    info.push_constant("VEC4", "lens")
    info.push_constant("VEC4", "range")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_in(1, "VEC3", "normal")
    info.vertex_out(varyings)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(glsl("final/mesh.vert.glsl"))
    info.fragment_source(glsl("final/mesh.frag.glsl"))
    return gpu.shader.create_from_info(info)

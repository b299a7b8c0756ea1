"""Draws meshes under the splats' camera, to learn at which depth each pixel's splats end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from math import ceil
from typing import Any

import gpu
import numpy as np
from mathutils import Matrix

from ..render import Camera, Settings
from ..render.constants import frame_rows
from ..render.devices import Image
from ..render.devices.blender import blender_device
from ..render.devices.blender_state import drawing
from ..render.image_pass import image_pass
from ..render.layers import FAR
from ..render.source import glsl

WIDEST_FACE = 3072
"""In pixels, of the cube for a panorama."""

type Item = tuple[gpu.types.GPUBatch, Any, int]
"""A batch with `position` and `normal`, its matrix, and a number for it."""


def draw_meshes(items: Sequence[Item], camera: Camera, pixel_format: str, scale: int = 1) -> Image:
    """The nearest mesh's depth or FAR; in RGBA32F also how squarely it is seen, and its number.

    The image is on Blender's device, and `scale` times the camera's size.
    """
    if camera.panorama:
        return _through_cube(items, camera, pixel_format, scale)
    (width, height), (fx, fy), (cx, cy) = camera.size, camera.focal, camera.center
    image = blender_device().image((width * scale, height * scale), pixel_format)
    depth = gpu.types.GPUTexture(image.size, format="DEPTH_COMPONENT32F")
    target: Any = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=image.texture)
    (x, y), focus = camera.lens_point, camera.focus
    shear = Matrix([(1, 0, x / focus, -x), (0, 1, y / focus, -y), (0, 0, 1, 0), (0, 0, 0, 1)])
    turn = shear @ Matrix(camera.axes).to_4x4()
    shift = Matrix.Translation([-along for along in camera.eye])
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


def _through_cube(items: Sequence[Item], camera: Camera, pixel_format: str, scale: int) -> Image:
    """No triangle stays one in a panorama, so the meshes are drawn on the six faces of a cube."""
    device, (width, height) = blender_device(), camera.size
    half = min(ceil(max(camera.focal)), WIDEST_FACE // 2)
    lens = (2 * half + 2,) * 2, (half, half), (half + 1, half + 1), camera.near, camera.far
    focal, center = (tuple(scale * x for x in pair) for pair in (camera.focal, camera.center))
    scaled = replace(camera, focal=focal, center=center, partner=None)  # type: ignore[arg-type]
    constants = device.constants()
    constants.update(frame_rows(scaled, Settings(), None))
    earlier, result = (device.image((width * scale, height * scale), pixel_format) for _ in "ab")
    for number, (axis, way) in enumerate(product(range(3), (1, -1))):
        rows = np.roll(camera.axes, -axis - 1, axis=0) * [[way], [1], [way]]
        axes: Any = tuple(map(tuple, rows.tolist()))
        face = draw_meshes(items, Camera(axes, camera.eye, *lens), pixel_format)
        bindings: Any = {
            "face": face,
            "earlier": earlier,
            "result": result,
            "frame_rows": constants,
        }
        image_pass(device, "final/panorama", result.size, u_face=(number, face.size[0]), **bindings)
        earlier, result = result, earlier
    return earlier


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

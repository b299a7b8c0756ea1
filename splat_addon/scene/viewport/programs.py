"""The viewport's own shaders, and the state that they draw with."""

from collections.abc import Mapping
from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader

from ...errors import DeviceError
from ...render.source import glsl
from .display import GAMMA


class ScreenPass:
    """A fragment shader over the whole of the bound framebuffer."""

    def __init__(
        self, name: str, images: tuple[str, ...], constants: Mapping[str, str], depth: bool = False
    ) -> None:
        info = gpu.types.GPUShaderCreateInfo()
        info.vertex_in(0, "VEC2", "position")
        for slot, image in enumerate(images):
            info.sampler(slot, "FLOAT_2D", image)
        if depth:
            info.depth_write("ANY")
        self._shader = compile_shader(info, "screen", name, constants)
        self._integers = {name for name, kind in constants.items() if kind.startswith("I")}
        corners = [(-1, -1), (3, -1), (-1, 3)]
        self._batch = batch_for_shader(self._shader, "TRIS", {"position": corners})

    def draw(self, images: Mapping[str, gpu.types.GPUTexture], **constants: Any) -> None:
        shader = self._shader
        shader.bind()
        for name, texture in images.items():
            shader.uniform_sampler(name, texture)
        for name, value in constants.items():
            (shader.uniform_int if name in self._integers else shader.uniform_float)(name, value)
        self._batch.draw(shader)


def compile_shader(
    info: Any, vertex: str, fragment: str, constants: Mapping[str, str]
) -> gpu.types.GPUShader:
    for name, kind in constants.items():
        info.push_constant(kind, name)
    info.define("GAMMA", str(GAMMA))
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(glsl(f"viewport/{vertex}.vert.glsl"))
    info.fragment_source(glsl(f"viewport/{fragment}.frag.glsl"))
    try:
        return gpu.shader.create_from_info(info)
    except Exception as error:  # Blender raises nothing narrower.
        raise DeviceError(f"The GPU driver refuses the viewport's {fragment} shader.") from error

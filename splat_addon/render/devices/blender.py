"""The device that runs on Blender's `gpu` module."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import gpu
import numpy as np

from ...cloud import Floats
from ...errors import DeviceError
from ..source import Stage
from .base import GROUP_SIZE, QUADS_PER_INSTANCE, Binding, Device, quad_indices
from .blender_memory import ROW, BlenderBuffer, BlenderConstants, BlenderImage, area_in_squares
from .blender_program import Program
from .blender_state import drawing, release_shader


class BlenderDevice(Device):
    def __init__(self) -> None:
        super().__init__()
        backend = gpu.platform.backend_type_get().title().replace("Opengl", "OpenGL")
        self.name = f"{gpu.platform.renderer_get()} ({backend})"
        self.is_software = gpu.platform.device_type_get() == "SOFTWARE"
        self.prefers_tiles = not self.is_software
        self.largest_image = gpu.capabilities.max_texture_size_get()
        layout: Any = gpu.types.GPUVertFormat()
        layout.attr_add(id="number", comp_type="I32", len=1, fetch_mode="INT")
        numbers: Any = np.arange(4 * QUADS_PER_INSTANCE, dtype=np.int32)
        self._vertices = gpu.types.GPUVertBuf(layout, len(numbers))
        self._vertices.attr_fill("number", numbers)
        indices: Any = quad_indices()
        self._one_quad = gpu.types.GPUIndexBuf(type="TRIS", seq=indices[:2])
        self._all_quads = gpu.types.GPUIndexBuf(type="TRIS", seq=indices)

    def dispatch(self, shader: Stage, groups: tuple[int, int], **bindings: Binding) -> None:
        self._compute(self._program(shader, None, "compute"), groups, bindings)

    def draw_quads(self, vertex: Stage, fragment: Stage, count: int, **bindings: Binding) -> None:
        program = self._program(vertex, fragment, "quads")
        with self._drawing(program, bindings, "ALPHA_PREMULT") as framebuffer:
            framebuffer.clear(color=(0.0, 0.0, 0.0, 0.0))
            if count:
                instances = -(-count // QUADS_PER_INSTANCE)
                self._batch(self._all_quads).draw_instanced(
                    program.shader, instance_count=instances
                )

    def constants(self) -> BlenderConstants:
        return BlenderConstants()

    def longest_buffer(self, kind: str) -> int:
        return ROW * ROW

    def _buffer(self, kind: str, length: int, data: Floats | None) -> BlenderBuffer:
        return BlenderBuffer(kind, length, data)

    def _image(self, size: tuple[int, int], pixel_format: str, data: Floats | None) -> BlenderImage:
        return BlenderImage(size, pixel_format, data)

    def _map_mode(self, portable: bool) -> str:
        return "fragment map" if portable else "compute map"

    def _map(
        self, shader: Stage, first: int, end: int, portable: bool, bindings: dict[str, Binding]
    ) -> None:
        program = self._program(shader, None, self._map_mode(portable))
        if not portable:
            self._compute(program, (-(-(end - first) // GROUP_SIZE), 1), bindings)
            return
        with self._drawing(program, bindings, "NONE") as framebuffer:
            framebuffer.viewport_set(*area_in_squares(first, end))
            self._batch(self._one_quad).draw(program.shader)

    def _compile(self, first: Stage, second: Stage | None, mode: str) -> Program:
        return Program(first, second, mode)

    def _compute(
        self, program: Program, groups: tuple[int, int], bindings: dict[str, Binding]
    ) -> None:
        program.bind(bindings)
        gpu.compute.dispatch(program.shader, *groups, 1)
        release_shader()

    def _batch(self, indices: gpu.types.GPUIndexBuf) -> Any:
        # Batches and framebuffers belong to one GPU context, and renders have their own: keep none.
        return gpu.types.GPUBatch(type="TRIS", buf=self._vertices, elem=indices)

    @contextmanager
    def _drawing(self, program: Program, bindings: dict[str, Any], blend: Any) -> Iterator[Any]:
        """Binds the program and its targets."""
        targets = [bindings[name].texture for name in program.targets]
        framebuffer: Any = gpu.types.GPUFrameBuffer(color_slots=targets)
        with framebuffer.bind(), drawing(blend, "NONE"):
            program.bind(bindings)
            yield framebuffer


@cache
def blender_device() -> BlenderDevice:
    """The process's one device. Without a window, this starts Blender's GPU context."""
    try:
        gpu.init()
    except SystemError as error:
        raise DeviceError(
            "Blender finds no GPU driver. On a machine with no GPU, install Mesa."
        ) from error
    # Left to the interpreter's last collection, it may outlive the GPU context, which crashes.
    atexit.register(release_blender_device)
    return BlenderDevice()


def release_blender_device() -> None:
    """Frees the shaders, once nothing else holds the device."""
    atexit.unregister(release_blender_device)
    blender_device.cache_clear()

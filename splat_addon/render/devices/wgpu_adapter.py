"""The device that runs on wgpu."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from ...cloud import Floats
from ...errors import DeviceError
from ..source import Stage
from .base import CHANNELS, GROUP_SIZE, QUADS_PER_INSTANCE, Binding, Device, quad_indices
from .wgpu_memory import WgpuBuffer, WgpuConstants, WgpuImage
from .wgpu_program import Program

FEATURES = {"float32-blendable"}
"""Asked for where the adapter has them. Only the passes are blended in float32."""


class WgpuDevice(Device):
    def __init__(self) -> None:
        super().__init__()
        # Merely probing OpenGL aborts the process while Blender's own context is current.
        with suppress(RuntimeError):  # wgpu has started already
            set_instance_extras(backends=["Primary"])
        try:
            adapter: Any = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
            self._gpu = adapter.request_device_sync(required_features=FEATURES & adapter.features)
        except (RuntimeError, wgpu.GPUError) as error:
            raise DeviceError(
                "wgpu finds no GPU driver. On a machine with no GPU, install Mesa."
            ) from error
        self.name = f"{adapter.info['device']} (wgpu, {adapter.info['backend_type']})"
        self.is_software = adapter.info["adapter_type"] == "CPU"
        self.prefers_tiles = not self.is_software
        limits = self._gpu.limits
        self.largest_image = limits["max-texture-dimension-2d"]
        self._most_bytes: int = min(
            limits["max-storage-buffer-binding-size"], limits["max-buffer-size"]
        )
        self._indices = self._gpu.create_buffer_with_data(data=quad_indices(), usage="INDEX")

    def dispatch(self, shader: Stage, groups: tuple[int, int], **bindings: Binding) -> None:
        self._compute(self._program(shader, None, "compute"), groups, bindings)

    def draw_quads(self, vertex: Stage, fragment: Stage, count: int, **bindings: Any) -> None:
        program = self._program(vertex, fragment, "quads")
        targets = [
            {"view": bindings[name].resource, "load_op": "clear", "store_op": "store"}
            for name in program.interface.targets
        ]
        with self._pass(program, bindings, "render", color_attachments=targets) as commands:
            commands.set_index_buffer(self._indices, "uint32")
            commands.draw_indexed(6 * QUADS_PER_INSTANCE, -(-count // QUADS_PER_INSTANCE))

    def constants(self) -> WgpuConstants:
        return WgpuConstants(self._gpu)

    def longest_buffer(self, kind: str) -> int:
        return self._most_bytes // (4 * CHANNELS[kind])

    def _buffer(self, kind: str, length: int, data: Floats | None) -> WgpuBuffer:
        with _allocating():
            return WgpuBuffer(self._gpu, kind, length, data)

    def _image(self, size: tuple[int, int], pixel_format: str, data: Floats | None) -> WgpuImage:
        with _allocating():
            return WgpuImage(self._gpu, size, pixel_format, data)

    def _compile(self, first: Stage, second: Stage | None, mode: str) -> Program:
        return Program(self._gpu, first, second, mode)

    def _map_mode(self, portable: bool) -> str:
        return "map"

    def _map(
        self, shader: Stage, first: int, end: int, portable: bool, bindings: dict[str, Binding]
    ) -> None:
        groups = (-(-(end - first) // GROUP_SIZE), 1)
        self._compute(self._program(shader, None, "map"), groups, bindings)

    def _compute(
        self, program: Program, groups: tuple[int, int], bindings: dict[str, Binding]
    ) -> None:
        with self._pass(program, bindings, "compute") as commands:
            commands.dispatch_workgroups(*groups)

    @contextmanager
    def _pass(
        self, program: Program, bindings: dict[str, Binding], kind: str, **options: Any
    ) -> Iterator[Any]:
        """Submits each pass by itself, so that the next one may reuse its uniform buffer."""
        encoder = self._gpu.create_command_encoder()
        commands = getattr(encoder, f"begin_{kind}_pass")(**options)
        commands.set_pipeline(program.pipeline)
        commands.set_bind_group(0, program.bind_group(bindings))
        yield commands
        commands.end()
        self._gpu.queue.submit([encoder.finish()])


@contextmanager
def _allocating() -> Iterator[None]:
    """wgpu reports a lack of memory as a validation error. Sizes have been checked before."""
    try:
        yield
    except wgpu.GPUError as error:
        raise MemoryError from error

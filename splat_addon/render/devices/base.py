"""What the passes ask of a GPU."""

import threading
import weakref
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from ...errors import CapacityError
from ..source import MOST_PROGRAMS, Stage

GROUP_SIZE = 256
"""Threads in every workgroup."""
MOST_GROUPS = 65535
"""Along one axis of a dispatch: the least that OpenGL, Vulkan and WebGPU promise."""
BLOCK = 2048
"""Splats that one workgroup sorts; see shaders/blocks.lib.glsl."""
QUADS_PER_INSTANCE = 1024
"""GPUs run an instance's vertices together, so instances of four would leave them mostly idle."""
CONSTANT_ROWS = 32
UPLOAD_GRAIN = 16384
"""An upload whose length is a multiple of this needs no padded copy."""

CHANNELS = {"uint": 1, "uvec2": 2, "uvec4": 4, "float": 1, "vec4": 4}
IMAGE_BYTES = {"R32F": 4, "RGBA16F": 8, "RGBA32F": 16}

MAP_IN_COMPUTE = f"""
void main() {{
  uint index = gl_WorkGroupID.x * {GROUP_SIZE}u + gl_LocalInvocationIndex + uint(u_span.x);
  if (index < uint(u_span.y)) {{ element(index); }}
}}
"""
QUAD_CORNER = f"""
vec2 quad_corner(uint instance, uint number) {{
  vec2 side = vec2(float(number & 1u), float((number >> 1u) & 1u)) * 2.0 - 1.0;
  return corner(instance * {QUADS_PER_INSTANCE}u + (number >> 2u), side);
}}
"""


def quad_indices() -> NDArray[np.int32]:
    """Two triangles for each quad of an instance."""
    quads = 4 * np.arange(QUADS_PER_INSTANCE)[:, None]
    return np.add(quads, [0, 1, 2, 2, 1, 3], dtype=np.int32).reshape(-1, 3)


class Buffer(ABC):
    """An array on the GPU, freed with its last reference."""

    def __init__(self, kind: str, length: int) -> None:
        self.kind, self.length = kind, length
        self.nbytes = 4 * CHANNELS[kind] * length

    @abstractmethod
    def read(self, count: int) -> NDArray[np.uint32]:
        """The first elements of a `uint` buffer: OpenGL reads no wider one. Waits for the GPU."""

    @abstractmethod
    def fill(self, value: int) -> None:
        """Sets every element of a `uint` buffer."""


class Image(ABC):
    """A picture on the GPU, top row first, freed with its last reference."""

    texture: Any
    """The device's own object."""

    def __init__(self, size: tuple[int, int], pixel_format: str) -> None:
        self.size, self.format = size, pixel_format
        self.nbytes = size[0] * size[1] * IMAGE_BYTES[pixel_format]

    @abstractmethod
    def read(self) -> Floats:
        """As (height, width, channels). Waits for the GPU."""


class Constants(ABC):
    """CONSTANT_ROWS vec4s that change from frame to frame."""

    @abstractmethod
    def update(self, rows: Floats) -> None: ...


type Binding = Buffer | Image | Constants | int | tuple[int, ...]


class Device(ABC):
    """Runs the shaders. Bindings are named as in a shader's pragmas; others are ignored."""

    name: str
    is_software: bool
    prefers_tiles: bool
    """The rasteriser to start with, until the two have been timed."""
    largest_image: int

    def __init__(self) -> None:
        self.uploads = 0
        """Sets of splat data uploaded."""
        self.compiles = 0
        self.lock = threading.RLock()
        """Hold it to run shaders: a render thread and the viewport share their bindings."""
        self._programs = OrderedDict[tuple[Stage, Stage | None, str], Any]()
        self._memory: weakref.WeakSet[Buffer | Image] = weakref.WeakSet()

    @property
    def nbytes(self) -> int:
        """Of all buffers and images that are alive."""
        with self.lock:
            return sum(each.nbytes for each in self._memory)

    @property
    def most_splats(self) -> int:
        return min(BLOCK * MOST_GROUPS, self.longest_buffer("uvec4"))

    def check_count(self, splats: int, eyes: int = 1) -> None:
        most = min(self.most_splats, self.longest_buffer("uvec4") // eyes)
        if splats > most:
            raise CapacityError(
                f"There are {splats:,} splats, and {self.name} draws {most:,} at most."
            )

    def buffer(self, kind: str, length: int, data: Floats | None = None) -> Buffer:
        """Only `float` and `vec4` buffers take data: Blender uploads nothing else."""
        if length > (most := self.longest_buffer(kind)):
            raise CapacityError(
                f"An array has {length:,} elements, and {self.name} takes {most:,} at most."
            )
        nbytes = 4 * CHANNELS[kind] * length
        return self._allocate(nbytes, lambda: self._buffer(kind, max(length, 1), data))

    def image(self, size: tuple[int, int], pixel_format: str, data: Floats | None = None) -> Image:
        if max(size) > self.largest_image:
            raise CapacityError(
                f"The picture is {max(size):,} pixels across, "
                f"and {self.name} draws {self.largest_image:,} at most."
            )
        nbytes = size[0] * size[1] * IMAGE_BYTES[pixel_format]
        return self._allocate(nbytes, lambda: self._image(size, pixel_format, data))

    def _allocate[T: Buffer | Image](self, nbytes: int, create: Callable[[], T]) -> T:
        with self.lock:
            try:
                memory = create()
            except MemoryError as error:
                raise CapacityError(
                    f"{self.name} is out of memory: the splats hold {self.nbytes / 1e6:,.0f} MB "
                    f"and need {nbytes / 1e6:,.0f} MB more."
                ) from error
            self._memory.add(memory)
        return memory

    def map(
        self, shader: Stage, first: int, count: int, *, portable: bool, **bindings: Binding
    ) -> None:
        """Calls the shader's `element(index)` for each index; it may store at that index only.

        With `portable`, a device whose compute shaders can fail uses none.
        """
        end, step = first + count, MOST_GROUPS * GROUP_SIZE
        for start in range(first, end, step):
            bindings["u_span"] = span = (start, min(start + step, end))
            self._map(shader, *span, portable, bindings)

    def prepare_map(self, shader: Stage, portable: bool) -> None:
        """Compiles what `map` would."""
        self._program(shader, None, self._map_mode(portable))

    def finish(self) -> None:
        """Waits until the GPU has done all that it was given."""
        self._fence.fill(0)
        self._fence.read(1)

    @cached_property
    def _fence(self) -> Buffer:
        return self._buffer("uint", 1, None)

    def _program(self, first: Stage, second: Stage | None, mode: str) -> Any:
        key = (first, second, mode)
        if key not in self._programs:
            self.compiles += 1
            self._programs[key] = self._compile(*key)
            if len(self._programs) > MOST_PROGRAMS:
                self._programs.popitem(last=False)
        self._programs.move_to_end(key)
        return self._programs[key]

    @abstractmethod
    def dispatch(self, shader: Stage, groups: tuple[int, int], **bindings: Binding) -> None:
        """Runs a compute shader. What it writes is visible to whatever runs next."""

    @abstractmethod
    def draw_quads(self, vertex: Stage, fragment: Stage, count: int, **bindings: Binding) -> None:
        """Clears the fragment stage's images, and blends at least `count` quads over them.

        The vertex stage has `corner(quad, side)` in place of `main`. Colours are premultiplied.
        """

    @abstractmethod
    def constants(self) -> Constants: ...

    @abstractmethod
    def longest_buffer(self, kind: str) -> int: ...

    @abstractmethod
    def _compile(self, first: Stage, second: Stage | None, mode: str) -> Any:
        """Raises ShaderError if the driver refuses."""

    @abstractmethod
    def _buffer(self, kind: str, length: int, data: Floats | None) -> Buffer:
        """Raises MemoryError where there is no room."""

    @abstractmethod
    def _image(self, size: tuple[int, int], pixel_format: str, data: Floats | None) -> Image:
        """Raises MemoryError where there is no room."""

    @abstractmethod
    def _map_mode(self, portable: bool) -> str:
        """As `_compile` takes it."""

    @abstractmethod
    def _map(
        self, shader: Stage, first: int, end: int, portable: bool, bindings: dict[str, Binding]
    ) -> None: ...

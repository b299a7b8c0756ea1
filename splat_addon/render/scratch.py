"""GPU memory that a frame fills and the next may overwrite."""

from functools import cached_property

import numpy as np

from .devices import Buffer, Constants, Device, Image


class Scratch:
    """Buffers by name, which grow as needed."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.reserved = 0
        """Buffers are made for at least this many splats."""
        self._buffers: dict[str, Buffer] = {}
        self._numbers: dict[str, int] = {}
        self._values: list[float] | None = None

    @property
    def nbytes(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers.values())

    @cached_property
    def constants(self) -> Constants:
        return self.device.constants()

    @cached_property
    def blank(self) -> Image:
        """To bind where a shader needs an image and will not read it."""
        return self.device.image((1, 1), "R32F")

    def room_for(self, splats: int) -> int:
        return max(splats, self.reserved)

    def values(self, numbers: list[float]) -> Buffer:
        """A `vec4` buffer of these, uploaded only if they are not the last ones."""
        if numbers != self._values:
            rows = np.array(numbers, np.float32)
            self._buffers["values"] = self.device.buffer("vec4", len(rows) // 4, rows)
            self._values = numbers
        return self._buffers["values"]

    def buffer(self, name: str, kind: str, length: int) -> Buffer:
        """At least this long, with whatever was in it."""
        if self.length(name) < max(length, 1):
            self._buffers.pop(name, None)  # first, so that the two never take memory together
            self._buffers[name] = self.device.buffer(kind, length)
        return self._buffers[name]

    def length(self, name: str) -> int:
        return self._buffers[name].length if name in self._buffers else 0

    def number(self, name: str, value: int) -> Buffer:
        """A buffer that holds just this value, for shaders to read."""
        buffer = self.buffer(name, "uint", 1)
        if self._numbers.get(name) != value:
            buffer.fill(value)
            self._numbers[name] = value
        return buffer

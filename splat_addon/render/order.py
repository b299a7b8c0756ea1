"""A list of splats on the GPU, sorted or about to be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .devices import Buffer, Device
from .source import stage


@dataclass(frozen=True)
class Order:
    pairs: Buffer
    """A slot of the projection and its key, for each splat. Sorted, they run back to front."""
    length: Buffer
    """How many pairs there are, which after a GPU sort only the GPU knows."""
    most: int
    """The length is no more than this."""

    def read_length(self) -> int:
        return int(self.length.read(1)[0])

    def read_slots(self, device: Device) -> NDArray[np.uint32]:
        return self._read_column(device, 0, self.read_length())

    def read_keys(self, device: Device) -> NDArray[np.uint32]:
        """Of an unsorted list, whose length is `most`."""
        return self._read_column(device, 1, self.most)

    def _read_column(self, device: Device, number: int, count: int) -> NDArray[np.uint32]:
        column = device.buffer("uint", count)
        shader = stage("column.map.glsl")
        device.map(
            shader, 0, count, portable=True, pairs=self.pairs, column=column, u_column=number
        )
        return column.read(count)

"""Index lists, written on the GPU from a few ranges."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from ..data import SplatData
from ..devices import Buffer, Device
from ..drawables import Subset
from ..indices import upload_indices
from ..source import stage

LEAST_ROOM = 1 << 16
"""Short lists all get this much, so that any of their buffers suits any other."""


class Ranges(NamedTuple):
    """Of the splats of `data`, or of the places in a `table` of them. There is at least one."""

    data: SplatData
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    table: Buffer | None = None


class Lister:
    """Reuses the buffers of the subsets that are gone: allocating costs more than filling."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._lent: list[tuple[ref[Subset], Buffer]] = []

    def subsets(self, lists: Sequence[Ranges]) -> list[Subset]:
        """One for each. All ranges are uploaded together."""
        spare = sorted((x for user, x in self._lent if not user()), key=lambda x: x.length)
        self._lent = [(user, buffer) for user, buffer in self._lent if user()]
        if not lists:
            return []
        rows = [np.column_stack([x.counts.cumsum() - x.counts, x.starts]) for x in lists]
        device, made, first = self._device, [], 0
        with device.lock:
            ranges = upload_indices(device, np.concatenate(rows).ravel())
            for data, starts, counts, table in lists:
                count = int(counts.sum())
                indices = self._buffer(count, spare)
                device.map(
                    stage("detail/ranges.map.glsl"),
                    0,
                    count,
                    portable=True,
                    ranges=ranges,
                    table=table or ranges,
                    indices=indices,
                    u_ranges=(first, first + len(starts)),
                    u_looked_up=int(table is not None),
                )
                made.append(Subset(device, data, indices, count=count))
                self._lent.append((ref(made[-1]), indices))
                first += len(starts)
        return made

    def _buffer(self, count: int, spare: list[Buffer]) -> Buffer:
        room = max(count + count // 4, LEAST_ROOM)
        for place, buffer in enumerate(spare):
            if count <= buffer.length <= 2 * room:
                return spare.pop(place)
        return self._device.buffer("uint", room)

"""Index lists, written on the GPU from a few ranges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data import SplatData
from ..devices import Buffer, Device
from ..indices import as_floats, unpack_indices
from ..source import stage
from ..sources import Subset


class Ranges(NamedTuple):
    """Of the splats of `data`, or of the places in a `table` of them. There is at least one."""

    data: SplatData
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    table: Buffer | None = None


def upload(device: Device, numbers: NDArray[np.integer]) -> Buffer:
    with device.lock:
        return unpack_indices(device, as_floats(numbers), len(numbers), "uint")


def subsets(device: Device, lists: Sequence[Ranges]) -> list[Subset]:
    """One for each. All ranges are uploaded together."""
    if not lists:
        return []
    rows = [np.column_stack([x.counts.cumsum() - x.counts, x.starts]) for x in lists]
    made, first = [], 0
    with device.lock:
        ranges = upload(device, np.concatenate(rows).ravel())
        for data, starts, counts, table in lists:
            count = int(counts.sum())
            indices = device.buffer("uint", count)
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
            first += len(starts)
    return made

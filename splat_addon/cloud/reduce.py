"""Reduces a scan to a count of splats by merging."""

from itertools import accumulate
from math import ceil

import numpy as np

from .cloud import Array, Cloud, Floats, Mask
from .merge import at_most_opaque
from .pairing import Links, lined_up, links
from .progress import part, shares
from .rows import room_for, spaced, take, window
from .surface import bulk
from .threads import in_parallel, long_slab, recycle_temporaries, slabs

RUN = 1 << 14
MOST_REMOVED = 1 / 3
"""In one round. What is merged in small steps is chosen better."""
DILATION = 0.12
"""See `Links.follow`. A reduced scan is also seen from nearby."""


def reduced(cloud: Cloud, count: int) -> Cloud:
    """Exactly `count` splats, with opacities of at most 1; fewer only if fewer show at all.

    Merged splats have the extras of their heaviest member.
    """
    if count < 1:
        raise ValueError("count must be at least 1")
    if len(cloud) <= count:
        return cloud
    recycle_temporaries()
    with part(0, 0.2):
        cloud = take(cloud, lined_up(cloud))
    counts = [len(cloud)]
    while counts[-1] > count:
        counts.append(max(counts[-1] - ceil(counts[-1] * MOST_REMOVED), count))
    with part(0.2, 1):
        for left, span in zip(counts[1:], shares(counts[1:]), strict=True):
            with part(*span):
                cloud = _round(cloud, len(cloud) - left)
    return at_most_opaque(cloud)


def _round(cloud: Cloud, removed: int) -> Cloud:
    batches, widths = _batches(len(cloud))
    middle, radius = bulk(spaced(cloud.positions), 0.5)
    harms = np.empty(len(cloud), np.float32)

    def link(index: int) -> Links:
        batch = window(cloud, batches[index])
        found = links(batch, widths[index])
        harms[batches[index]] = found.grains / _viewing_distances(batch.positions, middle, radius)
        return found

    with part(0, 0.4):
        found = in_parallel(link, range(len(batches)))
    lowest = _lowest(harms, removed)
    ends = [0, *accumulate(np.count_nonzero(~lowest[rows]) for rows in batches)]
    result = room_for(cloud, len(cloud) - removed)

    def follow(index: int) -> None:
        target, rows = window(result, slice(*ends[index : index + 2])), batches[index]
        found[index].follow(target, window(cloud, rows), np.flatnonzero(lowest[rows]), DILATION)

    with part(0.4, 1):
        in_parallel(follow, range(len(batches)))
    return result


def _batches(count: int) -> tuple[list[slice], list[int]]:
    """Of whole runs, and the runs' width in each. The last run takes what is left over."""
    runs = ceil(count / RUN)
    width = count // runs
    last = (runs - 1) * width
    batches = slabs(last, width * ceil(long_slab(count) / width))
    return [*batches, slice(last, count)], [*[width] * len(batches), count - last]


def _viewing_distances(positions: Floats, middle: Array, radius: float) -> Floats:
    """A scan is looked at from about its bulk, so its background can take coarser splats."""
    offsets = positions - middle.astype(np.float32)
    distances: Floats = np.sqrt(np.einsum("ni,ni->n", offsets, offsets) + (2 * radius) ** 2)
    return distances


def _lowest(values: Floats, count: int) -> Mask:
    """Exactly that many. `argpartition` slows down once the values outgrow the cache."""
    limit = np.partition(values, count - 1)[count - 1]
    lowest: Mask = values < limit
    lowest[np.flatnonzero(values == limit)[: count - np.count_nonzero(lowest)]] = True
    return lowest

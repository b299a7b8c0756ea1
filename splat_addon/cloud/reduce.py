"""Reduces a scan to a count of splats by merging."""

from itertools import pairwise
from math import ceil

import numpy as np

from .cloud import Cloud, Floats, Indices
from .merge import at_most_opaque
from .pairing import Links, lined_up, links
from .progress import part, shares
from .rows import joined, take, window
from .surface import bulk
from .threads import in_parallel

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
    edges = np.linspace(0, len(cloud), ceil(len(cloud) / RUN) + 1, dtype=int).tolist()
    runs = [window(cloud, slice(*pair)) for pair in pairwise(edges)]
    with part(0, 0.4):
        found = in_parallel(lambda run: links(run, len(run)), runs)
    harms = np.concatenate([each.grains for each in found]) / _viewing_distances(cloud.positions)
    chosen = np.zeros(len(cloud), bool)
    chosen[harms.argpartition(removed - 1)[:removed]] = True
    masks = np.split(chosen, edges[1:-1])

    def follow(job: tuple[Cloud, Links, Indices]) -> Cloud:
        run, run_links, indices = job
        return run_links.follow(run, indices, DILATION)

    with part(0.4, 0.9):
        parts = in_parallel(follow, zip(runs, found, map(np.flatnonzero, masks), strict=True))
    return joined(parts)


def _viewing_distances(positions: Floats) -> Floats:
    """A scan is looked at from about its bulk, so its background can take coarser splats."""
    middle, radius = bulk(positions, 0.5)
    offsets = positions - middle.astype(np.float32)
    distances: Floats = np.sqrt(np.einsum("ni,ni->n", offsets, offsets) + (2 * radius) ** 2)
    return distances

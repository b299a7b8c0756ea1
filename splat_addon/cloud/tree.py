"""A scan's tree of merged splats, for level of detail.

The scan is cut into chunks, each a compact patch. Level 0 of a chunk is its own splats. Each
further level has half as many as the one before, merged from those, down to a single root. One
level of each chunk therefore shows every splat exactly once, itself or through an ancestor.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import NDArray

from .cloud import Cloud, Floats, Indices
from .pairing import lined_up, links
from .progress import part, shares
from .rows import blank, copy_into, picked, window
from .threads import in_parallel, long_slab, recycle_temporaries, slabs

LEVELS = 13
CHUNK = 1 << LEVELS - 1
DILATION = 0.24
"""See `Links.follow`. A level is drawn from where its splats are about a pixel apart."""


@dataclass(frozen=True)
class Chunks:
    """All that choosing a cut needs. Lengths are in the scan's own space."""

    counts: NDArray[np.int64]
    """(levels, chunks)."""
    starts: NDArray[np.int64]
    """(levels, chunks): in the tree's `leaves` for level 0, and in its `nodes` for the others."""
    grains: Floats
    """(levels, chunks): about the size of the detail that a level has lost. It never falls."""
    centers: Floats
    """(chunks, 3)."""
    spreads: Floats
    """(chunks,): how far the splats usually lie from the centre."""
    reaches: Floats
    """(chunks,): how far from it they show at most."""


@dataclass(frozen=True)
class Tree:
    leaves: Indices
    """The scan's splats, chunk after chunk, without those that cannot show."""
    nodes: Cloud
    """Level after level. Opacities may exceed 1."""
    chunks: Chunks


def build_tree(cloud: Cloud) -> Tree:
    recycle_temporaries()
    with part(0, 0.2):
        leaves = lined_up(cloud)
    sizes = np.array([rows.stop - rows.start for rows in slabs(len(leaves), CHUNK)], np.int64)
    counts = -(-sizes // 2 ** np.arange(LEVELS)[:, None])
    starts = np.cumsum(counts).reshape(counts.shape) - counts
    starts[1:] -= len(leaves)
    shapes = counts.shape, (len(sizes), 3), sizes.shape, sizes.shape
    chunks = Chunks(counts, starts, *(np.zeros(shape, np.float32) for shape in shapes))
    nodes = replace(blank(int(counts[1:].sum()), cloud.sh_degree), antialiased=cloud.antialiased)
    tree = Tree(leaves, nodes, chunks)
    with part(0.2, 1):
        for level, span in enumerate(shares(counts[:-1].sum(axis=1).tolist()), 1):
            with part(*span):
                in_parallel(partial(_fill, tree, cloud, level), _batches(counts[level - 1]))
    np.maximum.accumulate(chunks.grains, out=chunks.grains)
    return tree


def _batches(counts: NDArray[np.int64]) -> list[slice]:
    """Chunks with equal counts. Only the last can differ."""
    if not len(counts):
        return []
    whole = int(np.count_nonzero(counts == counts[0]))
    batches = slabs(whole, ceil(long_slab(int(counts.sum())) / counts[0]))
    return batches if whole == len(counts) else [*batches, slice(whole, whole + 1)]


def _fill(tree: Tree, scan: Cloud, level: int, batch: slice) -> None:
    """One level of some chunks, from the level before."""
    chunks = tree.chunks
    below, width = _rows(chunks, level - 1, batch), int(chunks.counts[level - 1, batch.start])
    if level == 1:
        cloud = picked(replace(scan, extras={}), tree.leaves[below])
        _measure(chunks, batch, cloud, width)
    else:
        cloud = window(tree.nodes, below)
    target = window(tree.nodes, _rows(chunks, level, batch))
    if removed := width // 2:
        found = links(cloud, width)
        order = found.grains.reshape(-1, width).argpartition(removed - 1)
        chosen = order[:, :removed] + np.arange(0, len(cloud), width)[:, None]
        chunks.grains[level, batch] = found.grains[chosen[:, -1]]
        found.follow(target, cloud, chosen.ravel(), DILATION)
    else:
        copy_into(target, cloud)


def _rows(chunks: Chunks, level: int, batch: slice) -> slice:
    start = int(chunks.starts[level, batch.start])
    return slice(start, start + int(chunks.counts[level, batch].sum()))


def _measure(chunks: Chunks, batch: slice, cloud: Cloud, width: int) -> None:
    points = np.ascontiguousarray(cloud.positions.T).reshape(3, -1, width)
    centers = points.mean(axis=2, keepdims=True)
    distances = np.sqrt(np.square(points - centers).sum(axis=0))
    sizes = np.sqrt(np.einsum("ni,ni->n", cloud.scales, cloud.scales)).reshape(-1, width)
    chunks.centers[batch] = centers[..., 0].T
    chunks.spreads[batch] = distances.mean(axis=1)
    chunks.reaches[batch] = (distances + 2 * sizes).max(axis=1)

"""The steps by which a tree's cut gets coarser."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from ...cloud.tree import LEVELS, Chunks

RUNGS = 2 * LEVELS - 1
"""Each has about 1/√2 as many splats as the one before."""
BULK = 0.95
"""The share of chunks that count for a scan's extent. The rest are strays and sky."""

type Levels = NDArray[np.uint8]
"""A cut: one level for each chunk."""


class Steps(NamedTuple):
    """For some parts of a scene. Each part takes its steps in order, so that its grains rise."""

    octaves: Floats
    """(steps, parts): log₂ of the grain after each step."""
    savings: NDArray[np.float64]
    """(steps, parts): the splats that each step saves."""


class Ladder:
    """A tree's steps for each chunk on its own, and for the scan as a whole, on rungs.

    A rung is the best cut of its size from far away, where all chunks are equally distant. All
    instances on one rung share its index lists.
    """

    def __init__(self, chunks: Chunks) -> None:
        self.chunks = chunks
        self.count = int(chunks.counts[0].sum())
        octaves = np.log2(np.maximum(chunks.grains[1:], np.finfo(np.float32).tiny))
        self.by_chunk = Steps(octaves, -np.diff(chunks.counts, axis=0).astype(float))

        order = octaves.argsort(axis=None, kind="stable")
        saved = np.append(0, self.by_chunk.savings.ravel()[order].cumsum())
        targets = self.count * (1 - 2 ** (-np.arange(RUNGS) / 2))
        taken = np.append(saved.searchsorted(targets[:-1]).clip(max=len(order)), len(order))
        width = octaves.shape[1]
        self.rungs = [np.bincount(order[:n] % width, minlength=width).astype("u1") for n in taken]
        self.whole = Steps(octaves.ravel()[order[taken[1:] - 1]], np.diff(saved[taken]))

        self.center = np.median(chunks.centers, axis=0)
        distances = np.linalg.norm(chunks.centers - self.center, axis=1)
        self.spread = float(np.median(distances + chunks.spreads))
        self.reach = float(np.quantile(distances + chunks.reaches, BULK))

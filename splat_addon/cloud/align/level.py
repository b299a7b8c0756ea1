"""A scan averaged in cubes of one size."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..cloud import Floats, Indices
from ..neighbours import Grid, Pairs, voxels

REACH = 3.0
"""A level's grid searches this many cubes far."""
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Level:
    """The sample's means in each cube. The cubes of random splats come first."""

    size: float
    positions: Floats
    colors: Floats
    masses: Floats
    counts: Floats
    """How many equal splats would average as well as the cube's unequal ones."""

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.positions, REACH * self.size)


def averaged(positions: Floats, colors: Floats, masses: Floats, size: float) -> Level:
    """Of splats in random order."""
    cubes = voxels(positions, size)
    order, totals = np.argsort(cubes.firsts), cubes.sums(masses)
    counts = totals**2 / cubes.sums(masses.astype(float) ** 2)
    arrays = cubes.means(positions, masses), cubes.means(colors, masses), totals, counts
    return Level(size, *(array[order].astype(np.float32) for array in arrays))


def tables(pairs: Pairs) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Batches of queries (b,), their points (b, k), and 1 or 0 for whether a place is filled.

    A batch has queries with about as many points, so that little is padding. Those without any
    are left out.
    """
    starts = np.cumsum(pairs.counts) - pairs.counts
    order = np.argsort(pairs.counts)[np.count_nonzero(pairs.counts == 0) :]
    for first in range(0, len(order), _BATCH):
        rows = order[first : first + _BATCH]
        places = np.arange(pairs.counts[rows[-1]])
        filled = places < pairs.counts[rows, None]
        yield rows, pairs.points.take(starts[rows, None] + places * filled), filled.astype("f4")

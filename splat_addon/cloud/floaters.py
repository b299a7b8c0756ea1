"""Finds floaters: small groups of splats that touch nothing larger.

Counting neighbours would also condemn a scan's background, whose splats are few. But they are as
large as the gaps between them, so here two splats are joined if their own extents bridge the gap.
"""

import numpy as np

from .cloud import Cloud, Floats, Indices, Mask
from .components import components
from .neighbours import Grid, voxels
from .progress import advance, part
from .quaternions import to_matrices
from .select import shapes_at, visible_rows
from .surface import bulk, radii

GAP = 7.0
"""The widest gap within a surface, in typical distances between neighbouring splats."""
BACKDROP_GAP = 20.0
"""The same far from the bulk, in widths of the smaller splat. Training leaves the depths of a sky
and of distant land loose, so that they are whole only as seen from the middle."""
MOST_SHARE = 0.2
"""If more of a scan seems to float, all of it is such a backdrop."""
EXTENT = 1.0
"""How far a splat reaches, in standard deviations."""
LONGEST = 2.0
"""Times its own width. A needle that pokes out of a surface holds nothing to it."""
LARGEST = 200
"""Splats in a floater."""
LARGEST_SHARE = 0.01
"""Of a scan. No floater is more, however small the scan is."""
CROWD = 6
MOST_DOUBLINGS = 16


@np.errstate(over="ignore")
def floaters(cloud: Cloud, distance: float = 1.0, largest: int = LARGEST) -> Mask:
    """(n,) whether each splat is in a floater. A greater `distance` spares those near a surface."""
    found = np.zeros(len(cloud), bool)
    rows = visible_rows(cloud)
    largest = min(largest, int(LARGEST_SHARE * len(rows)))
    if largest:
        splats = shapes_at(cloud, rows)
        middle, radius = bulk(splats.positions, 0.8)
        backdrop = np.linalg.norm(splats.positions - middle.astype("f4"), axis=1) > 2 * radius
        loose = _Groups(splats, backdrop, distance, largest).loose()
        if loose.mean() > MOST_SHARE:
            loose = _Groups(splats, np.ones_like(backdrop), distance, largest).loose()
        found[rows] = loose
    return found


class _Groups:
    def __init__(self, cloud: Cloud, backdrop: Mask, distance: float, largest: int) -> None:
        positions, scales = cloud.positions, cloud.scales
        self._positions, self._rotations, self._largest = positions, cloud.rotations, largest
        widths = radii(scales)[1]
        self._extents = np.minimum(scales, LONGEST * widths[:, None]) * (EXTENT * distance)
        self._gap = GAP * distance * _spacing(positions)
        self._gaps = np.maximum(self._gap, BACKDROP_GAP * distance * widths * backdrop)
        self._reaches = radii(self._extents)[0]
        cubes = voxels(positions, 0.6 * self._gap)
        self._cubes, self._sizes = cubes, cubes.counts()
        middles = cubes.means(positions, np.ones(len(positions), np.float32))
        with part(0.2, 0.5):
            pairs = Grid(middles, self._gap).pairs(middles)
        once = (queries := pairs.queries) < pairs.points
        self._roots = components(len(cubes), queries[once], pairs.points[once])
        """For each cube, the one that stands for its group."""

    def loose(self) -> Mask:
        """Joins what large splats bridge, in rounds that each look twice as far as the last."""
        rounds = np.ceil(np.log2((self._gaps + 2 * self._reaches) / self._gap)).clip(
            1, MOST_DOUBLINGS
        )
        loose, smaller = np.arange(len(rounds)), self._cubes.firsts
        last = int(rounds.max())
        for number in range(1, last + 1):
            advance(0.5 + 0.5 * (1 - 0.5 ** (number - 1)))
            radius, loose = self._gap * 2**number, self._still_loose(loose)
            pool = np.concatenate([smaller, np.flatnonzero(rounds == number)])
            with part(0, 0):
                self._join(loose[rounds[loose] <= number], pool, radius)
            smaller = pool[voxels(self._positions[pool], radius / 2).firsts]
        found = np.zeros(len(rounds), bool)
        found[self._still_loose(loose)] = True
        return found

    def _group(self, splats: Indices) -> Indices:
        return self._roots[self._cubes.labels[splats]]

    def _still_loose(self, splats: Indices) -> Indices:
        small = np.bincount(self._roots, self._sizes) <= self._largest
        return splats[small[self._group(splats)]]

    def _join(self, loose: Indices, pool: Indices, radius: float) -> None:
        pairs = Grid(self._positions[pool], radius, CROWD).pairs(self._positions[loose])
        a, b, lengths = loose[pairs.queries], pool[pairs.points], np.sqrt(pairs.squares)
        lengths -= np.minimum(self._gaps[a], self._gaps[b])
        near = lengths < self._reaches[a] + self._reaches[b]
        near &= self._group(a) != self._group(b)
        a, b, lengths = a[near], b[near], lengths[near]
        ways = self._positions[a] - self._positions[b]
        ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-30)
        touch = lengths < self._extent(a, ways) + self._extent(b, ways)
        merged = components(len(self._roots), self._group(a[touch]), self._group(b[touch]))
        self._roots = merged[self._roots]

    def _extent(self, splats: Indices, directions: Floats) -> Floats:
        along = np.einsum("ni,nij->nj", directions, to_matrices(self._rotations[splats]))
        along *= self._extents[splats]
        lengths: Floats = np.sqrt(np.einsum("ni,ni->n", along, along))
        return lengths


def _spacing(positions: Floats) -> float:
    """The median distance to the next splat, from a sample, which on a surface is √thinner."""
    rng = np.random.default_rng(0)
    pool = positions[rng.choice(len(positions), min(len(positions), 40_000), replace=False)]
    squares = sum(np.square(axis[:200, None] - axis) for axis in pool.T.copy())
    nearest = np.where(squares > 0, squares, np.inf).min(axis=1)
    spacing = float(np.sqrt(np.median(nearest) * len(pool) / len(positions)))
    return spacing if np.isfinite(spacing) else 1.0

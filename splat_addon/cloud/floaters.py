"""Finds floaters: small groups of splats that touch nothing larger.

Counting neighbours would also condemn a scan's background, whose splats are few. But they are as
large as the gaps between them, so here two splats are joined if their own extents bridge the gap.
In a thinned scan no splats touch, but they are still larger where they are fewer. So a group is
also held by a surface across a gap that grows with the splats on both sides.
"""

import numpy as np

from .cloud import Array, Cloud, Floats, Indices, Mask
from .components import components
from .neighbours import Grid, clusters, voxels
from .progress import advance, part
from .quaternions import to_matrices
from .rows import spaced
from .select import shapes_at, visible_rows
from .surface import bulk, radii, weights

GAP, SPARSE = 2.8, 0.85
"""The widest gap within a surface, in distances to the next splat, taken at this quantile. So it
is wider in a scan that is uneven."""
WIDEST_GAP = 9.0
"""In median distances, or a large backdrop would set the gap for all the rest."""
BACKDROP_GAP = 20.0
"""The same far from the bulk, in widths of the smaller splat. Training leaves the depths of a sky
and of distant land loose, so that they are whole only as seen from the middle."""
WHOLE_WIDTH = 0.6
"""In spacings. A scan whose splats are narrower was thinned, and so was its backdrop."""
MOST_SHARE = 0.3
"""If more of a scan seems to float, by the geometric mean of count and area, all of it is such a
backdrop."""
LONGEST = 2.0
"""Times its own width. A needle that pokes out of a surface holds nothing to it."""
HOLDS = 0.75, 4.0
"""In gaps: how far a surface holds one splat of the usual size, and how far it holds anything."""
HOLDING_ROUNDS = 3
LARGEST = 200
"""Splats in a floater."""
LARGEST_SHARE = 0.01
"""Of the space that a scan fills. No floater is more, however small the scan is."""
CROWD = 6
MOST_DOUBLINGS = 16


@np.errstate(over="ignore")
def floaters(cloud: Cloud, distance: float = 1.0, largest: int = LARGEST) -> Mask:
    """(n,) whether each splat is in a floater. A greater `distance` spares those near a surface."""
    if not distance > 0:
        raise ValueError("distance must be greater than 0")
    found = np.zeros(len(cloud), bool)
    rows = visible_rows(cloud)
    if largest := min(largest, len(rows) // 20):
        splats = cloud if len(rows) == len(cloud) else shapes_at(cloud, rows)
        spacing, sparse = _spacings(splats.positions)
        gap = min(GAP * sparse, WIDEST_GAP * spacing)
        groups = _Groups(splats, distance * gap, largest)
        gaps, areas = distance * _backdrop_gaps(splats, spacing), weights(splats)
        for backdrop in _far_out(splats.positions), True:
            groups.bridge(gaps * backdrop, distance)
            groups.hold()
            loose = groups.loose()
            if loose.mean() * areas[loose].sum() <= MOST_SHARE**2 * areas.sum():
                break
        found[rows] = loose
    return found


def _far_out(positions: Floats) -> Mask:
    """Beyond twice the bulk's radius, unless a sky is so much of the scan that it widens that."""
    (middle, inner), (_, radius) = bulk(positions, 0.5), bulk(positions, 0.8)
    offsets = positions - middle.astype(np.float32)
    far: Mask = np.einsum("ni,ni->n", offsets, offsets) > min(2 * radius, 4 * inner) ** 2
    return far


def _backdrop_gaps(cloud: Cloud, spacing: float) -> Floats:
    widths = radii(cloud.scales)[1]
    thinning = WHOLE_WIDTH * spacing / (float(np.median(spaced(widths))) or np.inf)
    return BACKDROP_GAP * max(thinning, 1) * widths


class _Groups:
    """Splats in cubes, and cubes in groups, which start as those within `gap` of each other."""

    def __init__(self, cloud: Cloud, gap: float, largest: int) -> None:
        self._cloud, self._gap, self._largest = cloud, gap, largest
        self._lengths, self._widths, _ = radii(cloud.scales)
        self._cubes = voxels(cloud.positions, 0.6 * gap)
        self._counts = self._cubes.counts()
        self._middles = (self._cubes.sums(cloud.positions) / self._counts[:, None]).astype("f4")
        with part(0.2, 0.6):
            self._roots = clusters(self._middles, gap)
        """For each cube, the one that stands for its group."""

    def loose(self) -> Mask:
        return self._small()[self._cubes.labels]

    def bridge(self, gaps: Floats, distance: float) -> None:
        """Joins what large splats bridge, in rounds that each look twice as far as the last."""
        positions, labels = self._cloud.positions, self._cubes.labels
        gaps = np.maximum(self._gap, gaps)
        reaches = distance * np.minimum(self._lengths, LONGEST * self._widths)
        rounds = np.ceil(np.log2((gaps + 2 * reaches) / self._gap)).clip(1, MOST_DOUBLINGS)
        loose, pool = np.flatnonzero(self.loose()), self._cubes.firsts
        large = np.flatnonzero(rounds > 1)
        for number in range(1, int(rounds.max()) + 1):
            advance(0.9 - 0.3 / number)
            radius = self._gap * 2**number
            pool = np.concatenate([pool, large[rounds[large] == number]])
            asking = loose[rounds[loose] <= number]
            with part(0, 0):
                pairs = Grid(positions[pool], radius, CROWD).pairs(positions[asking])
            a, b = asking[pairs.queries], pool[pairs.points]
            left = np.sqrt(pairs.squares) - np.minimum(gaps[a], gaps[b])
            near = left < reaches[a] + reaches[b]
            near &= self._roots[labels[a]] != self._roots[labels[b]]
            a, b, left = a[near], b[near], left[near]
            touch = left < distance * (self._extent(a, b) + self._extent(b, a))
            if touch.any():
                self._join(labels[a[touch]], labels[b[touch]])
                loose = loose[self._small()[labels[loose]]]
            pool = pool[voxels(positions[pool], radius / 2).firsts]

    def hold(self) -> None:
        """Joins small groups to a surface near them. What it holds can then hold more.

        The gap that is crossed grows with the group, and with the sizes of its splats and of those
        round it, where these are above the usual. The powers were fitted to thinned real scans.
        """
        logs = np.log(np.maximum(self._lengths, 1e-30))
        sizes = self._cubes.sums(logs) / self._counts - np.median(spaced(logs))
        asking, (nearest, furthest) = np.flatnonzero(self._small()), HOLDS
        with part(0.9, 1):
            pairs = Grid(self._middles, furthest * self._gap).pairs(self._middles[asking])
        gaps = np.sqrt(pairs.squares) / self._gap
        _, groups, cubes = np.unique(self._roots[asking], return_inverse=True, return_counts=True)
        own = np.bincount(groups, sizes[asking]) / cubes
        starts, owners = asking[pairs.queries], groups[pairs.queries]
        for _ in range(HOLDING_ROUNDS):
            small = self._small()
            ties = np.flatnonzero(small[starts] & ~small[pairs.points])
            group, ends, pulls = owners[ties], pairs.points[ties], gaps[ties] ** -4
            totals = np.bincount(group, pulls, len(own)) + furthest**-4
            around = np.bincount(group, pulls * sizes[ends], len(own)) / totals
            limits = nearest * np.exp((own.clip(0) + around.clip(0)) / 2) * np.cbrt(cubes)
            held = gaps[ties] < limits[group]
            self._join(starts[ties[held]], ends[held])

    def _small(self) -> Mask:
        """(cubes,) whether each is in a group that could be a floater."""
        small: Mask = np.bincount(self._roots, self._counts) <= self._largest
        small &= np.bincount(self._roots) <= max(LARGEST_SHARE * len(self._roots), 1)
        return small[self._roots]

    def _join(self, cubes: Indices, others: Indices) -> None:
        roots = self._roots
        self._roots = components(len(roots), roots[cubes], roots[others])[roots]

    def _extent(self, splats: Indices, towards: Indices) -> Array:
        """The standard deviation of some splats in the direction of others."""
        cloud = self._cloud
        ways = cloud.positions[towards] - cloud.positions[splats]
        along = np.einsum("ni,nij->nj", ways, to_matrices(cloud.rotations[splats]))
        along /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-30)
        along *= np.minimum(cloud.scales[splats], LONGEST * self._widths[splats, None])
        extents: Array = np.linalg.norm(along, axis=1)
        return extents


def _spacings(positions: Floats) -> list[float]:
    """The median and the `SPARSE` distance to the next splat.

    A sample, which on a surface is √thinner, only says how far to look. Real surfaces are thick,
    so the more of a scan it leaves out, the more it is wrong.
    """
    rng = np.random.default_rng(0)
    sample = positions[rng.choice(len(positions), min(len(positions), 8000), replace=False)]
    squares = sum(np.square(axis[:100, None] - axis) for axis in sample.T.copy())
    nearest = np.where(squares > 0, squares, np.inf).min(axis=1)
    rough = float(np.sqrt(np.median(nearest) * len(sample) / len(positions)))
    reach = 12 * rough if 0 < rough < np.inf else 1.0
    pairs = Grid(positions, reach, crowd=128).pairs(sample[:2000])
    pairs.squares[pairs.squares == 0] = np.inf
    distances = np.minimum(pairs.least_distances(), reach)
    spacings: list[float] = np.quantile(distances, [0.5, SPARSE]).tolist()
    return spacings

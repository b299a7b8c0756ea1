"""Finds points near other points, on a sparse grid. Points must be finite."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .cloud import Array, Floats, Indices, Mask
from .rows import spaced
from .threads import in_parallel, slabs

# Three cell coordinates fit one integer. Points over a million cells out share the outermost cells.
_BITS = 21
_REACH = (1 << _BITS - 1) - 2
# Cells that differ only in z have consecutive keys, so the 27 round a point are nine runs.
_COLUMNS = np.array([(x << 2 * _BITS) + (y << _BITS) for x in (-1, 0, 1) for y in (-1, 0, 1)])
_CANDIDATES_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Voxels:
    """Points, grouped by the cube that they lie in. Only cubes with a point are numbered."""

    labels: Indices
    """(n,) each point's cube."""
    firsts: Indices
    """(cubes,) the first point of each."""

    def __len__(self) -> int:
        return len(self.firsts)

    def counts(self) -> Indices:
        return np.bincount(self.labels, minlength=len(self))

    def sums(self, values: Array) -> NDArray[np.float64]:
        """Of (n,) or (n, k) values, for each cube."""
        if values.ndim > 1:
            return np.column_stack([self.sums(column) for column in values.T])
        return np.asarray(np.bincount(self.labels, values, len(self)), np.float64)

    def means(self, values: Array, weights: Array) -> Floats:
        """Of (n, k) values, for each cube, with (n,) positive weights."""
        means = self.sums(values * weights[:, None]) / self.sums(weights)[:, None]
        return means.astype(np.float32)


def voxels(points: Array, size: float) -> Voxels:
    """Groups (n, 3) points into cubes with sides of `size`."""
    keys = _keys(points, _middle(points), size)
    order = np.argsort(keys)
    opens = _opens(keys[order])
    labels = np.empty(len(keys), np.intp)
    labels[order] = np.cumsum(opens) - 1
    return Voxels(labels, np.minimum.reduceat(order, np.flatnonzero(opens)))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Queries and the points near them, ordered by query."""

    counts: Indices
    """(queries,) how many pairs each has."""
    points: Indices
    """(pairs,) indices into the grid's points."""
    squares: Floats
    """(pairs,) squared distances."""

    @property
    def queries(self) -> Indices:
        """(pairs,) indices into the queries."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def least_distances(self) -> Floats:
        """(queries,), and infinity for those with no pair."""
        squares = np.full(len(self.counts), np.inf, np.float32)
        np.minimum.at(squares, self.queries, self.squares)
        return np.sqrt(squares)


class Grid:
    """Searches (n, 3) points within `radius` of (m, 3) queries. A point finds itself too.

    A query costs as much as there are points in the 27 cubes round it, whose sides are `radius`.
    Scans are very uneven, so thin them with `voxels` first, or give `crowd`: then a cube keeps only
    that many of its points.
    """

    def __init__(self, points: Array, radius: float, crowd: int | None = None) -> None:
        self.radius = radius
        self._origin = _middle(points)
        keys = _keys(points, self._origin, radius)
        order = np.argsort(keys)
        if crowd is not None:
            starts = np.flatnonzero(_opens(keys[order]))
            sizes = np.diff(starts, append=len(order))
            ranks = np.arange(len(order)) - np.repeat(starts, sizes)
            order = order[ranks * crowd % np.repeat(sizes, sizes) < crowd]
        self._order, self._keys = order, keys[order]
        self._axes = np.ascontiguousarray((points[order] - self._origin).T, np.float32)

    def pairs(self, queries: Array) -> Pairs:
        parts = self._search(queries, lambda pairs: (pairs.counts, pairs.points, pairs.squares))
        return Pairs(*parts)

    def counts(self, queries: Array) -> Indices:
        """(m,) how many points are in reach."""
        counts: Indices = self._search(queries, lambda pairs: (pairs.counts,))[0]
        return counts

    def distances(self, queries: Array) -> Floats:
        """(m,) to the nearest point, and infinity where none is in reach."""
        distances: Floats = self._search(queries, lambda pairs: (pairs.least_distances(),))[0]
        return distances

    def _search(
        self, queries: Array, digest: Callable[[Pairs], tuple[np.ndarray, ...]]
    ) -> list[np.ndarray]:
        """Joins the digests of a few pairs at a time, so that they are never all in memory."""

        def search_slab(rows: slice) -> list[tuple[np.ndarray, ...]]:
            starts, lengths = self._runs(queries[rows])
            axes = (queries[rows] - self._origin).T.astype(np.float32)
            batches = np.cumsum(lengths.sum(axis=1)) // _CANDIDATES_AT_ONCE
            cuts = [0, *np.flatnonzero(np.diff(batches)) + 1, len(batches)]
            return [
                digest(self._in_reach(axes[:, low:high], starts[low:high], lengths[low:high]))
                for low, high in pairwise(cuts)
            ]

        rows = slabs(len(queries)) or [slice(0)]
        found = in_parallel(search_slab, rows) if rows[1:] else [search_slab(rows[0])]
        digests = [digest for slab in found for digest in slab]
        return [np.concatenate(arrays) for arrays in zip(*digests, strict=True)]

    def _runs(self, queries: Array) -> tuple[Indices, Indices]:
        """(m, 9) starts and lengths of the runs of points round each query."""
        cells, labels = np.unique(_keys(queries, self._origin, self.radius), return_inverse=True)
        columns = _COLUMNS[:, None] + cells
        starts = np.searchsorted(self._keys, columns - 1)
        lengths = np.searchsorted(self._keys, columns + 1, side="right") - starts
        return starts.T[labels], lengths.T[labels]

    def _in_reach(self, axes: Floats, starts: Indices, lengths: Indices) -> Pairs:
        totals, runs = lengths.sum(axis=1), lengths.ravel()
        candidates = np.repeat(starts.ravel() - (np.cumsum(runs) - runs), runs)
        candidates += np.arange(len(candidates))
        squares = np.zeros(len(candidates), np.float32)
        with np.errstate(over="ignore"):
            for own, asked in zip(self._axes, axes, strict=True):
                squares += np.square(own.take(candidates) - np.repeat(asked, totals))
        near = np.flatnonzero(squares <= self.radius**2)
        counts = np.diff(np.searchsorted(near, np.cumsum(totals)), prepend=0)
        return Pairs(counts, self._order.take(candidates.take(near)), squares.take(near))


def _middle(points: Array) -> Array:
    sample = spaced(points, 256)
    return np.median(sample, axis=0) if len(sample) else np.zeros(3, np.float32)


def _keys(points: Array, origin: Array, size: float) -> NDArray[np.int64]:
    keys = np.zeros(len(points), np.int64)
    with np.errstate(over="ignore"):
        for axis, middle in zip(points.T, origin, strict=True):
            # The half keeps a floor through the middle from lying on the border of two cubes.
            cells = np.clip(np.floor((axis - middle) / size + 0.5), -_REACH, _REACH)
            keys = keys << _BITS | cells.astype(np.int64) + (_REACH + 1)
    return keys


def _opens(sorted_keys: NDArray[np.int64]) -> Mask:
    """Where a new key starts."""
    return np.diff(sorted_keys, prepend=-1).astype(bool)

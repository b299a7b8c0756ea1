"""Finds points near other points, on a sparse grid. Points must be finite."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .cloud import Array, Floats, Indices, Mask
from .components import components
from .rows import spaced
from .threads import in_parallel, slabs

# Three cell coordinates fit one integer. Points over a million cells out share the outermost cells.
_BITS = 21
_REACH = (1 << _BITS - 1) - 2
# Cells that differ only in z have consecutive keys, so the 27 round a point are nine runs.
_COLUMNS = np.array([(x << 2 * _BITS) + (y << _BITS) for x in (-1, 0, 1) for y in (-1, 0, 1)])
_CANDIDATES_AT_ONCE = 200_000
_KEYS_AT_ONCE = 1 << 16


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
        keys = keys[order]
        if crowd is not None:
            kept = _thinned(keys, crowd)
            order, keys = order[kept], keys[kept]
        self._order, self._keys = order, keys
        self._axes = np.empty((3, len(order)), np.float32)
        for rows in slabs(len(order), _KEYS_AT_ONCE):
            self._axes[:, rows] = (points[order[rows]] - self._origin).T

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


def clusters(points: Array, radius: float) -> Indices:
    """(n,) the first of the n > 0 points that each is joined to, by steps of at most `radius`.

    Each slab is settled alone, so with points in the order of their `voxels` few pairs are kept.
    """
    grid = Grid(points, radius)

    def settle(rows: slice) -> tuple[Indices, Indices, Indices]:
        pairs = grid.pairs(points[rows])
        own, other = pairs.queries, pairs.points - rows.start
        earlier = other < 0
        within = (other < own) & ~earlier
        roots = components(len(pairs.counts), own[within], other[within]) + rows.start
        return roots, roots[own[earlier]], pairs.points[earlier]

    found = in_parallel(settle, slabs(len(points)))
    roots, firsts, seconds = map(np.concatenate, zip(*found, strict=True))
    lowest: Indices = components(len(points), firsts, roots[seconds])[roots]
    return lowest


def _middle(points: Array) -> Array:
    sample = spaced(points, 256)
    return np.median(sample, axis=0) if len(sample) else np.zeros(3, np.float32)


def _keys(points: Array, origin: Array, size: float) -> NDArray[np.int64]:
    keys = np.zeros(len(points), np.int64)
    with np.errstate(over="ignore"):
        for rows in slabs(len(points), _KEYS_AT_ONCE):
            for axis, middle in zip(points[rows].T, origin, strict=True):
                # The half keeps a floor through the middle from lying on the border of two cubes.
                cells = np.clip(np.floor((axis - middle) / size + 0.5), -_REACH, _REACH)
                keys[rows] = keys[rows] << _BITS | cells.astype(np.int64) + (_REACH + 1)
    return keys


def _opens(sorted_keys: NDArray[np.int64]) -> Mask:
    """Where a new key starts."""
    opens = np.ones(len(sorted_keys), bool)
    np.not_equal(sorted_keys[1:], sorted_keys[:-1], out=opens[1:])
    return opens


def _thinned(sorted_keys: NDArray[np.int64], crowd: int) -> Mask:
    """At most `crowd` of each key, evenly spaced."""
    starts = np.flatnonzero(_opens(sorted_keys))
    sizes = np.diff(starts, append=len(sorted_keys))
    crowded = sizes > crowd
    kept = np.repeat(~crowded, sizes)
    kept[starts[crowded, None] + sizes[crowded, None] * np.arange(crowd) // crowd] = True
    return kept

"""Clusters the splats' view-dependent colour into a palette, by weighted k-means.

Comparing every splat with 65,536 entries would take minutes. So each round cuts the palette into
groups of similar entries, in a new way, and a splat looks only through the group of its own entry.
The palette grows from round to round, where the error is greatest.

A pixel blends many splats, so errors that neighbours share show most. In the last rounds, each
splat aims off its own colour by its neighbourhood's mean error, which makes the errors cancel.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from ...cloud import Array, Floats, Indices
from ...cloud.progress import in_turn, part, shares
from ...cloud.rows import spaced
from ...cloud.threads import in_parallel, slabs

GROUP_ENTRIES = 192
# The share of its final size that the palette has in each round.
GROWTH = (0.004, 0.06, 0.4, 0.75, 0.92, *[1] * 7)
NEIGHBOURS = 8
JOB_POINTS = 4096
BATCH_GROUPS = 48
# BLAS starts threads of its own for a product of more multiplications, and they would fight ours.
SMALL_PRODUCT = 1 << 18
# Blender builds its own NumPy, and brings no BLAS for it. Then einsum is the faster by far.
HAS_BLAS = np.show_config("dicts").get("Build Dependencies", {}).get("blas", {}).get("found")


@dataclass
class Palette:
    entries: Floats
    """(entries, numbers)."""
    labels: Indices
    """The entry of each point."""
    error: float
    """The weighted root mean square, for one number."""


def cluster(points: Array, weights: Floats, size: int) -> Palette:
    """At most `size` entries for (n, numbers) points, of which there are more.

    Points that follow one another should be neighbours in space.
    """
    rng = np.random.default_rng(0)
    # For a small scan the entries are as large as the points, so all rounds work in one array.
    room = np.empty((size, points.shape[1]), np.float32)
    room[0] = points[0]
    entries, labels = room[:1], np.zeros(len(points), np.intp)
    costs = weights
    aims = np.zeros((-(-len(points) // NEIGHBOURS), points.shape[1]), np.float32)
    for share, span in zip(GROWTH, shares([1] * len(GROWTH)), strict=True):
        wanted = max(int(share * size), len(entries))
        groups = _similar_groups(entries, -(-GROUP_ENTRIES * len(entries) // wanted), rng)
        group_of = np.empty(len(entries), np.uint16)
        for number, group in enumerate(groups):
            group_of[group] = number
        seeds = _drawn(costs, wanted - len(entries), rng)
        room[len(entries) : wanted] = points[seeds]
        entries = room[:wanted]
        group_of = np.concatenate([group_of, group_of[labels[seeds]]])
        if share == 1:
            with part(span[0], span[0]):
                _aim(aims, points, weights, entries, labels)
        with part(*span):
            entries, labels, costs = _improved(points, weights, aims, entries, labels, group_of)
    error = np.sqrt(costs.sum(dtype=float) / weights.sum(dtype=float) / points.shape[1])
    return Palette(entries, labels, float(error))


def _similar_groups(points: Floats, most: int, rng: np.random.Generator) -> list[Indices]:
    """Halves them across a direction in which they spread widely, until the groups are small."""
    groups, pending = [], [np.arange(len(points))]
    while pending:
        if len(group := pending.pop()) <= most:
            groups.append(group)
            continue
        sample = points[spaced(group, 128)].astype(float)
        sample -= sample.mean(axis=0)
        direction = rng.normal(size=points.shape[1:])
        for _ in range(2):
            direction = np.einsum("i,ij->j", sample @ direction, sample)
            direction /= np.abs(direction).max() or 1
        heights = np.concatenate(
            [
                np.einsum("ij,j->i", points.take(group[rows], axis=0), direction.astype(np.float32))
                for rows in slabs(len(group), JOB_POINTS)
            ]
        )
        half = len(group) // 2
        order = group[np.argpartition(heights, half)]
        pending += [order[half:], order[:half]]
    return groups


def _drawn(costs: Floats, count: int, rng: np.random.Generator) -> Indices:
    """That many different indices, each as likely as its cost is high."""
    if not count:
        return np.zeros(0, np.intp)
    waits = rng.standard_exponential(len(costs), np.float32) / (costs + 1e-30)
    return np.argpartition(waits, count - 1)[:count]


def _aim(aims: Floats, points: Array, weights: Floats, entries: Floats, labels: Indices) -> None:
    """Moves each neighbourhood's aim halfway to its mean error."""

    def update(runs: slice) -> None:
        rows = slice(runs.start * NEIGHBOURS, runs.stop * NEIGHBOURS)
        misses = points[rows] - entries.take(labels[rows], axis=0)
        weight = weights[rows].reshape(-1, 1, NEIGHBOURS)
        means = weight / weight.sum(2, keepdims=True) @ misses.reshape(len(weight), NEIGHBOURS, -1)
        aims[runs] = (aims[runs] + means[:, 0]) / 2

    in_parallel(update, slabs(len(points) // NEIGHBOURS, JOB_POINTS // NEIGHBOURS))


def _improved(
    points: Array,
    weights: Floats,
    aims: Floats,
    entries: Floats,
    labels: Indices,
    group_of: NDArray[np.uint16],
) -> tuple[Floats, Indices, Floats]:
    """One step of Lloyd's algorithm: the entries still in use, the labels, each point's cost.

    The entries are moved in place.
    """
    new_labels, costs = np.empty_like(labels), np.empty(len(points), np.float32)

    def assign(rivals: Indices, members: Indices) -> tuple[Indices, Floats]:
        """The rivals that were chosen, and their points' weighted sums, the weights' own last."""
        chosen, weight = np.ones((len(members), points.shape[1] + 1), np.float32), weights[members]
        chosen[:, :-1] = points.take(members, axis=0)
        chosen[:, :-1] += aims.take(members // NEIGHBOURS, axis=0)
        nearest, squares = _nearest(chosen, entries[rivals])
        new_labels[members], costs[members] = rivals[nearest], weight * squares
        chosen *= weight[:, None]
        order = np.argsort(nearest)
        starts = np.flatnonzero(np.diff(nearest[order], prepend=-1))
        return nearest[order[starts]], np.add.reduceat(chosen.take(order, axis=0), starts)

    count, used = int(group_of.max()) + 1, np.zeros(len(entries), bool)
    groups = zip(_split(group_of, count), _split(group_of[labels], count), strict=True)
    batches = list(batched(groups, BATCH_GROUPS, strict=False))

    def move(batch: Sequence[tuple[Indices, Indices]]) -> None:
        jobs = [
            (number, rivals, members[slab])
            for number, (rivals, members) in enumerate(batch)
            for slab in slabs(len(members), JOB_POINTS)
        ]
        totals = [np.zeros((len(rivals), points.shape[1] + 1), np.float32) for rivals, _ in batch]
        found = in_parallel(lambda job: assign(*job[1:]), jobs)
        for (number, _, _), (chosen, sums) in zip(jobs, found, strict=True):
            totals[number][chosen] += sums
        for (rivals, _), total in zip(batch, totals, strict=True):
            used[rivals] = filled = total[:, -1] > 0
            entries[rivals[filled]] = total[filled, :-1] / total[filled, -1:]

    in_turn(move, batches)
    kept = np.flatnonzero(used)
    for rows in slabs(len(kept), JOB_POINTS):
        entries[rows] = entries.take(kept[rows], axis=0)
    return entries[: len(kept)], (np.cumsum(used) - 1)[new_labels], costs


def _split(numbers: NDArray[np.uint16], count: int) -> list[Indices]:
    """Where each number from 0 to `count` − 1 occurs."""
    ends = np.cumsum(np.bincount(numbers, minlength=count))
    return np.split(np.argsort(numbers, kind="stable"), ends[:-1])


def _nearest(points: Floats, entries: Floats) -> tuple[Indices, Floats]:
    """Each point's entry and squared distance to it. The points have a 1 appended."""
    # |p − e|² = |p|² + (p, 1) · (−2e, |e|²)
    terms = np.ascontiguousarray(np.vstack([-2 * entries.T, np.square(entries).sum(axis=1)]))
    block = max(SMALL_PRODUCT // terms.size // 4 * 4, 4)
    whole = len(points) - len(points) % block
    blocks = points[:whole].reshape(-1, block, points.shape[1])
    products = np.empty((16, block, len(entries)), np.float32)
    found = []
    for some in slabs(len(blocks), len(products)):
        out = products[: some.stop - some.start]
        if HAS_BLAS:
            np.matmul(blocks[some], terms, out=out)
        else:
            np.einsum("bij,jk->bik", blocks[some], terms, out=out)
        found.append(out.argmin(axis=2).ravel())
    nearest = np.concatenate([*found, (points[whole:] @ terms).argmin(axis=1)])
    misses = points[:, :-1] - entries.take(nearest, axis=0)
    return nearest, np.einsum("ij,ij->i", misses, misses)

"""Picks the 256 numbers that a byte stands for."""

import numpy as np
from numpy.typing import NDArray

from ...cloud import Bytes, Floats, Indices
from ...cloud.progress import advance
from ...cloud.rows import spaced
from ...cloud.threads import slabs

type Doubles = NDArray[np.float64]

ENTRIES = 256
BINS = 1 << 16
BINS_PER_SPREAD = 1024


def fit_codebook(
    values: Floats, weights: Floats | None = None, step: float = 0
) -> tuple[Floats, Bytes]:
    """256 ascending numbers, and the index of the nearest for each of (n, channels) values.

    `weights` says how much each of the n matters. Up to 256 distinct values, as those that a
    SOG has held, come back exactly. A `step` spaces the numbers out, which compresses better.
    """
    sample = spaced(values)
    low, middle, high = np.quantile(sample, [0.01, 0.5, 0.99]).tolist()
    width = max(step, (high - low) / BINS_PER_SPREAD, 1e-6)
    bins = np.empty(values.shape, np.uint16)
    counts, sums, masses = np.zeros((3, BINS))
    at_once = min(max(values.size // 64, 1 << 15), 1 << 18)
    for rows in slabs(len(values), at_once // values.shape[1]):
        advance(0)
        bins[rows] = indices = _bins((values[rows] - middle) / width)
        repeated = None if weights is None else weights[rows].repeat(values.shape[1])
        counts += np.bincount(indices.ravel(), minlength=BINS)
        sums += np.bincount(indices.ravel(), values[rows].ravel(), BINS)
        masses += np.bincount(indices.ravel(), repeated, BINS)
    used = np.flatnonzero(counts)
    means = entries = sums[used] / counts[used]
    if len(used) > ENTRIES:
        # The root spreads the entries more evenly than the values lie. That serves the rare ones,
        # and the bytes compress better.
        masses = np.sqrt(masses[used] + 1e-3 * masses.sum() / counts.sum())
        entries = _relaxed(_merged(means, masses), means, masses)
    table = np.zeros(BINS, np.uint8)
    table[used] = _nearest(entries, means)
    codebook = np.pad(entries, (0, ENTRIES - len(entries)), "edge").astype(np.float32)
    return codebook, np.asarray(table[bins])


def _bins(widths: Floats) -> Indices:
    """Bins are one wide in the bulk, and widen beyond it, so that strays cost no precision."""
    places = np.arcsinh(widths / BINS_PER_SPREAD) * BINS_PER_SPREAD + (BINS / 2 + 0.5)
    bins: Indices = places.clip(0, BINS - 1).astype(np.intp)
    return bins


def _merged(means: Doubles, masses: Doubles) -> Doubles:
    """Merges neighbours, those first that add the least squared error."""
    while spare := len(means) - ENTRIES:
        costs = np.diff(means) ** 2 / (1 / masses[:-1] + 1 / masses[1:])
        around = np.pad(costs, 1, constant_values=np.inf)
        cheap = (costs < around[:-2]) & (costs <= around[2:]) & (costs <= np.quantile(costs, 0.3))
        pairs = np.flatnonzero(cheap)
        starts = np.delete(np.arange(len(means)), pairs[np.argsort(costs[pairs])[:spare]] + 1)
        sums, masses = np.add.reduceat(means * masses, starts), np.add.reduceat(masses, starts)
        means = sums / masses
    return means


def _relaxed(entries: Doubles, means: Doubles, masses: Doubles) -> Doubles:
    """Lloyd's algorithm."""
    for _ in range(20):
        labels = _nearest(entries, means)
        totals = np.bincount(labels, masses, ENTRIES)
        sums = np.bincount(labels, means * masses, ENTRIES)
        entries = np.divide(sums, totals, out=entries, where=totals > 0)
    return entries


def _nearest(entries: Doubles, values: Doubles) -> Indices:
    return np.searchsorted((entries[:-1] + entries[1:]) / 2, values)

"""Space-filling curves. Any stretch of Hilbert's is one connected patch; Morton's has jumps."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from .cloud import Floats, Indices
from .rows import spaced
from .surface import bulk
from .threads import in_parallel, slabs

STEP = 3
"""Bits of each axis that one look-up takes."""
BITS = 6 * STEP
REACH = 12
"""The grid ends at sinh of this, in radii of the bulk."""
BATCH = 1 << 16
BUCKETS = 32

# For each eighth of a cube, the corner where the curve enters and the axis along which it crosses
# (Hamilton, "Compact Hilbert Indices").
_ENTRIES = np.array([0, 0, 0, 3, 3, 6, 6, 5])
_CROSSINGS = np.array([0, 1, 1, 2, 2, 1, 1, 0])
_BITS = np.arange(11, dtype=np.uint64)
# Each 11-bit number, with two zeros put before each of its bits.
_SPREAD = ((np.arange(2048, dtype=np.uint64)[:, None] >> _BITS & 1) << 3 * _BITS).sum(axis=1)


def curve_order(positions: Floats) -> Indices:
    """Of (n, 3) finite points. The grid widens outwards, so strays cost the bulk no precision."""
    middle, radius = bulk(spaced(positions), 0.5)
    keys = np.empty(len(positions), np.int64)

    def fill(rows: slice) -> None:
        offsets = np.subtract(positions[rows].T, middle[:, None], dtype=np.float32, order="C")
        cells = (np.arcsinh(offsets / radius) / (2 * REACH) + 0.5) * 2**BITS
        keys[rows] = hilbert_keys(cells.clip(0, 2**BITS - 1).astype(np.int32))

    in_parallel(fill, slabs(len(positions), BATCH))
    return _argsort(keys)


def _argsort(keys: NDArray[np.int64]) -> Indices:
    """On all cores: the keys are dealt into buckets, by a sample, and each is sorted alone."""
    sample = np.sort(spaced(keys, 2048))
    edges = spaced(sample, BUCKETS)[1:]
    parts = np.split(keys, range(BATCH, len(keys), BATCH))
    buckets = np.concatenate(in_parallel(lambda x: edges.searchsorted(x).astype(np.uint8), parts))
    order = buckets.argsort(kind="stable")

    def sort(bucket: Indices) -> None:
        bucket[:] = bucket.take(keys.take(bucket).argsort())

    in_parallel(sort, np.split(order, np.bincount(buckets).cumsum()[:-1]))
    return order


def morton_codes(cells: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """The bits of (3, n) whole numbers below 2²¹, dealt into one another."""
    x, y, z = _SPREAD.take(cells & 2047) | _SPREAD.take(cells >> 11) << 33
    codes: NDArray[np.uint64] = x | y << 1 | z << 2
    return codes


def hilbert_keys(cells: NDArray[np.int32]) -> NDArray[np.int64]:
    """How far along the curve each of (3, n) cells lies."""
    keys, state = np.zeros(cells.shape[1], np.int64), np.int32(0)
    for shift in range(BITS - STEP, -1, -STEP):
        x, y, z = cells >> shift & (1 << STEP) - 1
        found = _table().take(state | x << 2 * STEP | y << STEP | z)
        digits = found & (1 << 3 * STEP) - 1
        keys, state = keys << 3 * STEP | digits, found - digits
    return keys


@cache
def _table() -> NDArray[np.int32]:
    """From the curve's orientation in a cube and a cell of it, to the cell's own and its rank."""
    entry, axis, x, y, z = np.indices((8, 3, *(1 << STEP,) * 3), np.int32).reshape(5, -1)
    rank = np.zeros_like(entry)
    for bit in reversed(range(STEP)):
        corner = (x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2
        gray = _rolled(corner ^ entry, 2 - axis)
        eighth = gray ^ gray >> 1 ^ gray >> 2
        entry = entry ^ _rolled(_ENTRIES[eighth], axis + 1)
        axis = (axis + _CROSSINGS[eighth] + 1) % 3
        rank = rank << 3 | eighth
    table: NDArray[np.int32] = ((3 * entry + axis) << 3 * STEP | rank).astype(np.int32)
    return table


def _rolled(bits: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Three bits, rotated to the left."""
    rolled: np.ndarray = (bits << places | bits >> 3 - places) & 7
    return rolled

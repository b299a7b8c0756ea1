"""A light mesh that follows a scan's surface.

The splats are spread over a grid, by their real extents, since a floor may be a few large ones.
The faces between filled and empty cubes make a closed shell, and each of its corners then moves to
the middle of the splats round it. So both sides of a wall come to lie on that wall.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..errors import SplatError
from .cloud import Array, Cloud, Floats, Indices, Mask
from .components import components
from .progress import advance
from .quaternions import to_matrices
from .rows import spaced
from .select import visible_rows
from .surface import areas

RESOLUTION = 112
"""For a million splats."""
FINEST = 256
LEAST_COVER = 0.4
"""A cube is filled if its splats would cover this share of one of its sides."""
SAMPLES = 2_000_000
MARGIN = 3
"""Empty cubes round the grid."""
LEAST_FACES = 60
"""A smaller piece is a floater."""
THICKNESS = 0.02
"""The share of the way that a corner stays behind, which keeps the two sides apart."""


class Shell(NamedTuple):
    vertices: Floats
    """(n, 3)."""
    quads: Indices
    """(m, 4), anticlockwise from outside."""


@np.errstate(over="ignore")
def proxy(cloud: Cloud, resolution: int = 0) -> Shell:
    """`resolution` is the number of cubes along the longest side of the scan's bulk.

    With 0, it follows from the number of splats.
    """
    if not 0 <= resolution <= FINEST:
        raise ValueError(f"resolution must be from 0 to {FINEST}")
    rows = visible_rows(cloud)
    if len(rows) < 2:
        raise SplatError("The scan shows no surface to build a mesh on.")
    low, high = np.quantile(cloud.positions[spaced(rows, 100_000)], [0.01, 0.99], axis=0)
    longest = float((high - low).max()) or 1.0
    size = longest / (resolution or np.clip(RESOLUTION * np.cbrt(len(rows) / 1e6), 64, FINEST))
    origin = low - 0.15 * longest - MARGIN * size
    shape = tuple(np.ceil((high - low + 0.3 * longest) / size).astype(int) + 2 * MARGIN)
    sums = _spread(cloud, rows, origin, size, shape)
    advance(0.7)
    corners, quads = _without_crumbs(*_shell(_closed(sums[0] > LEAST_COVER)))
    if not len(quads):
        raise SplatError("The scan shows no surface to build a mesh on. Try a lower resolution.")
    return Shell((origin + size * _settled(corners, sums)).astype(np.float32), quads)


def _spread(
    cloud: Cloud, rows: Indices, origin: Array, size: float, shape: tuple[int, ...]
) -> Array:
    """(4, *shape): each cube's cover, and that times the mean place, from random points."""
    rng, ends = np.random.default_rng(0), np.array(shape) - MARGIN
    centres = ((cloud.positions[rows] - origin) / size).astype(np.float32)
    # What is larger than the grid is sky.
    covers = np.minimum(2 * np.pi * (areas(cloud) * cloud.opacities)[rows] / size**2, max(shape))
    covers *= ((centres > 0) & (centres < shape)).all(axis=1)
    # Small splats can be far denser than needed, and must not take all the points.
    wanted = np.cumsum(np.sqrt(covers * np.maximum(covers, 0.25)), dtype=float)
    count = min(SAMPLES, int(24 * wanted[-1]))
    step = wanted[-1] / max(count, 1)
    chosen = np.searchsorted(wanted, (np.arange(count) + 0.5) * step)
    worth = step * np.sqrt(covers[chosen] / np.maximum(covers[chosen], 0.25))
    advance(0.2)
    steps = rng.standard_normal((count, 3), np.float32).clip(-2, 2)
    steps *= cloud.scales.take(rows[chosen], axis=0) / np.float32(size)
    turns = to_matrices(cloud.rotations.take(rows[chosen], axis=0))
    points = centres.take(chosen, axis=0) + np.einsum("nij,nj->ni", turns, steps)
    advance(0.5)
    worth *= ((points >= MARGIN) & (points < ends)).all(axis=1)
    cubes = np.ravel_multi_index(tuple(points.T.clip(0, max(shape)).astype(int)), shape, "clip")
    sums = np.empty((4, *shape), np.float32)
    for total, values in zip(sums, (1, *points.T), strict=True):
        total.flat = np.bincount(cubes, worth * values, total.size)
    return sums


def _closed(filled: Mask) -> Mask:
    """With holes of up to two cubes filled in."""
    for combine, axis in product((np.logical_or, np.logical_and), range(3)):
        filled = combine(filled, combine(np.roll(filled, 1, axis), np.roll(filled, -1, axis)))
    return filled


def _shell(filled: Mask) -> tuple[Indices, Indices]:
    """The (n, 3) corners in the grid, and the quads between filled and empty cubes."""
    faces = []
    for axis in range(3):
        u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)[1:]
        ring = np.array([0 * u, u, u + v, v])
        before = np.roll(filled, 1, axis)
        faces.append(np.argwhere(before & ~filled)[:, None] + ring)
        faces.append(np.argwhere(filled & ~before)[:, None] + ring[::-1])
    keys = np.ravel_multi_index(tuple(np.concatenate(faces).reshape(-1, 3).T), filled.shape)
    used, quads = np.unique(keys, return_inverse=True)
    return np.column_stack(np.unravel_index(used, filled.shape)), quads.reshape(-1, 4)


def _without_crumbs(corners: Indices, quads: Indices) -> tuple[Indices, Indices]:
    pieces = components(len(corners), quads[:, :3].ravel(), quads[:, 1:].ravel())[quads[:, 0]]
    used, kept = np.unique(quads[np.bincount(pieces)[pieces] >= LEAST_FACES], return_inverse=True)
    return corners[used], kept.reshape(-1, 4)


def _settled(corners: Indices, sums: Array) -> Array:
    """The eight cubes at a corner count most, and the next ones smooth it and bridge holes."""
    flat, strides = sums.reshape(4, -1), np.array(sums.strides[1:]) // sums.itemsize
    keys, total = corners @ strides, np.zeros((4, len(corners)))
    for step in product((-2, -1, 0, 1), repeat=3):
        share = 0.06 ** sum(along in (-2, 1) for along in step)
        cubes = flat.take(keys + strides @ step, axis=1)
        # Or dense furniture would lift the floor round it.
        total += cubes * (share / np.maximum(cubes[0], 1))
    middles = (total[1:] + 1e-9 * corners.T) / (total[0] + 1e-9)
    settled: Array = middles.T + THICKNESS * (corners - middles.T)
    return settled

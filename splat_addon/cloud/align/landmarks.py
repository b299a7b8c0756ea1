"""Places that stand out in a scan, described so that they are known in any pose.

A landmark's surroundings are split into shells, and each shell's shape and colours into spherical
harmonics. The products of two shells' harmonics of one degree do not change under rotation
(Bartók, Kondor and Csányi, "On representing chemical environments", 2013), and the harmonics of
degree 1 are vectors, which give the rotation between two landmarks that match.
"""

from typing import NamedTuple

import numpy as np

from ..cloud import Floats, Indices
from ..neighbours import Grid, voxels
from .level import Level, tables

PER_LEVEL = 700
CANDIDATES = 12_000
RADIUS = 5.5
"""In cubes."""
LEAST_CUBES = 25
SHELLS = np.array([0.2, 0.5, 0.8], np.float32)
"""Their middles, as shares of the radius."""
LEAST_CONTRAST = 0.05
"""Colours are scaled to one contrast, but noise on a plain wall is not blown up to it."""
PEAK_KERNELS = np.array([[1.5], [6]], np.float32)
"""Twice the variances, in cubes, of the two Gaussians whose difference finds landmarks."""
COLOR_IN_CUBES = 4
"""A change of 1 in colour stands out as much as a bump this high."""


class Landmarks(NamedTuple):
    positions: Floats
    radii: Floats
    signatures: Floats
    """(n, k) that do not change with the pose."""
    vectors: Floats
    """(n, v, 3) that turn with the scan."""


def _presence(level: Level) -> Floats:
    """A full cube counts as one, however many splats training spent on it."""
    presence: Floats = level.masses / (level.masses + 0.5 * np.median(level.masses))
    return presence


def landmarks_of(level: Level) -> Landmarks:
    presence, radius = _presence(level), RADIUS * level.size
    centres = _peaks(level, presence)
    pairs = Grid(level.positions, radius).pairs(centres)
    moments = np.zeros((len(centres), 4 * len(SHELLS), 16), np.float32)
    for rows, near, filled in tables(pairs):
        offsets = (level.positions[near] - centres[rows, None]) / np.float32(radius)
        moments[rows] = _moments(offsets, level.colors[near], presence[near] * filled)
    kept = pairs.counts >= LEAST_CUBES
    moments = moments[kept]
    radii = np.full(len(moments), radius, np.float32)
    return Landmarks(centres[kept], radii, _signatures(moments), moments[:, :, 1:4])


def _best_trained(level: Level) -> Indices:
    """The cubes of the regions that have the most splats to a cube."""
    regions = voxels(level.positions, 8 * level.size)
    crowding = regions.sums(level.counts) / (regions.counts() + 8)
    return np.argsort(-crowding[regions.labels])[:CANDIDATES]


def _peaks(level: Level, presence: Floats) -> Floats:
    """Where colour or shape differs most from its surroundings."""
    chosen = _best_trained(level)
    centres = level.positions[chosen]
    pairs = level.grid.pairs(centres)
    values = np.column_stack([level.positions / level.size, COLOR_IN_CUBES * level.colors])
    strengths, places = np.zeros(len(centres)), centres.copy()
    for rows, near, filled in tables(pairs):
        around = values[near] - values[chosen[rows], None]
        squares = np.einsum("nki,nki->nk", around[..., :3], around[..., :3])
        kernels = np.exp(-squares[:, None] / PEAK_KERNELS)
        kernels *= (presence[near] * filled)[:, None]
        totals = kernels.sum(axis=2, keepdims=True)
        narrow, wide = (kernels @ around / totals).transpose(1, 0, 2)
        # A few lone cubes are floaters, however much they stand out.
        strengths[rows] = np.linalg.norm(narrow - wide, axis=1) * np.minimum(totals[:, 0, 0], 3)
        places[rows] += narrow[:, :3] * level.size
    rivals = Grid(centres, 1.5 * level.size).pairs(centres)
    best = np.maximum.reduceat(strengths[rivals.points], np.cumsum(rivals.counts) - rivals.counts)
    peaks = np.flatnonzero(strengths >= best)
    return places[peaks[np.argsort(-strengths[peaks])[:PER_LEVEL]]]


def _moments(offsets: Floats, colors: Floats, weights: Floats) -> Floats:
    """(n, shells × channels, harmonics) of (n, k, 3) offsets within the unit ball."""
    distances = np.sqrt(np.einsum("nki,nki->nk", offsets, offsets))
    weights = weights * np.clip(4 * (1 - distances), 0, 1)
    weights /= weights.sum(axis=1, keepdims=True)
    colors = colors - weights[:, None] @ colors
    contrast = np.sqrt((weights[:, None] @ colors**2).sum(axis=2, keepdims=True))
    colors /= contrast + LEAST_CONTRAST
    channels = np.concatenate([np.ones_like(colors[..., :1]), colors], axis=2)
    shells = np.exp(-(((distances[:, None] - SHELLS[:, None]) / 0.2) ** 2)) * weights[:, None]
    shells /= np.sqrt(shells.sum(axis=2, keepdims=True) + 1e-3)
    mixed = shells[:, :, None] * channels.transpose(0, 2, 1)[:, None]
    directions = offsets / (distances[..., None] + 0.1)
    moments: Floats = mixed.reshape(len(offsets), 4 * len(SHELLS), -1) @ _harmonics(directions)
    return moments


def _harmonics(directions: Floats) -> Floats:
    """Solid harmonics up to degree 3, which unlike a splat's fade towards the centre."""
    x, y, z = np.moveaxis(directions, -1, 0)
    flat, across, zz = x * x + y * y, x * x - y * y, z * z
    first = [np.ones_like(x), x, y, z]
    second = [3**0.5 * x * y, 3**0.5 * y * z, 3**0.5 * z * x, 0.75**0.5 * across, zz - flat / 2]
    third = [
        0.625**0.5 * y * (3 * x * x - y * y),
        0.625**0.5 * x * (x * x - 3 * y * y),
        15**0.5 * x * y * z,
        3.75**0.5 * z * across,
        0.375**0.5 * x * (4 * zz - flat),
        0.375**0.5 * y * (4 * zz - flat),
        z * (zz - 1.5 * flat),
    ]
    return np.stack(first + second + third, axis=-1)


def _signatures(moments: Floats) -> Floats:
    upper = np.triu_indices(moments.shape[1])
    parts = [moments[:, :, 0]]
    for degree in (1, 2, 3):
        band = moments[:, :, degree**2 : (degree + 1) ** 2]
        # The products' square root changes as evenly as the moments themselves do.
        left, lengths, _ = np.linalg.svd(band, full_matrices=False)
        root = left * lengths[:, None] @ left.transpose(0, 2, 1)
        parts.append(
            root[:, *upper]
            * np.float32(np.where(upper[0] == upper[1], 1, 2**0.5))
            * (2 * degree + 1) ** 0.5
        )
    return np.concatenate(parts, axis=1)

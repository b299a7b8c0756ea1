"""Where each of two scans has a surface, in cubes that grow as the splats thin out."""

from dataclasses import dataclass

import numpy as np

from ..cloud import Array, Indices
from ..neighbours import Grid, Voxels, voxels

LEAST_SPLATS = 48
"""Round a cube, to tell whether a scan is missing there or only sparse."""
REGIONS = 3000
OCTAVES = 24


@dataclass(frozen=True, eq=False)
class Regions:
    cubes: Voxels
    """The smallest cubes, of both scans' splats."""
    centres: Array
    """(cubes, 3)."""
    surfaces: Array
    """(cubes, 2) how much surface each scan has in a cube."""
    balance: Array
    """(cubes, 2) each scan's share of the surface round a cube."""
    labels: Indices
    """(cubes,) a few thousand compact regions, with about as many splats each."""


def regions_of(positions: Array, surfaces: Array, size: float) -> Regions:
    """Of (n, 3) splats and the (n, 2) surface that each adds to either scan."""
    cubes = voxels(positions, size)
    centres = cubes.means(positions, np.ones(len(positions), np.float32))
    own = np.column_stack([cubes.sums(surfaces), cubes.counts()])
    balance, labels = np.full((len(cubes), 2), np.nan), np.full(len(cubes), -1)
    for octave in range(OCTAVES):
        larger = voxels(centres, size * 2**octave)
        sums, last = larger.sums(own), octave == OCTAVES - 1
        waiting = np.flatnonzero(np.isnan(balance[:, 0]))
        asked, back = np.unique(larger.labels[waiting], return_inverse=True)
        around = _around(larger.means(centres, own[:, 2]), sums, asked, size * 2**octave)[back]
        known = last | (around[:, 2] >= min(LEAST_SPLATS, len(positions)))
        balance[waiting[known]] = around[known, :2] / around[known, :2].sum(axis=1, keepdims=True)
        full = (labels < 0) & (last | (sums[larger.labels, 2] >= len(positions) / REGIONS))
        labels[full] = labels.max() + 1 + np.unique(larger.labels[full], return_inverse=True)[1]
        if known.all() and labels.min() >= 0:
            break
    return Regions(cubes, centres, own[:, :2], balance, labels)


def _around(centres: Array, values: Array, asked: Indices, size: float) -> Array:
    """Sums over the neighbours too, so that a cube's wall between two surfaces parts nothing."""
    pairs = Grid(centres, 1.3 * size).pairs(centres[asked])
    return np.add.reduceat(values[pairs.points], np.cumsum(pairs.counts) - pairs.counts)

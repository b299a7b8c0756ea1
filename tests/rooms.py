"""A generated room, with z up and its floor at height 0, and floaters to plant in any scan."""

from dataclasses import replace

import numpy as np

from splat_addon.cloud import SH_C0
from splat_addon.cloud.neighbours import Grid, voxels
from splat_addon.cloud.rows import blank, joined, take

GREY = 0.7


def box(low, high, step, seed=0):
    """Flat grey splats on all six sides, about `step` apart."""
    rng, sides = np.random.default_rng(seed), []
    for axis in range(3):
        for level in low[axis], high[axis]:
            ranges = [np.arange(a + step / 2, b, step) for a, b in zip(low, high, strict=True)]
            ranges[axis] = [level]
            places = np.stack(np.meshgrid(*ranges), axis=-1).reshape(-1, 3)
            side = blank(len(places), 0)
            side.positions[:] = places + rng.normal(0, step / 30, places.shape)
            side.scales[:] = np.where(np.arange(3) == axis, step / 50, step * 0.8)
            side.rotations[:, 0], side.opacities[:], side.sh[:] = 1, 1, (GREY - 0.5) / SH_C0
            sides.append(side)
    return joined(sides)


def room(step=0.08):
    """Closed, 6 × 5 × 2.6, with a chest and a cupboard in it."""
    parts = [
        ((-3, -2.5, 0), (3, 2.5, 2.6)),
        ((1.5, 1, 0), (2.6, 2, 0.8)),
        ((-2.8, 1.6, 0), (-1.6, 2.2, 1.2)),
    ]
    return joined([box(low, high, step) for low, high in parts])


def with_floaters(cloud, singles=300, clumps=30, clearance=0.03, enlarge=1, seed=0):
    """The scan, then single floaters, then clumps of 5 to 60. They are copies of its own splats,
    in the air of its box, at least `clearance` of the box's diagonal from any of them."""
    rng = np.random.default_rng(seed)
    low, high = np.quantile(cloud.positions[::7], [0.02, 0.98], axis=0)
    size = np.linalg.norm(high - low)
    places = rng.uniform(low - 0.1 * size, high + 0.1 * size, (20 * (singles + clumps), 3))
    thinned = cloud.positions[voxels(cloud.positions, clearance * size / 4).firsts]
    places = places[Grid(thinned, clearance * size).counts(places) == 0]
    members = np.repeat(places[singles : singles + clumps], rng.integers(5, 61, clumps), axis=0)
    places = np.vstack([places[:singles], members + rng.normal(0, 0.003 * size, members.shape)])
    copies = take(cloud, rng.integers(len(cloud), size=len(places)))
    return joined(
        [cloud, replace(copies, positions=places.astype("f4"), scales=copies.scales * enlarge)]
    )

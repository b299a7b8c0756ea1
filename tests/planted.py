"""Plants floaters in a scan."""

from dataclasses import replace

import numpy as np

from splat_addon.cloud.neighbours import Grid, voxels
from splat_addon.cloud.rows import joined, take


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

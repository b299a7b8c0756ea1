"""Picks out splats by their own values."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .cloud import Cloud, Floats, Indices, Mask
from .rows import cut_to_degree, spaced, take
from .surface import colors, radii


def sizes(cloud: Cloud) -> Floats:
    """(n,) each splat's length, from one standard deviation before its centre to one after."""
    return 2 * radii(cloud.scales)[0]


def by_color(cloud: Cloud, color: ArrayLike, tolerance: float) -> Mask:
    """Those with no channel further than `tolerance` from a display-encoded colour."""
    differences = colors(cloud).clip(0, 1) - np.asarray(color, np.float32)
    red, green, blue = abs(differences.T) <= tolerance
    near: Mask = red & green & blue
    return near


def visible_rows(cloud: Cloud) -> Indices:
    """Of the splats that are whole, and not clear."""
    with np.errstate(all="ignore"):
        sums = sum(np.einsum("ij->i", x) for x in (cloud.positions, cloud.scales, cloud.rotations))
    return np.flatnonzero(np.isfinite(sums) & (cloud.opacities > 0))


def shapes_at(cloud: Cloud, rows: Indices) -> Cloud:
    """A copy of these splats, without the bulk of their view-dependent colour and extras."""
    return take(replace(cut_to_degree(cloud, 0), extras={}), rows)


def visible_sample(cloud: Cloud, most: int) -> Cloud:
    rows = visible_rows(cloud)
    return shapes_at(cloud, spaced(rows, most))

"""What a scan's splats say about the surface that they stand for."""

import numpy as np
from numpy.typing import NDArray

from .cloud import SH_C0, Array, Cloud, Floats
from .rows import spaced

BULK_SHARE = 0.95
"""The rest of a scan is mostly strays and sky."""


def bulk(positions: Array, share: float = BULK_SHARE) -> tuple[NDArray[np.float64], float]:
    """The middle and the radius of a sphere round this share of the (n, 3) points, n > 0."""
    sample = spaced(positions, 100_000).astype(float)
    tail = (1 - share) / 2
    middle = np.quantile(sample, [tail, 1 - tail], axis=0).mean(axis=0)
    return middle, float(np.quantile(np.linalg.norm(sample - middle, axis=1), share)) or 1.0


def radii(scales: Floats) -> tuple[Floats, Floats, Floats]:
    """Of (n, 3) scales: the longest, the middle and the shortest. `np.sort` is far slower."""
    x, y, z = scales.T
    high, low = np.maximum(x, y), np.minimum(x, y)
    return np.maximum(high, z), np.minimum(high, np.maximum(low, z)), np.minimum(low, z)


def areas(cloud: Cloud) -> Floats:
    """(n,) the product of each splat's two longest standard deviations."""
    longest, middle, _ = radii(cloud.scales)
    return longest * middle


def weights(cloud: Cloud) -> Floats:
    """(n,) how much surface each splat shows: its opacity times its area, seen face on.

    The largest twentieth count as no larger than the rest, or a few in the sky would outweigh all.
    """
    shown = areas(cloud)
    if len(shown):
        shown = np.minimum(shown, np.nanquantile(spaced(shown, 100_000), BULK_SHARE))
    return (2 * np.pi * shown * cloud.opacities).astype(np.float32)


def colors(cloud: Cloud) -> Floats:
    """(n, 3) display-encoded RGB, averaged over all directions, and not clipped."""
    return (0.5 + SH_C0 * cloud.sh[:, 0]).astype(np.float32, copy=False)


def constant_sh(colors: Array) -> Floats:
    """The `sh[:, 0]` of these display-encoded colours, of any shape."""
    return ((colors - 0.5) / SH_C0).astype(np.float32, copy=False)

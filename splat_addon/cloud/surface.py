"""What a scan's splats say about the surface that they stand for."""

import numpy as np
from numpy.typing import NDArray

from .cloud import SH_C0, Cloud, Floats
from .quaternions import Array, to_matrices

BULK_SHARE = 0.95
"""The rest of a scan is mostly strays and sky."""


def bulk(positions: Array, share: float = BULK_SHARE) -> tuple[NDArray[np.float64], float]:
    """The middle and the radius of a sphere round this share of the (n, 3) points, n > 0."""
    sample = positions[:: len(positions) // 100_000 + 1].astype(float)
    tail = (1 - share) / 2
    middle = np.quantile(sample, [tail, 1 - tail], axis=0).mean(axis=0)
    return middle, float(np.quantile(np.linalg.norm(sample - middle, axis=1), share)) or 1.0


def areas(cloud: Cloud) -> Floats:
    """(n,) the product of each splat's two longest standard deviations."""
    x, y, z = cloud.scales.T
    largest: Floats = np.maximum(np.maximum(x * y, y * z), z * x)
    return largest


def weights(cloud: Cloud) -> Floats:
    """(n,) how much surface each splat shows: its opacity times its area, seen face on.

    The largest twentieth count as no larger than the rest, or a few in the sky would outweigh all.
    """
    shown = areas(cloud)
    if len(shown):
        shown = np.minimum(shown, np.nanquantile(shown[:: len(shown) // 100_000 + 1], BULK_SHARE))
    return (2 * np.pi * shown * cloud.opacities).astype(np.float32)


def normals(cloud: Cloud) -> Floats:
    """(n, 3) each splat's shortest axis, of unit length and either sign."""
    axes = to_matrices(cloud.rotations)
    return axes[np.arange(len(cloud)), :, cloud.scales.argmin(axis=1)].astype(np.float32)


def flatness(cloud: Cloud) -> Floats:
    """(n,) how far to trust a splat's normal: 1 for a disc, 0 for a ball or a needle."""
    least, middle, _ = np.sort(cloud.scales, axis=1).T
    flat: Floats = (middle - least) / np.maximum(middle, np.finfo(np.float32).tiny)
    return flat


def colors(cloud: Cloud) -> Floats:
    """(n, 3) display-encoded RGB, averaged over all directions, and not clipped."""
    return (0.5 + SH_C0 * cloud.sh[:, 0]).astype(np.float32, copy=False)

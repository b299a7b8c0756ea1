"""The steps of encoding that the formats share."""

import numpy as np
from numpy.typing import NDArray

from ..cloud import Bytes, Cloud, Floats
from ..cloud.threads import SLAB_ROWS, slabs

TINY = float(np.finfo(np.float32).tiny)
# What a flat splat gets where a format stores logarithms, as a share of its shorter radius.
DISC_THICKNESS = 1e-3


def lean_slabs(count: int) -> list[slice]:
    """Shorter for a small cloud, whose encoding would otherwise take more memory than it has."""
    return slabs(count, SLAB_ROWS // 4 * min(max(count // 100_000, 1), 4))


def is_flat(cloud: Cloud) -> bool:
    """Whether it is a 2DGS scan: nothing but discs."""
    return not (cloud.scales[:1, 2].any() or cloud.scales[:, 2].any())


def log_scales(scales: Floats) -> Floats:
    """Of (n, 3) scales, and finite: a scale of 0 counts as far thinner than the splat's others."""
    scales = np.abs(scales)
    if not scales.all():
        least = np.where(scales > 0, scales, np.inf).min(axis=1, keepdims=True)
        scales = np.where(scales > 0, scales, np.nan_to_num(DISC_THICKNESS * least, posinf=0))
    logs: Floats = np.log(np.maximum(scales, TINY))
    return logs


def smallest_three_of(quaternions: Floats) -> tuple[Bytes, Floats]:
    """Of (n, 4) quaternions: where each one's largest component is, and the others as (3, n) 0…1.

    The inverse of `decoding.smallest_three`.
    """
    a, b, c, d = components = np.ascontiguousarray(quaternions.T)
    largest, value = np.zeros(len(a), np.uint8), a
    for index in (1, 2, 3):
        larger = np.abs(components[index]) > np.abs(value)
        largest[larger] = index
        value = np.where(larger, components[index], value)
    others = np.stack(
        [np.where(largest > 0, a, b), np.where(largest > 1, b, c), np.where(largest > 2, c, d)]
    )
    return largest, 0.5 + others / np.copysign(np.sqrt(2 * (a * a + b * b + c * c + d * d)), value)


def quantized(fractions: NDArray[np.floating], bits: int) -> NDArray[np.uint32]:
    """0…1 as the nearest of 0…2^bits − 1. What lies outside is clamped."""
    steps: NDArray[np.uint32] = (fractions.clip(0, 1) * (2**bits - 1) + 0.5).astype(np.uint32)
    return steps


def beyond(count: int, what: str) -> list[str]:
    """The loss, if there is one. `what` is such as "colour beyond ±4"."""
    return [f"Clamped {what} in {count:,} splat{'s' * (count != 1)}."] if count else []


def as_bytes(steps: NDArray[np.floating], splat_axis: int = 0) -> tuple[Bytes, int]:
    """The nearest of 0…255, and the number of splats with a value that had to be clamped."""
    rounded, clamped = np.rint(steps), 0
    if rounded.min() < 0 or rounded.max() > 255:
        outside = np.nonzero((rounded < 0) | (rounded > 255))[splat_axis]
        clamped = int(np.count_nonzero(np.bincount(outside)))
        rounded.clip(0, 255, out=rounded)
    return rounded.astype(np.uint8), clamped

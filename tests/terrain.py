"""A generated scan with shape and texture at every size, as aligning needs."""

from functools import cache

import numpy as np

from splat_addon.cloud import SH_C0, Cloud


def terrain(seed=0, capture=0, count=12_000, span=(-1, 1)):
    """Hills over a `span` of x and -0.7 < y < 0.7. Each capture has splats of its own."""
    rng = np.random.default_rng([seed, capture])
    flat = rng.uniform((span[0], -0.7), (span[1], 0.7), (count, 2))
    waves, phases, mixing = _waves(seed)
    height, *colors = (np.sin(flat @ waves + phases) @ mixing).T
    size = 1.1 * np.sqrt(1.4 * (span[1] - span[0]) / count)
    arrays = (
        np.column_stack([flat, 0.05 * height]),
        size * rng.uniform(0.7, 1.3, (count, 3)),
        np.tile([1, 0, 0, 0], (count, 1)),
        rng.uniform(0.5, 0.9, count),
        (0.1 * np.column_stack(colors)[:, None] - 0.05) / SH_C0,
    )
    return Cloud(*(array.astype(np.float32) for array in arrays))


def strips(*spans, count=7000):
    """Captures of one terrain, in their true places."""
    return [terrain(0, capture, count, span) for capture, span in enumerate(spans)]


@cache
def _waves(seed):
    rng = np.random.default_rng(seed)
    lengths, angles = np.geomspace(3, 30, 60), rng.uniform(0, 2 * np.pi, 60)
    mixing = rng.normal(size=(60, 4)) / 6
    mixing[:, 0] *= 10 / lengths
    return lengths * [np.cos(angles), np.sin(angles)], rng.uniform(0, 2 * np.pi, 60), mixing

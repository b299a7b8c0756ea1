"""Finds the pixels in which blur mixes a near mesh with a far one. Engines give just one depth."""

from dataclasses import dataclass

import numpy as np

from ...cloud.cloud import Floats
from ...render.layers import FAR
from . import blur
from .layering import soften, widen
from .raster import Pieces, depths
from .timeline import Timeline

SAMPLES = 16
LEAST_STEP = 0.03
"""In log₂ depth. Less than this is one surface."""


@dataclass(frozen=True)
class Sweep:
    mixes: Floats
    """(height, width, 4), as `passes.MIXES`."""
    glass: Floats
    """The least depth of anything clear, in any sample."""


def sweep(timeline: Timeline, pieces: Pieces) -> Sweep:
    shape = timeline.camera.size[::-1]
    nearest, glass = np.full(shape, FAR), np.full(shape, FAR)
    furthest, total, hits = np.zeros((3, *shape), np.float32)
    for index in range(SAMPLES):
        time = blur.shutter_time(timeline.render, index / (SAMPLES - 1)) if timeline.moves else 0
        camera = timeline.sample(time, index, SAMPLES)
        placed = pieces.at(timeline.time)
        solid = [x for x in placed if x[0].surface.clear <= 0 and not x[0].surface.cut_out]
        depth = depths(solid, camera)
        hit = depth < FAR
        np.minimum(nearest, depth, out=nearest)
        np.maximum(furthest, depth, out=furthest, where=hit)
        total += np.log2(depth, out=np.zeros_like(total), where=hit)
        hits += hit
        if refracting := [x for x in placed if x[0].surface.refracts]:
            np.minimum(glass, depths(refracting, camera), out=glass)
    low, high = np.log2(nearest), np.log2(np.maximum(furthest, nearest))
    mixed = (high - low > LEAST_STEP) & (glass > nearest)
    share = (total / np.maximum(hits, 1) - low) / np.maximum(high - low, LEAST_STEP) * mixed
    share = soften(share) / np.maximum(soften(mixed.astype(np.float32)), 1e-3)
    return Sweep(np.stack([low, high, share, mixed], axis=-1, dtype=np.float32), widen(glass))

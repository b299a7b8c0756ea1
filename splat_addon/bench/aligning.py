"""How often, how exactly and how fast pairs cut from a scan are aligned."""

from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np

from ..cloud import Cloud
from ..cloud.align import align
from ..cloud.rows import cut_to_degree
from ..errors import PoorFitError
from .pairs import cut

MAX_DEGREES = 0.5
MAX_SHARE = 0.005
GAP = -0.05


def align_figures(cloud: Cloud, pairs: int, seed: int = 0) -> dict[str, Any]:
    cloud, seeds = cut_to_degree(cloud, 0), range(seed, seed + pairs)
    return {
        "alike": trial(cloud, seeds),
        "unlike": trial(cloud, seeds, unlike=True),
        "apart": trial(cloud, seeds, overlap=GAP),
    }


def trial(cloud: Cloud, seeds: range, overlap: float = 0.4, unlike: bool = False) -> dict[str, Any]:
    errors, seconds = [], []
    for seed in seeds:
        pair = cut(cloud, seed, overlap, unlike)
        start, fit = perf_counter(), None
        with suppress(PoorFitError):
            fit = align(pair.moving, pair.fixed)
        seconds.append(perf_counter() - start)
        if fit:
            errors.append(pair.errors(fit.matrix))
    right = sum(degrees < MAX_DEGREES and share < MAX_SHARE for degrees, share in errors)
    figures: dict[str, Any] = {
        "on_target": right,
        "off_target": len(errors) - right,
        "refused": len(seeds) - len(errors),
        "longest_seconds": max(seconds),
    }
    if errors:
        degrees, share = np.median(errors, axis=0).tolist()
        figures |= {"median_degrees": degrees, "median_percent": 100 * share}
    return figures

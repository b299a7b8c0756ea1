"""Cuts each pixel's splats into four layers, for a compositor that knows the depth of meshes.

Fixed depths would band, so every pixel has its own cuts: at the mean depth of its splats, and then
at the means of both halves. Where a mesh is expected, one cut lies exactly there. All it takes is
a few ordinary draws with a limit for each pixel, so it works with every sorter and rasteriser.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..cloud.cloud import Floats

FAR = np.float32(2**30)
"""The depth of a pixel with nothing in it."""
FAINT = 1e-3
"""Less opacity than any one splat has."""


@dataclass(frozen=True)
class Drawn:
    """The splats before some limit. Both are (height, width, 4), as a Picture's images."""

    color: Floats
    sums: Floats


@dataclass(frozen=True)
class Cuts:
    depths: tuple[Floats, Floats, Floats]
    """(height, width) each, in rising order."""
    bounds: tuple[Floats, Floats]
    """No splat lies before the first or beyond the second."""


type Draw = Callable[[Floats | None], Drawn]


def find_cuts(
    draw: Draw, surface: Floats, glass: Floats, exact: bool = True
) -> tuple[Cuts, list[Drawn]]:
    """The cuts, and what lies before each and before infinity.

    `surface` is where a mesh is expected and `glass`, if before it, where one is seen through; in
    such a pixel, those two are the second and third cuts. Unless the draws are `exact`, splats may
    turn up later where these show none.
    """
    total = draw(None)
    expected, glazed = surface < FAR, glass < surface
    low, high = np.zeros_like(surface), np.full_like(surface, FAR)
    if exact and expected.any():
        before = draw(surface).sums[..., 3]
        none_before, all_before = before < FAINT, before > total.sums[..., 3] - FAINT
        low = np.where(expected & none_before & ~all_before, surface, low)
        high = np.where(all_before, surface, high)
        expected &= ~(none_before | all_before)
    middle = np.where(glazed, glass, _mean_depth(total.sums, low, high))
    half = draw(middle)
    first = _mean_depth(half.sums, np.minimum(low, middle), middle)
    first = np.where(expected & (surface < middle), surface, first)
    third = _mean_depth(total.sums - half.sums, middle, np.maximum(high, middle))
    third = np.where(glazed | (expected & (surface >= middle)), surface, third)
    cuts = Cuts((first, middle, third), (np.minimum(low, first), np.maximum(high, third)))
    return cuts, [draw(first), half, draw(third), total]


def spans(cuts: Cuts, fronts: list[Drawn]) -> tuple[Floats, Floats]:
    """Where the layers start and end, (height, width, 4) each, as slabs of even density."""
    edges = pairwise([cuts.bounds[0], *cuts.depths, cuts.bounds[1]])
    layers = [fronts[0].sums, *(b.sums - a.sums for a, b in pairwise(fronts))]
    starts, ends = [], []
    for (low, high), sums in zip(edges, layers, strict=True):
        mean = _mean_depth(sums, low, high)
        reach = np.minimum(np.minimum(mean - low, high - mean), mean / 2)
        starts.append(mean - reach)
        ends.append(mean + reach)
    return np.stack(starts, axis=-1), np.stack(ends, axis=-1)


def _mean_depth(sums: Floats, low: Floats, high: Floats) -> Floats:
    """Of the splats between two depths; `high` where there are none."""
    weight = sums[..., 3]
    mean = np.divide(sums[..., 0], weight, out=high.copy(), where=weight > FAINT)
    return np.clip(mean, low, high, out=mean)

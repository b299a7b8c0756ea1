"""Shares the overlap out between scans, so that each surface is there once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, repeat

import numpy as np

from ...errors import PoorFitError
from .. import surface
from ..align import Survey
from ..align.fit import check_aligned
from ..align.similarity import scale_of
from ..cloud import Array, Cloud, Floats, Mask
from ..matrices import moved
from ..progress import advance
from ..threads import in_parallel, slabs
from .regions import Regions, regions_of

WIDTH = 0.5
PRESENT = (0.15, 0.38)
"""Between these shares of the surface at a place, a scan begins to stand in for the other."""
ABSENT = 0.06
MAX_IMBALANCE = 4.0
PEAK = 0.9
"""Light meets less than a splat's peak opacity. At 1, an opaque splat would never fade."""
ENCLOSED = 0.1
"""A scan that has less than this share of its surface to itself lies within the other."""


def blended(clouds: Sequence[Cloud], width: float = WIDTH) -> list[Cloud]:
    """Aligned clouds in one space, faded into each other."""
    shares = seam_shares(clouds, [np.eye(4)] * len(clouds), width)
    return [
        replace(cloud, opacities=faded(cloud.opacities, np.nan_to_num(share, nan=1)))
        for cloud, share in zip(clouds, shares, strict=True)
    ]


def seam_shares(
    clouds: Sequence[Cloud],
    matrices: Sequence[Array],
    width: float = WIDTH,
    names: Sequence[str] = (),
) -> list[Floats]:
    """For each splat, how much of it is to stay: from 0 to 1, or NaN outside every overlap.

    The fade takes this `width` of an overlap, about its middle. Raises PoorFitError if no two
    of the scans, put in place by their 4×4 matrices, overlap and are aligned.
    """
    surveys = list(map(Survey, clouds, matrices, names or repeat("A scan")))
    splats = list(map(_splats, clouds, matrices))
    shares = [np.full(len(cloud), np.nan, np.float32) for cloud in clouds]
    pairs, refusals = list(combinations(range(len(clouds)), 2)), []
    for step, pair in enumerate(pairs):
        advance((step + 0.5) / len(pairs))
        try:
            size = check_aligned(surveys[pair[0]], surveys[pair[1]])
        except PoorFitError as error:
            refusals.append(error)
            continue
        now = [(splats[i][0], splats[i][1] * np.fmin(shares[i], 1)) for i in pair]
        if not all(surfaces.any() for _, surfaces in now):
            continue
        for index, share in zip(pair, _of_pair(now, size / 4, width), strict=True):
            covered = ~np.isnan(share)
            shares[index][covered] = np.fmin(shares[index][covered], 1) * share[covered]
    if refusals and len(refusals) == len(pairs):
        raise refusals[0]
    return shares


def faded(opacities: Floats, shares: Floats) -> Floats:
    """Opacities that stop this share of the light, so that two halves hide as much as a whole."""
    thinned = (1 - (1 - PEAK * opacities.clip(0, 1)) ** shares) / PEAK
    return np.where(shares < 1, thinned, opacities).astype(np.float32)


def _splats(cloud: Cloud, matrix: Array) -> tuple[Floats, Floats]:
    """Positions and surfaces in the common space. Broken splats have no surface."""
    with np.errstate(all="ignore"):
        positions = moved(cloud.positions, matrix).astype(np.float32)
        surfaces = surface.weights(cloud) * np.float32(scale_of(matrix) ** 2)
        whole = np.isfinite(positions @ np.ones(3, np.float32) + surfaces)
    positions[~whole] = surfaces[~whole] = 0
    return positions, surfaces


def _of_pair(splats: list[tuple[Floats, Floats]], size: float, width: float) -> list[Floats]:
    rows = [np.flatnonzero(surfaces > 0) for _, surfaces in splats]
    first = len(rows[0])
    surfaces = np.zeros((first + len(rows[1]), 2), np.float32)
    surfaces[:first, 0], surfaces[first:, 1] = splats[0][1][rows[0]], splats[1][1][rows[1]]
    positions = np.concatenate([splats[side][0][rows[side]] for side in (0, 1)])
    regions = regions_of(positions, surfaces, size)
    balance = _evened(regions)
    present, claims = _ramp(balance, *PRESENT), _claims(regions, balance > ABSENT, width)
    shares = []
    for side, labels in enumerate(np.split(regions.cubes.labels, [first])):
        # A scan gives way only as far as the other is there to take over.
        other = present[:, 1 - side]
        of_cubes = np.where(other > 0, 1 - other * claims[:, 1 - side], np.nan)
        shares.append(np.full(len(splats[side][0]), np.nan, np.float32))
        shares[side][rows[side]] = of_cubes[labels]
    return shares


def _evened(regions: Regions) -> Array:
    """The balance, had both scans spent as much splat area on a surface."""
    first, second = regions.balance[regions.balance.min(axis=1) > ABSENT].T
    ratio = np.median(first / second) if len(first) else 1
    evened: Array = regions.balance * (1, np.clip(ratio, 1 / MAX_IMBALANCE, MAX_IMBALANCE))
    return evened / evened.sum(axis=1, keepdims=True)


def _claims(regions: Regions, present: Mask, width: float) -> Array:
    """(cubes, 2), adding up to 1: a scan's claim grows towards where it is alone."""

    def sums(values: Array) -> Array:
        return np.column_stack([np.bincount(regions.labels, column) for column in values.T])

    counts = regions.cubes.counts()[:, None] * 1.0
    centres = sums(regions.centres * counts) / sums(counts)
    alone = sums(regions.surfaces * ~present[:, ::-1])
    shared = sums(regions.surfaces * present.all(axis=1, keepdims=True)).sum(axis=1)
    own_shares = alone.sum(axis=0) / regions.surfaces.sum(axis=0)
    inner = int(own_shares.argmin())
    to_inner, to_outer = _distances(centres, alone).T[[inner, 1 - inner]]
    # A close-up within a room has no far side to fade towards, and takes over near its own edge.
    depth = np.quantile(to_outer, 0.95, weights=shared + 1e-30, method="inverted_cdf")
    depth *= 0.5 if own_shares[inner] < ENCLOSED else 1.5
    along = to_outer / np.minimum(to_inner + to_outer, depth)
    claim = _ramp(along, 0.5 - width / 2, 0.5 + width / 2 + 1e-6)[regions.labels]
    return np.column_stack([claim, 1 - claim][:: 1 - 2 * inner])


def _distances(points: Array, surfaces: Array) -> Array:
    """(n, 2) about how far each point is from two surfaces, given as (n, 2) areas at the points.

    A plane's areas over the sixth power of their distance add up to π/2 over the fourth power of
    the plane's. A floater, with next to no area, counts only close by.
    """
    middle, radius = surface.bulk(points)
    points, areas = (points - middle) / radius, surfaces / radius**2
    seeds = np.flatnonzero(areas.any(axis=1))
    lengths = (points**2).sum(axis=1)

    def nearness(rows: slice) -> Array:
        squares = lengths[rows, None] + lengths[seeds] - 2 * points[rows] @ points[seeds].T
        squares = np.abs(squares) + 1e-4
        near: Array = (1 / (squares * squares * squares)) @ areas[seeds]
        return near

    near: Array = np.concatenate(in_parallel(nearness, slabs(len(points), 128)))
    return (near + 1e-12) ** -0.25


def _ramp(values: Array, low: float, high: float) -> Array:
    along = np.clip((values - low) / (high - low), 0, 1)
    return along * along * (3 - 2 * along)

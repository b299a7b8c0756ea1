"""Finds the rotation, translation and scale that put one scan on another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import PoorFitError, SplatError
from ..cloud import Array, Cloud, Matrix
from ..progress import part, shares
from . import search
from .fit import Fit
from .similarity import between
from .survey import Survey

__all__ = ["LEAST_PAIRS", "Fit", "Placement", "Survey", "align", "align_all", "from_points"]

LEAST_PAIRS = 3


@dataclass(frozen=True)
class Placement:
    fit: Fit
    """Its matrix takes the scan to the fixed one, through any others on the way."""
    onto: int | None
    """The moving scan that it was aligned to, or None for the fixed one."""


def align(
    moving: Cloud | Survey,
    fixed: Cloud | Survey,
    start: Array | None = None,
    lock_scale: bool = False,
) -> Fit:
    """From any pose, or from near the 4×4 similarity `start`. Raises PoorFitError.

    The matrix is between the clouds' `positions`, which leave out their `offset`.
    """
    own, other = (scan if isinstance(scan, Survey) else Survey(scan) for scan in (moving, fixed))
    if start is None:
        return search.from_anywhere(own, other, lock_scale)
    return search.from_nearby(own, other, np.asarray(start, np.float64), lock_scale)


def align_all(
    moving: Sequence[Survey], fixed: Survey, nearby: bool = False, lock_scale: bool = False
) -> list[Placement | PoorFitError]:
    """Each scan to the fixed one or to another that has its place, the surest fit first.

    With `nearby`, each is only refined from where it is.
    """
    offers: dict[int, Placement | PoorFitError] = {}
    waiting, start = list(range(len(moving))), np.eye(4) if nearby else None
    onto, base, pose = None, fixed, np.eye(4)
    spans = iter(shares([1] * (len(moving) * (len(moving) + 1) // 2)))
    while waiting:
        for index in waiting:
            try:
                with part(*next(spans)):
                    fit = align(moving[index], base, start, lock_scale)
            except PoorFitError as error:
                offers.setdefault(index, error)
            else:
                offer = Placement(replace(fit, matrix=pose @ fit.matrix), onto)
                offers[index] = max(offers.get(index, offer), offer, key=_sureness)
        onto = max(waiting, key=lambda index: _sureness(offers[index]))
        if isinstance(best := offers[onto], PoorFitError):
            break
        base, pose = moving[onto], best.fit.matrix
        waiting.remove(onto)
    return [offers[index] for index in range(len(moving))]


def _sureness(offer: Placement | PoorFitError) -> float:
    return offer.fit.agreement**2 * offer.fit.overlap if isinstance(offer, Placement) else -1


def from_points(sources: Array, targets: Array, lock_scale: bool = False) -> Matrix:
    """The 4×4 similarity that takes (n, 3) points closest to their (n, 3) targets."""
    if len(sources) != len(targets) or len(sources) < LEAST_PAIRS:
        raise SplatError(f"Aligning by points needs at least {LEAST_PAIRS} whole pairs.")
    for points in (sources, targets):
        if not np.isfinite(points).all():
            raise SplatError("A point is not a number.")
        length, width, _ = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if width <= 0.01 * length:
            raise SplatError("The points lie on one line. Spread them out.")
    return between(sources, targets, lock_scale)

"""Chooses among rough poses, or refuses them all."""

import numpy as np

from ...errors import PoorFitError
from ..cloud import Matrix
from ..matrices import moved
from ..progress import advance, part
from .fit import Fit, polished, settled, slid
from .guesses import Guess, guesses
from .similarity import scale_of
from .survey import Survey

LEAST_AGREEMENT = 0.25
CONVINCING = 0.5
LEAD = 0.15
"""Of a convincing agreement over that of any other pose."""
LANDSLIDE = 2.5
"""A pose with this many times the votes of any other needs less agreement."""
AGREEMENT_BY_VOTES = (80, 200), (0.43, LEAST_AGREEMENT)
"""A pattern that repeats, such as knitting, can collect dozens of votes for a wrong pose."""
CHANCE_VOTES = 8
LOOSE = 0.95
"""A pose that keeps this share of its agreement when pushed is tried again from there."""
SLIDES = 3
NEARBY = 0.7
"""How far refining may move the splats, as a share of the moving scan's median radius."""
SAME = 0.05
"""Poses that differ by less are one."""
SLIVER = 0.12
"""In an overlap this small, parts that only adjoin or resemble each other can agree well."""
FIRST_CUBES = (0.06, 0.16, 0.4)
"""As shares of that radius. Large ones draw a scan in from afar, but slide off a small overlap."""


def from_anywhere(moving: Survey, fixed: Survey, lock_scale: bool) -> Fit:
    with part(0, 0.65):
        candidates = _guesses(moving, fixed, lock_scale)
    with part(0.65, 0.85):
        tried = _tried(moving, fixed, candidates, lock_scale)
    if not tried:
        raise PoorFitError("They have nothing in common that could be found.")
    best = max((fit for fit, _ in tried), key=lambda fit: fit.agreement)
    _check(best)
    same = [_shift(moving, fit.matrix, best.matrix) < SAME for fit, _ in tried]
    votes = max(votes for (_, votes), own in zip(tried, same, strict=True) if own)
    rivals = [entry for entry, own in zip(tried, same, strict=True) if not own]
    leads = best.agreement >= max([CONVINCING, *(fit.agreement + LEAD for fit, _ in rivals)])
    landslide = votes >= LANDSLIDE * max([CHANCE_VOTES, *(votes for _, votes in rivals)])
    backed = best.agreement >= np.interp(votes, *AGREEMENT_BY_VOTES)
    if not (leads and best.overlap > SLIVER) and not (landslide and backed):
        raise PoorFitError(f"No pose stands out: the best has {best}.")
    for _ in range(SLIDES):
        fit = _check(polished(moving, fixed, best.matrix, lock_scale))
        best = slid(moving, fixed, fit.matrix)
        if best.agreement < LOOSE * fit.agreement:
            return fit
        advance(0.9)
    raise PoorFitError("They fit as well when one slides along the other.")


def from_nearby(moving: Survey, fixed: Survey, start: Matrix, lock_scale: bool) -> Fit:
    fits = [Fit(start)]
    smaller = min(fixed.radius, moving.radius * scale_of(start))
    for index, share in enumerate(FIRST_CUBES):
        advance(0.1 * index)
        first = fixed.number_for(share * smaller)
        fits.append(settled(moving, fixed, start, first, lock_scale))
    with part(0.3, 0.8):
        candidates = _guesses(moving, fixed, lock_scale)
    near = [guess for guess in candidates if _shift(moving, guess.matrix, start) < NEARBY]
    with part(0.8, 0.9):
        fits += [fit for fit, _ in _tried(moving, fixed, near, lock_scale)]
    near_fits = (fit for fit in fits if _shift(moving, fit.matrix, start) < NEARBY)
    best = max(near_fits, key=lambda fit: fit.agreement)
    # The further it went, the less the start vouches for it.
    gone = _shift(moving, best.matrix, start)
    least = float(np.interp(gone, (SAME, NEARBY), (LEAST_AGREEMENT, CONVINCING)))
    _check(best, least if best.overlap > SLIVER else CONVINCING)
    return _check(polished(moving, fixed, best.matrix, lock_scale))


def _guesses(moving: Survey, fixed: Survey, lock_scale: bool) -> list[Guess]:
    with part(0, 0.4):
        own = moving.landmarks
    with part(0.4, 0.8):
        return guesses(own, fixed.landmarks, lock_scale)


def _tried(
    moving: Survey, fixed: Survey, candidates: list[Guess], lock_scale: bool
) -> list[tuple[Fit, int]]:
    """The fit and the votes of each guess that is not hopelessly outvoted."""
    tried = []
    for index, guess in enumerate(candidates):
        advance(index / len(candidates))
        if guess.votes * LANDSLIDE**2 >= candidates[0].votes:
            first = fixed.number_for(guess.size)
            tried.append((settled(moving, fixed, guess.matrix, first, lock_scale), guess.votes))
    return tried


def _shift(moving: Survey, matrix: Matrix, other: Matrix) -> float:
    """How far apart two poses put the splats, as a share of the scan's median radius."""
    points = moving.positions[:500]
    apart = moved(moved(points, matrix), np.linalg.inv(other)) - points
    return float(np.median(np.linalg.norm(apart, axis=1))) / moving.radius


def _check(fit: Fit, least: float = LEAST_AGREEMENT) -> Fit:
    if not fit.overlap:
        raise PoorFitError("They overlap too little.")
    if fit.agreement < least:
        raise PoorFitError(f"They fit poorly: {fit}.")
    return fit

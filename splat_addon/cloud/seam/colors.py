"""The grade that makes one scan look like another where they overlap."""

from collections.abc import Sequence

import numpy as np

from ...errors import PoorFitError
from ..align import Survey
from ..align.fit import check_aligned
from ..cloud import Array
from ..grade import NEUTRAL, Grade
from ..matrices import moved
from ..neighbours import voxels
from ..progress import advance

LEAST_SPLATS = 4
"""Of each scan, in a cube whose colours are compared."""
STEPS = 12
RESTRAINT = np.array([0.002, 0.002, 0.002, 0.02, 0.02])
"""How much a mean difference in colour must fall to be worth one stop of exposure, temperature or
tint, or twice the saturation or contrast. A drab overlap says little about the last two."""

type Samples = tuple[Array, Array, Array]
"""(n, 3) colours of the scan to be graded, what they should become, and (n,) weights."""


def matching_grade(scan: Survey, reference: Survey, tones: bool = True) -> Grade:
    """Exposure, temperature and tint, and with `tones` also saturation and contrast.

    Raises PoorFitError unless the scans overlap and are aligned.
    """
    return _fitted(*_samples(scan, reference), tones)


def matching_grades(
    scans: Sequence[Survey], reference: Survey, tones: bool = True
) -> list[Grade | PoorFitError]:
    """Each scan to the reference, or else to one that has been matched to it."""
    found: dict[int, Grade | PoorFitError] = {}
    matched = [(reference, NEUTRAL)]
    for base, grade in matched:
        for index, scan in enumerate(scans):
            advance(len(matched) / (len(scans) + 1))
            if isinstance(found.get(index), Grade):
                continue
            try:
                own, wanted, weights = _samples(scan, base)
            except PoorFitError as error:
                found.setdefault(index, error)
            else:
                found[index] = fitted = _fitted(own, moved(wanted, grade.matrix), weights, tones)
                matched.append((scan, fitted))
    return [found[index] for index in range(len(scans))]


def _samples(scan: Survey, reference: Survey) -> Samples:
    size = check_aligned(scan, reference)
    cubes = voxels(np.concatenate([scan.positions, reference.positions]), size)
    own = np.arange(len(cubes.labels)) < len(scan.positions)
    colors = np.concatenate([scan.colors, reference.colors])
    masses = np.concatenate([scan.masses, reference.masses])
    counts = np.minimum(cubes.sums(own * 1.0), cubes.sums(~own * 1.0))
    both = counts >= LEAST_SPLATS
    if not both.any():
        raise PoorFitError("They overlap too little.")
    first, second = (cubes.means(colors, masses * side + 1e-9)[both] for side in (own, ~own))
    return first, second, counts[both] / (counts[both] + 4 * LEAST_SPLATS)


def _fitted(own: Array, wanted: Array, weights: Array, tones: bool) -> Grade:
    """By Gauss-Newton steps, which discount what was lit or placed differently."""

    def misses(values: Array) -> Array:
        # Both ways, or the noise in `own` would pass for too much contrast.
        matrix = _grade(values).matrix
        return np.hstack([moved(own, matrix) - wanted, own - moved(wanted, np.linalg.inv(matrix))])

    values, free = np.zeros(5), 5 if tones else 3
    prior = np.diag(RESTRAINT[:free] ** 2)
    for _ in range(STEPS):
        now = misses(values)
        squares = (now**2).sum(axis=1)
        trust = weights / (1 + squares / (4 * np.median(squares) + 1e-8))
        nudges = 1e-4 * np.eye(5)[:free]
        slopes = np.array([(misses(values + nudge) - now).ravel() / 1e-4 for nudge in nudges])
        weighted = slopes * np.repeat(trust / trust.sum(), 6)
        pull = weighted @ now.ravel() + prior @ values[:free]
        values[:free] -= np.linalg.solve(weighted @ slopes.T + prior, pull).clip(-1, 1)
    return _grade(values)


def _grade(values: Array) -> Grade:
    return Grade(*values[:3].tolist(), *np.exp2(values[3:].clip(-1, 1)).tolist())

"""Settles a rough pose, and measures how well the scans then agree."""

from dataclasses import dataclass

import numpy as np

from ...errors import PoorFitError
from ..cloud import Array, Matrix
from ..matrices import moved
from .patches import Overlap, Patches
from .refine import LEAST_PLACES, refined
from .similarity import scale_of, taking
from .survey import STEPS, Survey

JUDGED_PLACES = 1500
"""A fit is judged on the level that has about this many cubes in the overlap. Coarser, and chance
agrees too. Finer, and two captures of one thing no longer do."""
LEAST_JUDGED = 150
FINEST_SPLATS = 11
"""Under each kernel. With fewer, a level shows the splats and not the surface."""
PUSH = 1.5
"""In kernel radii."""
ROUGHLY_ALIGNED = 0.15
LEAST_CONTRAST = 0.01
"""Scans whose colour changes by less across a kernel are judged on their shape."""
PLAIN_GAP = 0.04
"""In kernel radii: scans that are judged on their shape agree not at all this far apart."""


@dataclass(frozen=True, eq=False)
class Fit:
    matrix: Matrix
    """4×4, from the moving scan to the fixed one."""
    agreement: float = 0.0
    """The correlation of the scans' detail in the overlap: 0 by chance, and 1 for a copy."""
    overlap: float = 0.0
    """The share of the moving scan's splats that lie on the fixed one."""
    gap: float = 0.0
    """The median distance between the two surfaces, in the fixed scan's units."""

    def __str__(self) -> str:
        return f"agreement {self.agreement:.0%}, overlap {self.overlap:.0%}, gap {self.gap:.2g}"


def settled(moving: Survey, fixed: Survey, matrix: Matrix, first: int, lock_scale: bool) -> Fit:
    """Quickly, from the fixed scan's level `first` down to the one that it is judged on."""
    matrix = refined(moving, fixed, matrix, [first], lock_scale, places=600, steps=8)
    judged, _ = _levels(moving, fixed, matrix, first)
    numbers = [*range(first + 2, judged, 2), judged]
    matrix = refined(moving, fixed, matrix, numbers, lock_scale, places=800, steps=6)
    return _judged(moving, fixed, matrix, judged)


def polished(moving: Survey, fixed: Survey, matrix: Matrix, lock_scale: bool) -> Fit:
    """A settled pose, made exact on the finest levels."""
    judged, finest = _levels(moving, fixed, matrix, _usual_level(moving, fixed, matrix))
    # Sparse scans end on wide kernels, which uneven density biases more than noise harms.
    last = max(finest, min(finest + 2, judged + 5))
    matrix = refined(moving, fixed, matrix, range(judged, last, 2), lock_scale, 5000, steps=6)
    matrix = refined(moving, fixed, matrix, [last], lock_scale, 5000, steps=20)
    return _judged(moving, fixed, matrix, judged)


def slid(moving: Survey, fixed: Survey, matrix: Matrix) -> Fit:
    """The better fit of two pushes, either way along the direction that holds the pose least."""
    number, _ = _levels(moving, fixed, matrix, _usual_level(moving, fixed, matrix))
    overlap = Overlap(moving, fixed, matrix, number, JUDGED_PLACES)
    _, own, other = overlap.compared(matrix)
    # One scan's slopes times the other's, so that noise holds nothing.
    hold = np.einsum("nki,nkj->ij", own.slopes, other.slopes)
    push = PUSH * overlap.radius * np.linalg.eigh(hold + hold.T)[1][:, 0]
    poses = (taking(np.zeros(3), way, np.eye(3)) @ matrix for way in (push, -push))
    fits = (_judged(moving, fixed, pose, number) for pose in poses)
    return max(fits, key=lambda fit: fit.agreement)


def check_aligned(scan: Survey, other: Survey) -> float:
    """Raises PoorFitError unless they lie on each other. Returns the size of the judged cubes."""
    number, _ = _levels(scan, other, np.eye(4), _usual_level(scan, other, np.eye(4)))
    fit = _judged(scan, other, np.eye(4), number)
    if not fit.overlap:
        raise PoorFitError("They overlap too little. Align them first.")
    if fit.agreement < ROUGHLY_ALIGNED:
        raise PoorFitError(f"They do not lie on each other: {fit}. Align them first.")
    return other.level(number).size


def _usual_level(moving: Survey, fixed: Survey, matrix: Matrix) -> int:
    """Of the fixed scan, with cubes to suit the smaller of the two."""
    return fixed.number_for(min(fixed.radius, moving.radius * scale_of(matrix)) / 12)


def _levels(moving: Survey, fixed: Survey, matrix: Matrix, number: int) -> tuple[int, int]:
    """The level to judge on and the finest, worked out from any other and from an estimate."""
    finest = number
    for _ in range(3):
        places, own, other = Overlap(moving, fixed, matrix, number, 2 * JUDGED_PLACES).compared(
            matrix
        )
        if len(places) < LEAST_PLACES:
            break
        splats = np.median(np.minimum(own.counts, other.counts))
        # A surface has four times the cubes for each octave.
        finest = number + min(round(STEPS / 2 * np.log2(splats / FINEST_SPLATS)), 3 * STEPS)
        before = number
        number = min(finest, number + round(STEPS / 2 * np.log2(JUDGED_PLACES / len(places))))
        if number == before:
            break
    return number, finest


def _judged(moving: Survey, fixed: Survey, matrix: Matrix, number: int) -> Fit:
    overlap = Overlap(moving, fixed, matrix, number, JUDGED_PLACES)
    places, own, other = overlap.compared(matrix)
    if len(places) < LEAST_JUDGED:
        return Fit(matrix)
    frames = np.linalg.eigh(own.spreads + other.spreads)[1]
    across = ((own.means - other.means)[:, :3] * frames[:, :, 0]).sum(axis=1)
    gap = float(np.median(np.abs(across)))
    correlation = _texture_correlation(own, other, frames[:, :, 1:])
    agreement = 1 - gap / PLAIN_GAP if correlation is None else correlation
    level = fixed.level(number)
    distances = level.grid.distances(moved(moving.positions[:2000], matrix))
    covered = float(np.mean(distances < level.size))
    return Fit(matrix, max(agreement, 0), covered, gap * overlap.radius)


def _texture_correlation(own: Patches, other: Patches, tangents: Array) -> float | None:
    """Of the colours' slopes along the surface. Those across it are alike wherever it is cut."""
    evened = []
    for patches in (own, other):
        slopes = (patches.slopes[:, 3:] @ tangents).reshape(len(tangents), -1)
        lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
        if np.quantile(lengths, 0.95) < LEAST_CONTRAST:
            return None
        # One strong edge is not to outvote all the texture.
        slopes /= lengths + np.quantile(lengths, 0.75) + LEAST_CONTRAST
        evened.append(slopes / np.linalg.norm(slopes))
    return float((evened[0] * evened[1]).sum())

"""Improves a pose that is about right, by Gauss-Newton steps on shape and colour."""

from collections.abc import Iterable

import numpy as np

from ..cloud import Array, Matrix
from .patches import Overlap, Patches
from .similarity import taking, turn
from .survey import Survey

LEAST_PLACES = 20
# Noise in the slopes makes every step too short.
OVERSHOOT = 1.5
MAX_STEP = 0.4
SETTLED = 0.004
"""In kernel radii."""


def refined(
    moving: Survey,
    fixed: Survey,
    matrix: Matrix,
    numbers: Iterable[int],
    lock_scale: bool,
    places: int,
    steps: int,
) -> Matrix:
    """On these levels of the fixed scan, one after the other."""
    for number in numbers:
        overlap = Overlap(moving, fixed, matrix, number, places)
        for _ in range(steps):
            where, own, other = overlap.compared(matrix)
            if len(where) < LEAST_PLACES:
                break
            step, length = _step(where, own, other, overlap.radius, lock_scale)
            matrix = step @ matrix
            if length < SETTLED:
                break
    return matrix


def _step(
    places: Array, moving: Patches, fixed: Patches, radius: float, lock_scale: bool
) -> tuple[Matrix, float]:
    middle = places.mean(axis=0, dtype=float)
    arms = (places - middle) / radius
    reach = np.sqrt((arms**2).sum(axis=1).mean()) + 1
    motions = _motions(arms / reach)[..., : 6 if lock_scale else 7]
    misses, slopes = _weighted(moving, fixed)
    jacobian = (slopes @ motions).reshape(-1, motions.shape[2])
    stiffness = jacobian.T @ jacobian
    stiffness += (1e-5 * np.trace(stiffness) + 1e-12) * np.eye(len(stiffness))
    change = OVERSHOOT * np.linalg.solve(stiffness, jacobian.T @ misses.ravel())
    length = float(np.linalg.norm(change))
    change *= MAX_STEP / max(length, MAX_STEP)
    linear = turn(change[3:6] / reach) * np.exp(change[6:].sum() / reach)
    return taking(middle, middle + change[:3] * radius, linear), length


def _motions(arms: Array) -> Array:
    """(n, 3, 7) how points move with translation, rotation and scale."""
    shifts = np.broadcast_to(np.eye(3), (len(arms), 3, 3))
    return np.concatenate([shifts, np.cross(arms[:, None], shifts), arms[..., None]], axis=2)


def _weighted(moving: Patches, fixed: Patches) -> tuple[Array, Array]:
    """(n, 6) differences and their (n, 6, 3) slopes, each over the noise to be expected of it."""
    misses, slopes = fixed.means - moving.means, (fixed.slopes + moving.slopes) / 2
    noise = np.sqrt(1 / moving.counts + 1 / fixed.counts + 0.05)[:, None]
    # A patch's centre is sure across its surface, and unsure along it.
    across = np.linalg.inv(np.linalg.cholesky(moving.spreads + fixed.spreads + 0.004 * np.eye(3)))
    misses[:, :3], slopes[:, :3] = (across @ misses[:, :3, None])[..., 0], across @ slopes[:, :3]
    misses[:, 3:] -= np.median(misses[:, 3:], axis=0)
    misses /= noise
    usual = np.median(np.abs(misses), axis=0) + 0.003
    usual[:3] = usual[:3].mean()
    misses /= usual
    # Where one scan ends, or something was moved, a patch misses by far and counts for little.
    trust = (1 + (misses**2).sum(axis=1, keepdims=True) / 12) ** -0.75
    return misses * trust, slopes * (trust / noise / usual)[..., None]

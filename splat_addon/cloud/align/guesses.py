"""Poses that many matching landmarks agree on."""

from dataclasses import dataclass

import numpy as np

from ..cloud import Array, Floats, Indices, Matrix
from ..matrices import moved
from ..threads import slabs
from .landmarks import RADIUS, Landmarks
from .similarity import between, nearest_rotations, scale_of

MATCHES = 2500
GUESSES = 8
LEAST_VOTES = 4
MAX_TURN = np.radians(35)
MAX_STRETCH = 0.35
"""Between two matches of one pose, as the logarithm of their scales' ratio."""
SLACKS = (1.5, 0.8, 0.5, 0.4)
"""How far a pose may miss a match, in its radii, round after round."""
DIMENSIONS = 96
"""Of the signatures' principal components. The rest is mostly noise."""


@dataclass(frozen=True, eq=False)
class Guess:
    matrix: Matrix
    size: float
    """Of the cubes in which it is about right, in the fixed scan."""
    votes: int


@dataclass(frozen=True, eq=False)
class _Matches:
    sources: Floats
    targets: Floats
    radii: Floats
    """In the fixed scan."""
    log_scales: Floats
    rotations: Floats

    def like(self, rotations: Array, log_scales: Array) -> np.ndarray:
        """(poses, matches) whether each turns and scales as the pose does."""
        traces = rotations.reshape(-1, 9) @ self.rotations.reshape(-1, 9).T
        stretches = np.abs(log_scales[:, None] - self.log_scales)
        alike: np.ndarray = (traces > 1 + 2 * np.cos(MAX_TURN)) & (stretches < MAX_STRETCH)
        return alike


def guesses(moving: Landmarks, fixed: Landmarks, lock_scale: bool) -> list[Guess]:
    """The likeliest first."""
    if not len(moving.radii) or not len(fixed.radii):
        return []
    matches = _matched(moving, fixed, lock_scale)
    agree = _agreement(matches)
    # A match votes for one pose only, or the best would be found again and again.
    found, spent = [], np.zeros(len(agree), bool)
    for _ in range(5 * GUESSES):
        seed = agree.sum(axis=1).argmax()
        voters = np.flatnonzero(agree[seed])
        if len(voters) < LEAST_VOTES:
            break
        agree[seed] = False
        if settled := _settled(matches, voters, lock_scale):
            matrix, voters = settled
            size = float(np.median(matches.radii[voters])) / RADIUS
            if 2 * spent[voters].sum() < len(voters):
                found.append(Guess(matrix, size, len(voters)))
            spent[voters] = True
            agree[spent | _voting(matches, matrix, SLACKS[0])] = agree[:, voters] = False
    return sorted(found, key=lambda guess: -guess.votes)[:GUESSES]


def _matched(moving: Landmarks, fixed: Landmarks, lock_scale: bool) -> _Matches:
    ours, theirs = _whitened(moving.signatures, fixed.signatures)
    nearest, likeness = np.empty(len(ours), np.intp), np.empty(len(ours), np.float32)
    # A landmark that resembles many, such as a stretch of wall, has to resemble its match more.
    common = [np.quantile(a @ b[::8].T, 0.995, axis=1) for a, b in ((ours, theirs), (theirs, ours))]
    for rows in slabs(len(ours), 1024):
        scores = ours[rows] @ theirs.T
        scores -= common[1] / 2
        if lock_scale:
            stretches = np.abs(np.log(moving.radii[rows, None]) - np.log(fixed.radii))
            scores[stretches > MAX_STRETCH] = -np.inf
        nearest[rows], likeness[rows] = scores.argmax(axis=1), scores.max(axis=1)
    own = np.argsort(common[0] / 2 - likeness)[:MATCHES]
    other = nearest[own]
    rotations = nearest_rotations(fixed.vectors[other].transpose(0, 2, 1) @ moving.vectors[own])
    return _Matches(
        moving.positions[own],
        fixed.positions[other],
        fixed.radii[other],
        np.log(fixed.radii[other] / moving.radii[own]),
        rotations.astype(np.float32),
    )


def _whitened(ours: Floats, theirs: Floats) -> list[Floats]:
    """Unit vectors, in which what all landmarks have in common counts for less."""
    both = np.concatenate([ours, theirs])
    both -= both.mean(axis=0)
    variances, axes = np.linalg.eigh(both.T @ both)
    evened = axes / (np.abs(variances) + 1e-3 * variances[-1] + 1e-9) ** 0.25
    both = both @ evened[:, -DIMENSIONS:]
    both /= np.linalg.norm(both, axis=1, keepdims=True) + 1e-9
    return np.split(both, [len(ours)])


def _agreement(matches: _Matches) -> np.ndarray:
    """(matches, matches) whether the second lies where the first one's own pose puts it."""
    agree = matches.like(matches.rotations, matches.log_scales)
    first, second = np.nonzero(agree)
    arms = matches.targets[second] - matches.targets[first]
    turned = np.einsum(
        "nij,nj->ni", matches.rotations[first], matches.sources[second] - matches.sources[first]
    )
    misses = np.linalg.norm(turned * np.exp(matches.log_scales[first, None]) - arms, axis=1)
    lengths, radii = np.linalg.norm(arms, axis=1), matches.radii[first]
    # Landmarks that see the same splats agree whether they are right or not.
    agree[first, second] = (misses < 0.3 * (lengths + radii)) & (lengths > 0.7 * radii)
    return agree


def _settled(matches: _Matches, voters: Indices, lock_scale: bool) -> tuple[Matrix, Indices] | None:
    """The pose of some voters and those who agree with it, once the strays are dropped."""
    for slack in SLACKS:
        sources, targets = matches.sources[voters], matches.targets[voters]
        if (sources == sources[0]).all() or (targets == targets[0]).all():
            return None
        matrix = between(sources, targets, lock_scale)
        voters = np.flatnonzero(_voting(matches, matrix, slack))
        if len(voters) < LEAST_VOTES:
            return None
    return matrix, voters


def _voting(matches: _Matches, matrix: Matrix, slack: float) -> np.ndarray:
    scale = scale_of(matrix)
    misses = np.linalg.norm(moved(matches.sources, matrix) - matches.targets, axis=1)
    alike: np.ndarray = matches.like(matrix[:3, :3] / scale, np.log([scale]))[0]
    return alike & (misses < slack * matches.radii)

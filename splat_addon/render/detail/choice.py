"""Chooses a cut for every instance, within one budget.

Splitting whatever is largest on screen until the budget is spent comes to the same as merging
whatever is below one size on screen. That size is read off a histogram of all steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..camera import Camera
from .coverage import Balls, Coverage, coverage_of
from .ladder import Ladder, Levels, Steps

MOST_OWN_CUTS = 8
"""Each costs index lists and dispatches of its own. Other instances stand on rungs."""
LEAST_ANGLE = 0.1
"""In radians. A smaller instance is about equally far away all over."""
BINS_PER_OCTAVE = 64
BINS = 64 * BINS_PER_OCTAVE


class Choice(NamedTuple):
    rungs: NDArray[np.intp]
    """Of each instance, unless it has a cut of its own."""
    own: dict[int, Levels]
    nearest: float
    """The least distance of any part."""


class Crowd:
    """Instances of trees: the ladders, and which of them each instance has."""

    def __init__(self, ladders: Sequence[Ladder], kinds: NDArray[np.intp]) -> None:
        self.ladders, self.kinds = ladders, kinds
        self.count = int(np.array([each.count for each in ladders])[kinds].sum())
        columns = zip(*(each.whole for each in ladders), strict=True)
        self._steps = Steps(*(np.array(column).T.take(kinds, axis=1) for column in columns))
        self._centers = np.array([(*each.center, 1) for each in ladders])[kinds]
        self._spreads, self._reaches = np.array([(x.spread, x.reach) for x in ladders])[kinds].T
        self._divisible = np.array([len(each.rungs[0]) > 1 for each in ladders])[kinds]

    @np.errstate(all="ignore")
    def choose(self, matrices: np.ndarray, camera: Camera, budget: int, finest: float) -> Choice:
        """For (instances, 3, 4) matrices. Detail below `finest` pixels is merged in any case."""
        axes = np.array(camera.axes)
        views = axes @ matrices
        views[..., 3] -= axes @ camera.eye
        scales = np.sqrt(np.einsum("nij,nij->jn", matrices[..., :3], matrices[..., :3]).max(axis=0))
        centers = np.einsum("nij,nj->in", views, self._centers)
        far = coverage_of(Balls(centers, scales, self._spreads, self._reaches), camera)
        own = self._prominent(far, camera)

        savings = self._steps.savings.copy()
        savings[:, own] = 0
        far.distances[own] = np.inf
        parts = [(Steps(self._steps.octaves, savings), far)]
        for number in own:
            ladder = self.ladders[self.kinds[number]]
            chunks, view = ladder.chunks, views[number]
            centers = np.einsum("ij,nj->in", view[:, :3], chunks.centers) + view[:, 3:]
            balls = Balls(centers, scales[number], chunks.spreads, chunks.reaches)
            parts.append((ladder.by_chunk, coverage_of(balls, camera)))

        rungs, *levels = _steps_taken(parts, self.count - budget, finest)
        nearest = min(float(np.fmin.reduce(coverage.distances)) for _, coverage in parts)
        return Choice(rungs.astype(np.intp), dict(zip(own, levels, strict=True)), nearest)

    def _prominent(self, far: Coverage, camera: Camera) -> list[int]:
        """The instances that gain most by a cut of their own."""
        angles = self._spreads * np.exp2(far.octaves)
        angles /= max(camera.whole_frame[2:]) if camera.orthographic else max(camera.focal)
        wide = np.flatnonzero(self._divisible & (angles > LEAST_ANGLE))
        chosen: list[int] = wide[np.argsort(-angles[wide])[:MOST_OWN_CUTS]].tolist()
        return chosen


def _steps_taken(parts: list[tuple[Steps, Coverage]], excess: int, finest: float) -> list[Levels]:
    """By each part: the finest on screen, until they have saved `excess` splats."""
    bins = [_bins(steps.octaves + coverage.octaves) for steps, coverage in parts]
    saved = np.zeros(BINS + 1)
    for (steps, _), numbers in zip(parts, bins, strict=True):
        saved[1:] += np.bincount(numbers.ravel(), steps.savings.ravel(), BINS)
    limit = max(saved.cumsum().searchsorted(excess), _bins(np.log2(np.float32([finest])))[0])
    return [(numbers < limit).sum(axis=0, dtype=np.uint8) for numbers in bins]


def _bins(octaves: np.ndarray) -> NDArray[np.intp]:
    numbers: np.ndarray = octaves * BINS_PER_OCTAVE + BINS // 2
    return numbers.clip(0, BINS - 1).astype(np.intp)

"""Finds how to move scans onto one another, as the scene shows them."""

from dataclasses import replace

import numpy as np

from ...cloud import Array
from ...cloud.align import Placement, Survey, align_all, from_points
from ...cloud.align.similarity import unstretched
from ...cloud.matrices import moved
from ...cloud.progress import part
from ...cloud.threads import in_parallel
from ...errors import PoorFitError
from .moving import is_close
from .reading import Scan

type Results = list[Placement | PoorFitError]


def surveys_of(scans: list[Scan], poses: list[Array] | None = None) -> list[Survey]:
    """Where they stand, or in other poses."""

    def survey(index: int) -> Survey:
        scan = scans[index]
        return Survey(scan.shown(), poses[index] if poses else scan.matrix, scan.name)

    with part(0, 0.1):
        return in_parallel(survey, range(len(scans)))


def align_scans(
    scans: list[Scan], nearby: bool = False, lock_scale: bool = False, points: Array | None = None
) -> Results:
    """How to move each further scan onto the first, in the world.

    `points` are (n, 3): in turn a point on the second scan, and its twin on the first. Objects that
    are scaled unevenly are matched without their stretch or, failing that, with it.
    """
    shown = [scan.matrix for scan in scans]
    even = [unstretched(shown[0]) @ unstretched(np.linalg.inv(shown[0]) @ pose) for pose in shown]
    results = _aligned(scans, even, nearby, lock_scale, points)
    if _refusals(results) and not all(map(is_close, even, shown)):
        return min(results, _aligned(scans, shown, nearby, lock_scale, points), key=_refusals)
    return results


def _aligned(
    scans: list[Scan], poses: list[Array], nearby: bool, lock_scale: bool, points: Array | None
) -> Results:
    """As if the scans stood in these poses."""
    from_world = [pose @ np.linalg.inv(x.matrix) for x, pose in zip(scans, poses, strict=True)]
    if points is not None:
        sources, targets = moved(points[::2], from_world[1]), moved(points[1::2], from_world[0])
        start = from_points(sources, targets, lock_scale)
        poses, from_world[1] = [poses[0], start @ poses[1]], start @ from_world[1]
    fixed, *moving = surveys_of(scans, poses)
    with part(0.1, 1):
        results = align_all(moving, fixed, nearby or points is not None, lock_scale)
    for index, found in enumerate(results):
        if isinstance(found, Placement):
            matrix = np.linalg.inv(from_world[0]) @ found.fit.matrix @ from_world[index + 1]
            results[index] = replace(found, fit=replace(found.fit, matrix=matrix))
    return results


def _refusals(results: Results) -> int:
    return sum(isinstance(found, PoorFitError) for found in results)

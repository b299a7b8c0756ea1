"""Aligns objects: reads their splats as the scene shows them, and moves them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ..cloud import Cloud
from ..cloud.align import Placement, Survey, align_all, from_points
from ..cloud.align.similarity import moved, unstretched
from ..cloud.progress import part
from ..cloud.select import visible_sample
from ..cloud.threads import in_parallel
from ..cloud.transform import transformed
from ..errors import PoorFitError, SplatError
from . import storage
from .editing import check_editable, move
from .looks import recipe_of
from .recipe import Recipe

type Pose = NDArray[np.float64]
type Results = list[Placement | PoorFitError]


@dataclass(frozen=True)
class Scan:
    """What another thread needs of an object."""

    name: str
    cloud: Cloud
    recipe: Recipe
    matrix: Pose

    def shown(self) -> Cloud:
        """Graded, and with cropped splats transparent."""
        return self.recipe.applied(self.cloud, self.matrix)

    def in_world(self, most: int) -> Cloud:
        """An even sample of the splats that show."""
        return transformed(visible_sample(self.shown(), most), self.matrix)

    def ungraded(self) -> "Scan":
        return replace(self, recipe=replace(self.recipe, grades=()))


def read_scan(obj: Any, depsgraph: Any, stored: bool = False) -> Scan:
    """After its modifiers, or with `stored` before them."""
    evaluated = obj.evaluated_get(depsgraph)
    data, matrix = (obj if stored else evaluated).data, np.array(evaluated.matrix_world, float)
    if not storage.holds_splats(data):
        raise SplatError(f"The modifiers of {obj.name} leave it no splats of its own.")
    if not np.linalg.det(matrix):
        raise SplatError(f"{obj.name} has a scale of 0.")
    return Scan(obj.name, storage.load_visible(data, 0), recipe_of(evaluated, depsgraph), matrix)


def surveys_of(scans: list[Scan], poses: list[Pose] | None = None) -> list[Survey]:
    """Where they stand, or in other poses."""

    def survey(index: int) -> Survey:
        scan = scans[index]
        return Survey(scan.shown(), poses[index] if poses else scan.matrix, scan.name)

    with part(0, 0.1):
        return in_parallel(survey, range(len(scans)))


def align_scans(
    scans: list[Scan], nearby: bool = False, lock_scale: bool = False, points: Pose | None = None
) -> Results:
    """How to move each further scan onto the first, in the world.

    `points` are (n, 3): in turn a point on the second scan, and its twin on the first. Objects that
    are scaled unevenly are matched without their stretch or, failing that, with it.
    """
    shown = [scan.matrix for scan in scans]
    even = [unstretched(shown[0]) @ unstretched(np.linalg.inv(shown[0]) @ pose) for pose in shown]
    results = _aligned(scans, even, nearby, lock_scale, points)
    if _refusals(results) and not all(map(_is_close, even, shown)):
        return min(results, _aligned(scans, shown, nearby, lock_scale, points), key=_refusals)
    return results


def _aligned(
    scans: list[Scan], poses: list[Pose], nearby: bool, lock_scale: bool, points: Pose | None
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


def move_all(view_layer: Any, moves: Mapping[Any, Pose], fixed: Any) -> None:
    """Each object by its own 4×4 matrix in the world, and all of them or none.

    `fixed` stays where it is, even as the child of one of them.
    """
    poses = {obj: matrix @ _pose(obj) for obj, matrix in moves.items()}
    if any(fixed in obj.children_recursive for obj in moves):
        poses[fixed] = _pose(fixed)
    check_editable(*poses)
    before = {obj: (obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()) for obj in poses}
    for obj in sorted(poses, key=lambda obj: -len(obj.children_recursive)):
        if not _place(view_layer, obj, poses[obj]):
            for other, matrices in before.items():
                other.matrix_basis, other.matrix_parent_inverse = matrices
            view_layer.update()
            is_even = _is_close(unstretched(poses[obj]), poses[obj])
            if is_even or obj.parent or obj.constraints:
                raise SplatError(f"A constraint or a driver holds {obj.name}. Turn it off first.")
            raise SplatError(
                f"{fixed.name} is scaled unevenly, which {obj.name} can follow only as its child. "
                "Parent it, or even out the scale."
            )


def _place(view_layer: Any, obj: Any, pose: Pose) -> bool:
    move(obj, pose @ np.linalg.inv(_pose(obj)))
    view_layer.update()
    if obj.parent and not _is_close(_pose(obj), pose):
        # Under a stretched parent a turn needs shear, which only the parent inverse can hold.
        inverse, basis = np.array(obj.matrix_parent_inverse), np.array(obj.matrix_basis)
        sheared = inverse @ basis @ np.linalg.inv(_pose(obj)) @ pose @ np.linalg.inv(basis)
        obj.matrix_parent_inverse = Matrix(sheared.tolist())
        view_layer.update()
    return _is_close(_pose(obj), pose)


def _is_close(matrix: Pose, pose: Pose) -> bool:
    tolerances = 1e-4 * np.abs(pose[:3, :3]).max() + 1e-5 * np.abs(pose).max(axis=0)
    return bool((np.abs(matrix - pose) <= tolerances).all())


def _pose(obj: Any) -> Pose:
    return np.array(obj.matrix_world, float)

"""Aligns objects: reads their splats as the scene shows them, and moves them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ..cloud import Cloud
from ..cloud.align import Survey
from ..cloud.select import visible_sample
from ..cloud.transform import transformed
from ..errors import SplatError
from . import storage
from .editing import check_editable, move
from .looks import recipe_of
from .recipe import Recipe

type Pose = NDArray[np.float64]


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

    def survey(self) -> Survey:
        return Survey(self.shown(), self.matrix, self.name)


def read_scan(obj: Any, depsgraph: Any, stored: bool = False) -> Scan:
    """After its modifiers, or with `stored` before them."""
    evaluated = obj.evaluated_get(depsgraph)
    data, matrix = (obj if stored else evaluated).data, np.array(evaluated.matrix_world, float)
    if not storage.holds_splats(data):
        raise SplatError(f"The modifiers of {obj.name} leave it no splats of its own.")
    if not np.linalg.det(matrix):
        raise SplatError(f"{obj.name} has a scale of 0.")
    return Scan(obj.name, storage.load_visible(data, 0), recipe_of(evaluated, depsgraph), matrix)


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
            for moved, matrices in before.items():
                moved.matrix_basis, moved.matrix_parent_inverse = matrices
            view_layer.update()
            raise SplatError(f"A constraint or a driver holds {obj.name}. Turn it off first.")


def _place(view_layer: Any, obj: Any, pose: Pose) -> bool:
    move(obj, pose @ np.linalg.inv(_pose(obj)))
    view_layer.update()
    if obj.parent and not _is_at(obj, pose):
        # Under a stretched parent a turn needs shear, which only the parent inverse can hold.
        inverse, basis = np.array(obj.matrix_parent_inverse), np.array(obj.matrix_basis)
        sheared = inverse @ basis @ np.linalg.inv(_pose(obj)) @ pose @ np.linalg.inv(basis)
        obj.matrix_parent_inverse = Matrix(sheared.tolist())
        view_layer.update()
    return _is_at(obj, pose)


def _is_at(obj: Any, pose: Pose) -> bool:
    tolerances = 1e-4 * np.abs(pose[:3, :3]).max() + 1e-5 * np.abs(pose).max(axis=0)
    return bool((np.abs(_pose(obj) - pose) <= tolerances).all())


def _pose(obj: Any) -> Pose:
    return np.array(obj.matrix_world, float)

"""Moves objects in the world, whatever their parents."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mathutils import Matrix

from ...cloud import Array
from ...cloud.align.similarity import unstretched
from ...errors import SplatError
from ..editing import check_editable


def move_all(view_layer: Any, moves: Mapping[Any, Array], fixed: Any = None) -> None:
    """Each object by its own 4×4 matrix in the world, and all of them or none.

    `fixed` stays where it is, even as the child of one of them.
    """
    poses = {obj: matrix @ _pose(obj) for obj, matrix in moves.items()}
    if any(fixed in obj.children_recursive for obj in moves):
        poses[fixed] = _pose(fixed)
    check_editable(*poses)
    for obj in poses:
        if not np.linalg.det(_pose(obj)):
            raise SplatError(f"{obj.name} has a scale of 0.")
    before = {obj: (obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()) for obj in poses}
    for obj in sorted(poses, key=lambda obj: -len(obj.children_recursive)):
        if not _place(view_layer, obj, poses[obj]):
            for other, matrices in before.items():
                other.matrix_basis, other.matrix_parent_inverse = matrices
            view_layer.update()
            is_even = is_close(unstretched(poses[obj]), poses[obj])
            if fixed is None or is_even or obj.parent or obj.constraints:
                raise SplatError(f"A constraint or a driver holds {obj.name}. Turn it off first.")
            raise SplatError(
                f"{fixed.name} is scaled unevenly, which {obj.name} can follow only as its child. "
                "Parent it, or even out the scale."
            )


def _place(view_layer: Any, obj: Any, pose: Array) -> bool:
    obj.matrix_world = Matrix(pose.tolist())
    view_layer.update()
    if obj.parent and not is_close(_pose(obj), pose):
        # Under a stretched parent a turn needs shear, which only the parent inverse can hold.
        inverse, basis = np.array(obj.matrix_parent_inverse), np.array(obj.matrix_basis)
        sheared = inverse @ basis @ np.linalg.inv(_pose(obj)) @ pose @ np.linalg.inv(basis)
        obj.matrix_parent_inverse = Matrix(sheared.tolist())
        view_layer.update()
    return is_close(_pose(obj), pose)


def is_close(matrix: Array, pose: Array) -> bool:
    tolerances = 1e-4 * np.abs(pose[:3, :3]).max() + 1e-5 * np.abs(pose).max(axis=0)
    return bool((np.abs(matrix - pose) <= tolerances).all())


def _pose(obj: Any) -> Array:
    return np.array(obj.matrix_world, float)

"""What the tools share: which objects they work on, and how they read and move them."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import ArrayLike

from ..errors import SplatError
from . import storage


def is_scan(obj: Any) -> bool:
    return obj is not None and obj.type == "POINTCLOUD" and storage.holds_splats(obj.data)


def selected_scans(context: Any) -> list[Any]:
    """The active one first."""
    scans = filter(is_scan, context.selected_objects)
    return sorted(scans, key=lambda scan: scan != context.active_object)


def move(obj: Any, matrix: ArrayLike) -> None:
    """By a 4×4 matrix in the world."""
    obj.matrix_world = Matrix((np.asarray(matrix) @ np.array(obj.matrix_world)).tolist())


def move_together(objects: list[Any], matrix: ArrayLike) -> None:
    """Each of them once, also those that follow another as its child."""
    check_editable(*objects)
    followers = {child for obj in objects for child in obj.children_recursive}
    for obj in set(objects) - followers:
        move(obj, matrix)


def check_editable(*blocks: bpy.types.ID) -> None:
    for block in blocks:
        if not block.is_editable:
            raise SplatError(f"{block.name} is linked from another file. Make it local first.")

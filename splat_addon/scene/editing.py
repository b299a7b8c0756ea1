"""What the tools share: which objects they work on, and how they read and move them."""

from typing import Any

import bpy
import numpy as np
from bpy_extras.anim_utils import action_get_channelbag_for_slot
from mathutils import Matrix
from numpy.typing import ArrayLike

from ..errors import SplatError
from . import storage
from .sources import data_settings


def is_scan(obj: Any) -> bool:
    return obj is not None and obj.type == "POINTCLOUD" and storage.holds_splats(obj.data)


def selected_scans(context: Any) -> list[Any]:
    """The active one first."""
    scans = filter(is_scan, context.selected_objects)
    return sorted(scans, key=lambda scan: scan != context.active_object)


def move(obj: Any, matrix: ArrayLike) -> None:
    """By a 4×4 matrix in the world."""
    obj.matrix_world = Matrix((np.asarray(matrix) @ np.array(obj.matrix_world)).tolist())


def link_beside(scan: Any, new: Any) -> None:
    """Puts a new object into the scan's collection."""
    homes = [x for x in scan.users_collection if x.is_editable and not x.override_library]
    scene: Any = bpy.context.scene
    (homes[0] if homes else scene.collection).objects.link(new)


def check_editable(*blocks: bpy.types.ID) -> None:
    for block in blocks:
        if not block.is_editable:
            raise SplatError(f"{block.name} is linked from another file. Make it local first.")


def check_rewritable(*scans: Any) -> None:
    check_editable(*scans, *(scan.data for scan in scans))
    for scan in scans:
        if data_settings(scan.data).is_sequence:
            raise SplatError(
                f"{scan.name} is a sequence, which the next frame reads anew. Turn Sequence off."
            )


def animated_paths(obj: Any) -> set[str]:
    """Of the properties that keyframes or drivers set."""
    if (animation := obj.animation_data) is None:
        return set()
    strips = (strip for track in animation.nla_tracks for strip in track.strips)
    bags = (
        action_get_channelbag_for_slot(user.action, user.action_slot)
        for user in (animation, *strips)
    )
    curves = [*animation.drivers, *(curve for bag in bags if bag for curve in bag.fcurves)]
    return {curve.data_path for curve in curves}

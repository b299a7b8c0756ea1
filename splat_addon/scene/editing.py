"""Which objects the operators work on, and whether they may change them."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy_extras.anim_utils import action_get_channelbag_for_slot

from ..errors import SplatError
from . import storage
from .files.sources import data_settings


def is_scan(obj: Any) -> bool:
    return obj is not None and obj.type == "POINTCLOUD" and storage.holds_splats(obj.data)


def is_shared(data: Any) -> bool:
    return bool(data.users - data.use_fake_user > 1)


def one_per_data(scans: Iterable[Any]) -> list[Any]:
    return list({scan.data: scan for scan in scans}.values())


def selected_scans(context: Any) -> list[Any]:
    """The active one first."""
    scans = filter(is_scan, context.selected_objects)
    return sorted(scans, key=lambda scan: scan != context.active_object)


def outline(context: Any) -> object:
    """Changes when results for the chosen scans would go to other scans, or to other splats."""
    scans = filter(is_scan, [context.active_object, *context.selected_objects])
    return context.mode, [(x.session_uid, x.data.session_uid, storage.count(x.data)) for x in scans]


def select_only(context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
    """Selects them, and makes the last one active."""
    view_layer = context.view_layer
    assert view_layer
    for obj in list(view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    view_layer.objects.active = objects[-1]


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

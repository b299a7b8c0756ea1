"""A scan's selection in Edit Mode, which is Blender's own."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ...cloud import Mask
from ...cloud.rows import take
from .. import attributes, storage
from ..edit_mode import SELECTION, selected
from ..editing import is_scan
from ..hooks import follow_viewports

FIELD = attributes.Field(SELECTION, "BOOLEAN")
COMBINE: dict[str, Callable[[Mask, Mask], Mask]] = {
    "SET": lambda _, new: new,
    "ADD": np.logical_or,
    "SUB": lambda old, new: old & ~new,
    "AND": np.logical_and,
}

_edited: set[int] = set()
"""The uids of the scans that were in Edit Mode at the last update."""


def select(data: Any, mask: Mask, mode: str = "SET") -> int:
    """Returns how many splats are selected then."""
    chosen = COMBINE[mode](selected(data), mask)
    attributes.write(data, FIELD, chosen)
    data.update_tag()
    return int(np.count_nonzero(chosen))


def delete(obj: Any, mask: Mask) -> None:
    """From its data, and so from every object that shares that."""
    if mask.any():
        kept = np.flatnonzero(~mask)
        storage.rewrite(obj, take(storage.load(obj.data), kept), kept)


def _on_update(depsgraph: Any) -> None:
    """Edit Mode starts with every point selected, which would bury the picture."""
    layer = depsgraph.view_layer.objects
    editing = bpy.data.pointclouds and layer.active and layer.active.original.mode == "EDIT"
    objects: Any = bpy.data.objects if editing else ()
    scans = [x for x in objects if x.mode == "EDIT" and is_scan(x)]
    for scan in scans:
        if scan.session_uid not in _edited and SELECTION not in scan.data.attributes:
            select(scan.data, np.zeros(attributes.count(scan.data), bool))
    _edited.clear()
    _edited.update(scan.session_uid for scan in scans)


def register(undo: ExitStack) -> None:
    follow_viewports(undo, _on_update)

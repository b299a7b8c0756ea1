"""The splats that a viewport tints: edit mode's selection, and what a tool previews."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...render import Use
from ...render.effects.uses import marking
from .. import attributes
from ..changes import changes
from ..edit_mode import SELECTION, selected
from ..hooks import clear_with_file, redraw_viewports

PREVIEW_COLOR = (1.0, 0.05, 0.05)

_previews: dict[int, tuple[int, Use]] = {}
"""By the object's uid: the number of splats, and the modifier."""


def preview(obj: Any, marked: NDArray[np.bool_] | None) -> None:
    """Tints red the splats that are true among (n,), until it is called with None."""
    if marked is None or not marked.any():
        _previews.pop(obj.session_uid, None)
    else:
        _previews[obj.session_uid] = len(marked), marking(marked, PREVIEW_COLOR)
    changes.restyle()
    redraw_viewports()


def highlights_of(obj: Any, space: Any) -> list[Use]:
    """The modifiers for an evaluated scan. As in Blender, a selection is an overlay."""
    found = []
    if obj.original.mode == "EDIT" and (space is None or space.overlay.show_overlays):
        found += _selection(obj)
    count, marks = _previews.get(obj.original.session_uid, (0, None))
    # Once Geometry Nodes or an undo have changed the number of splats, the rows mean others.
    return [*found, marks] if marks and count == attributes.count(obj.data) else found


def _selection(obj: Any) -> list[Use]:
    preferences: Any = bpy.context.preferences
    color = preferences.themes[0].view_3d.vertex_select[:]
    # Nodes that make new points leave the selection behind.
    is_lost = SELECTION in obj.original.data.attributes and SELECTION not in obj.data.attributes
    return [] if is_lost else [marking(selected(obj.data), color)]


def register(undo: ExitStack) -> None:
    clear_with_file(undo, _previews.clear)

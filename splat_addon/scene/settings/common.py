"""Arguments for `bpy.props` that most settings share."""

from typing import Any
from zlib import crc32

import bpy

from ..changes import changes


def _changed(settings: Any, context: Any) -> None:
    """Blender tells the depsgraph of a script's change only if the property has a callback."""
    data = getattr(settings.id_data, "data", None)
    if context.region and isinstance(data, bpy.types.PointCloud):
        changes.excuse(data)


def number_for(name: str) -> int:
    """For an enum item that a file brings, so that a new one changes no saved scene.

    A keyframe holds 24 bits.
    """
    return crc32(name.encode()) >> 8


OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
LIVE: dict[str, Any] = {"override": OVERRIDABLE, "update": _changed}
"""For a setting that shows at once, and can be keyframed."""
FIXED: dict[str, Any] = {**LIVE, "options": set()}
"""For one that shows at once, and cannot."""

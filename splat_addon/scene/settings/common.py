"""Arguments for `bpy.props` that most settings share."""

from typing import Any


def _changed(_settings: Any, _context: Any) -> None:
    """Blender tells the depsgraph of a script's change only if the property has a callback."""


OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
LIVE: dict[str, Any] = {"override": OVERRIDABLE, "update": _changed}
"""For a setting that shows at once, and can be keyframed."""
FIXED: dict[str, Any] = {**LIVE, "options": set()}
"""For one that shows at once, and cannot."""

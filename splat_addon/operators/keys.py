"""Lets our operators step in for Blender's, which cannot see splats, under the user's own keys."""

from typing import Any

from ..scene.hooks import KEYMAP


def is_bound(context: Any, event: Any, operator: str) -> bool:
    """Whether the user's keymap gives this event to that operator in a 3D viewport."""
    pressed = event.type, event.value, event.shift, event.ctrl, event.alt
    return any(
        item.idname == operator and item.active
        for item in context.window_manager.keyconfigs.user.keymaps[KEYMAP].keymap_items
        if (item.type, item.value, item.shift, item.ctrl, item.alt) == pressed
    )

"""Lets our operators step in for Blender's, which cannot see splats, under the user's own keys."""

from typing import Any

from ..scene.hooks import KEYMAP


def binding(context: Any, event: Any, operator: str) -> Any:
    """The item of the user's keymap that gives this event to that operator in a 3D viewport."""
    pressed = event.type, event.value, event.shift, event.ctrl, event.alt
    for item in context.window_manager.keyconfigs.user.keymaps[KEYMAP].keymap_items:
        keys = item.type, item.value, item.shift, item.ctrl, item.alt
        if item.idname == operator and item.active and keys == pressed:
            return item
    return None

"""What the operators of the tools share."""

from typing import Any

from ..scene.editing import is_scan, selected_scans


class OnScan:
    """A mix-in, for an operator with undo and a redo panel that needs an active scan."""

    bl_options: Any = {"REGISTER", "UNDO"}
    modes: tuple[str, ...] = ("OBJECT",)

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("The active object is no scan, is hidden, or is in another mode")
        scan = context.active_object
        return is_scan(scan) and scan.visible_get() and context.mode in cls.modes


def chosen_scans(context: Any) -> list[Any]:
    """The active scan, and then the other selected ones."""
    return list(dict.fromkeys([context.active_object, *selected_scans(context)]))

"""What the operators of the tools share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..errors import SplatError
from ..scene.editing import is_scan, selected_scans

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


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


def attempt(operator: Any, work: Callable[[], object]) -> "set[OperatorReturnItems]":
    try:
        work()
    except SplatError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}

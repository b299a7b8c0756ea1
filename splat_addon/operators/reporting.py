"""Turns the errors that a user can meet into one report. Bugs keep their traceback."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..cloud.progress import Cancelled
from ..errors import SplatError

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


def attempt(operator: Any, step: Callable[[], Any]) -> "set[OperatorReturnItems]":
    """The operator's result: what the step returns, or else FINISHED."""
    try:
        return step() or {"FINISHED"}
    except SplatError as error:
        return fail(operator, str(error))
    except ReferenceError:
        return fail(operator, "The scan was removed meanwhile.")
    except MemoryError:
        return fail(operator, "There is not enough memory for that.")
    except Cancelled:
        operator.report({"INFO"}, f"{operator.bl_label} was cancelled.")
        return {"CANCELLED"}


def fail(operator: Any, message: str) -> "set[OperatorReturnItems]":
    operator.report({"ERROR"}, message)
    return {"CANCELLED"}

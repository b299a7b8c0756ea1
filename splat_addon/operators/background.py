"""Long operators, whose NumPy work runs on a thread while the window stays alive."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..cloud.progress import Watcher, watched
from ..scene.editing import outline
from ..scene.hooks import modal_operators
from .reporting import attempt, fail
from .running import ticking

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

TICK = 0.05
"""Seconds between two looks at the work."""
NAVIGATION = ("MIDDLEMOUSE", "MOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "TIMER", "WINDOW")
"""How the names of the events begin that only move the view."""


class Task:
    """Work on a thread of its own, and the timer that looks after it."""

    def __init__(self, context: Any, label: str, work: Callable[[], Any]) -> None:
        self.label, self.watcher, self._undo = label, Watcher(), ticking(context, TICK)
        thread = self._undo.enter_context(ThreadPoolExecutor(1))
        self.future = thread.submit(watched(self.watcher)(work))
        self._undo.callback(setattr, self.watcher, "cancelled", True)
        _tasks.append(self)
        self._undo.callback(_tasks.remove, self)

    def close(self) -> None:
        """Stops the work if it still runs, and waits until it has tidied up."""
        self._undo.close()


_tasks: list[Task] = []


class BackgroundOperator(bpy.types.Operator):
    """Subclasses write `prepare` and `apply`, and may raise a SplatError in any step.

    Started from the interface, also through a dialog or the file browser, it shows its progress
    and Esc cancels it. From a script or the redo panel it runs straight through.
    """

    allows_edits: ClassVar[bool] = False
    """Whether the user may do more meanwhile than move the view. If so, undo can free any
    data-block before `apply`."""

    if TYPE_CHECKING:
        _task: Task
        _outline: object

    def prepare(self, context: Any) -> Callable[[], Any]:
        """Reads from Blender, and returns the work, which must touch neither bpy nor `self`."""
        raise NotImplementedError

    def apply(self, context: Any, result: Any) -> "set[OperatorReturnItems] | None":
        """Puts what the work returned into Blender. None stands for FINISHED."""
        raise NotImplementedError

    def warn(self, notices: Iterable[str]) -> None:
        for notice in notices:
            self.report({"WARNING"}, notice)

    def conclude(self, context: Any, step: Callable[[], Any]) -> "set[OperatorReturnItems]":
        """Takes a step that relies on `prepare`, unless another window has been used since."""
        if not self.allows_edits and outline(context) != self._outline:
            return fail(self, "The selected scans changed meanwhile, so nothing was done.")
        return attempt(self, step)

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: self._start(context))

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        task = self._task
        if event.type == "ESC" and event.value == "PRESS":
            task.watcher.cancelled = True
            return {"RUNNING_MODAL"}
        if event.type == "TIMER" and not _is_dragging():
            if task.future.done():
                task.close()
                return self.conclude(context, lambda: self.apply(context, task.future.result()))
            context.workspace.status_text_set(
                "Cancelling" if task.watcher.cancelled else "Esc cancels"
            )
        passes = self.allows_edits or event.type.startswith(NAVIGATION)
        return {"PASS_THROUGH"} if passes else {"RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
        """Blender calls this when it loads a file or closes the window."""
        if hasattr(self, "_task"):
            self._task.close()

    def _start(self, context: Any) -> "set[OperatorReturnItems] | None":
        work, options = self.prepare(context), self.options
        if bpy.app.background or not options.is_invoke or options.is_repeat:
            return self.apply(context, work())
        self._task, self._outline = Task(context, self.bl_label, work), outline(context)
        if self not in context.window.modal_operators[:]:  # It may have taken clicks first.
            context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}


def _is_dragging() -> bool:
    """An undo step that is stored in the middle of a drag would hold half of it."""
    return any("BLOCKING" in operator.bl_options for operator in modal_operators())


def _draw_progress(header: Any, _context: Any) -> None:
    for task in _tasks:
        row, fraction = header.layout.row(), task.watcher.fraction
        row.ui_units_x = 12
        row.progress(text=f"{task.label} {fraction:.0%}", factor=fraction)


def register(undo: ExitStack) -> None:
    status_bar: Any = bpy.types.STATUSBAR_HT_header
    status_bar.prepend(_draw_progress)
    undo.callback(status_bar.remove, _draw_progress)

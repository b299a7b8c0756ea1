"""Tidies up after modal operators, which Blender drops without a word if the add-on is disabled."""

from contextlib import ExitStack
from typing import Any

from ..scene.hooks import windows

_open: list[ExitStack] = []


def close_on_disable(undo: ExitStack) -> None:
    """Unless it has been closed by then."""
    _open.append(undo)
    undo.callback(_open.remove, undo)


def ticking(context: Any, seconds: float) -> ExitStack:
    """Sends the window TIMER events until the stack is closed, which clears the status bar too."""
    manager, undo = context.window_manager, ExitStack()
    timer = manager.event_timer_add(seconds, window=context.window)
    undo.callback(manager.event_timer_remove, timer)
    undo.callback(clear_status)
    close_on_disable(undo)
    return undo


def clear_status() -> None:
    for window in windows():
        window.workspace.status_text_set(None)


def _close_all() -> None:
    for undo in _open[:]:
        undo.close()


def register(undo: ExitStack) -> None:
    undo.callback(_close_all)

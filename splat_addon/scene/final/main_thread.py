"""Lets the render thread have the main thread change the file, which nothing else may do."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from queue import SimpleQueue

import bpy

POLL_SECONDS = 0.03

_tasks: SimpleQueue[tuple[Callable[[], None], Future[None]]] = SimpleQueue()


def run(task: Callable[[], None], patience: float) -> None:
    """Runs it after all earlier tasks, and waits for that at most `patience` seconds.

    The wait must end: to quit or to load a file, the main thread waits for the render thread.
    """
    future: Future[None] = Future()
    _tasks.put((task, future))
    if threading.current_thread() is threading.main_thread():
        _work()
    if wait([future], patience).done:
        future.result()


def serve(until: Callable[[], bool], patience: float) -> None:
    """On the main thread, while it waits for the render thread and no timer runs."""
    deadline = time.monotonic() + patience
    while not until() and time.monotonic() < deadline:
        time.sleep(_work())


def _work() -> float:
    while not _tasks.empty():
        task, future = _tasks.get()
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)
    return POLL_SECONDS


def register(undo: ExitStack) -> None:
    bpy.app.timers.register(_work, persistent=True)
    undo.callback(bpy.app.timers.unregister, _work)

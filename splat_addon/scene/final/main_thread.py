"""Lets other threads have the main thread do what only it may: change the file, or use its GPU."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any

from ...cloud.progress import advance
from ..hooks import add_timer

POLL_SECONDS = 0.03

_tasks: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()


def run(task: Callable[[], None], patience: float) -> None:
    """Runs it after all earlier tasks, and waits for that at most `patience` seconds.

    The wait must end: to quit or to load a file, the main thread waits for the render thread.
    """
    future = _submit(task)
    if wait([future], patience).done:
        future.result()


def result_of[T](task: Callable[[], T]) -> T:
    """For a long operator's work. Only cancelling that ends the wait."""
    future = _submit(task)
    while not wait([future], POLL_SECONDS).done:
        advance(0)
    return future.result()


def serve(until: Callable[[], bool], patience: float) -> None:
    """On the main thread, while it waits for the render thread and no timer runs."""
    deadline = time.monotonic() + patience
    while not until() and time.monotonic() < deadline:
        time.sleep(_work())


def _submit[T](task: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    _tasks.put((task, future))
    if threading.current_thread() is threading.main_thread():
        _work()
    return future


def _work() -> float:
    """Returns when to look again. After one task, the next is often near."""
    pause = POLL_SECONDS if _tasks.empty() else 0
    while not _tasks.empty():
        task, future = _tasks.get()
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)
    return pause


def register(undo: ExitStack) -> None:
    add_timer(undo, _work)

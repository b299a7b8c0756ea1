"""Spreads NumPy work over the processor's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from math import isqrt

import numpy as np

from .progress import advance, part

# Large enough that each NumPy call outlasts the hand-over of the GIL, and small enough that the
# temporaries stay in the cache.
SLAB_ROWS = 16_384
LONGEST_SLAB = 1 << 17
# With more, the threads only queue for the GIL and for memory.
MAX_THREADS = 12
SPLATS_PER_THREAD = 5 * SLAB_ROWS

_most_threads = ContextVar("most_threads", default=MAX_THREADS)


def thread_count() -> int:
    return min(os.process_cpu_count() or 1, _most_threads.get())


@contextmanager
def sparing_memory(count: int, least: int = 2) -> Iterator[None]:
    """The work inside takes fewer threads for a small `count` of splats.

    Each thread has a few megabytes of temporaries, and the allocator keeps them for it.
    """
    token = _most_threads.set(min(max(count // SPLATS_PER_THREAD, least), _most_threads.get()))
    try:
        yield
    finally:
        _most_threads.reset(token)


def slabs(count: int, rows: int = SLAB_ROWS) -> list[slice]:
    """Consecutive slices that cover `count` rows."""
    return [slice(start, min(start + rows, count)) for start in range(0, count, rows)]


def long_slab(count: int) -> int:
    """Rows for work that makes hundreds of NumPy calls on each slab.

    Each call hands the GIL on, one thread at a time. That time grows with the number of slabs, and
    the time of one slab falls with it, so their sum is least at a square root.
    """
    return min(isqrt(10_000 * count) + 1, LONGEST_SLAB)


def recycle_temporaries() -> None:
    """For work whose slabs each take many megabytes of them.

    glibc gives freed memory back to the system, and faults it in again for the next slab, unless
    it has seen a block of that size freed, and of no more than 32 MiB (see `man mallopt`).
    """
    np.empty(31 << 20, np.uint8)


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` of each item, in order. None of it outlives the call, even after a failure.

    It reports its progress, and can be cancelled between items. NumPy's floating-point warnings
    are off, since splat data may hold any value.
    """
    batch = _Batch(work, items)
    pool, helpers = _helpers(os.getpid()), min(thread_count(), batch.size) - 1
    futures = [pool.submit(copy_context().run, batch.run) for _ in range(helpers)]
    try:
        # The caller works too, so a call from within another never waits for a free thread.
        batch.run()
    finally:
        batch.waiting.clear()
        wait([future for future in futures if not future.cancel()])
    if batch.errors:
        raise batch.errors[min(batch.errors)]
    return [batch.results[index] for index in range(batch.size)]


def stop_helpers() -> None:
    """Ends the idle threads. The next call starts new ones."""
    pool = _helpers(os.getpid())
    _helpers.cache_clear()
    pool.shutdown()


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """They are kept between calls, since starting them took a fifth of a small import.

    A forked process needs its own: its parent's would only hoard the work, with its clouds.
    """
    return ThreadPoolExecutor(MAX_THREADS, "splat-helper")


class _Batch[T, R]:
    def __init__(self, work: Callable[[T], R], items: Iterable[T]) -> None:
        self._work, self.waiting = work, deque(enumerate(items))
        self.size = len(self.waiting)
        self.results: dict[int, R] = {}
        self.errors: dict[int, BaseException] = {}

    def run(self) -> None:
        """Takes items until none is left or one has failed. Several threads do so at once."""
        with np.errstate(all="ignore"), suppress(IndexError):
            while not self.errors:
                self._do(*self.waiting.popleft())

    def _do(self, index: int, item: T) -> None:
        try:
            # What an item reports of itself moves nothing, but can cancel it.
            with part(0, 0):
                self.results[index] = self._work(item)
            advance(len(self.results) / self.size)
        except BaseException as error:
            self.errors[index] = error

"""Spreads NumPy work over the processor's cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np

from .progress import advance, part

# Large enough that each NumPy call outlasts the hand-over of the GIL, and small enough that the
# temporaries stay in the cache.
SLAB_ROWS = 16_384
# With more, the threads only queue for the GIL and for memory.
MAX_THREADS = 12


def thread_count() -> int:
    return min(os.process_cpu_count() or 1, MAX_THREADS)


def slabs(count: int, rows: int = SLAB_ROWS) -> list[slice]:
    """Consecutive slices that cover `count` rows."""
    return [slice(start, min(start + rows, count)) for start in range(0, count, rows)]


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` of each item, in order. No thread outlives the call.

    It reports its progress, and can be cancelled between items. NumPy's floating-point warnings
    are off, since splat data may hold any value.
    """
    # What an item reports of itself moves nothing, but can cancel it.
    with part(0, 0), np.errstate(all="ignore"):
        context = copy_context()
    pool = ThreadPoolExecutor(thread_count())
    try:
        futures = [pool.submit(context.copy().run, work, item) for item in items]
        results = []
        for future in futures:
            results.append(future.result())
            advance(len(results) / len(futures))
        return results
    finally:
        pool.shutdown(cancel_futures=True)

"""Spreads NumPy work over the processor's cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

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

    NumPy's floating-point warnings are off, since splat data may hold any value.
    """
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(np.errstate(all="ignore")(work), items))

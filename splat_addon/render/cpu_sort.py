"""The sort that needs no compute shader: NumPy on a background thread.

The threads see only arrays, never the GPU or Blender.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ..cloud.threads import in_parallel, slabs, thread_count
from .devices import Device
from .indices import as_floats, unpack_indices
from .keys import invalid_key
from .order import Order

SORT_THREADS = 4
"""Sorts that run at once. A long one spreads over more cores by itself."""
_SHORTEST_PART = 1 << 18


@cache
def _pool() -> ThreadPoolExecutor:
    """Shared by all views, and used for nothing else, so a sort never waits behind a file."""
    return ThreadPoolExecutor(SORT_THREADS, thread_name_prefix="splat-sort")


def shutdown() -> None:
    """Ends the sort threads. The next sort starts new ones."""
    _pool().shutdown()
    _pool.cache_clear()


def sort_keys(keys: NDArray[np.uint32], key_bits: int) -> NDArray[np.uint32]:
    """The slots of the valid keys, in their stable order.

    A slot and its key are sorted as one 64-bit number, so NumPy's fastest sort, which is not
    stable and is several times faster than `argsort`, gives the stable order.
    """
    pairs = np.empty((len(keys), 2), np.uint32)
    numbers = pairs.view(np.uint64).reshape(-1)

    def fill(rows: slice) -> None:
        pairs[rows, 0] = np.arange(rows.start, rows.stop, dtype=np.uint32)
        pairs[rows, 1] = keys[rows]

    in_parallel(fill, slabs(len(keys), _SHORTEST_PART))
    _sort_in_halves(numbers, thread_count())
    return pairs[: numbers.searchsorted(np.uint64(invalid_key(key_bits) << 32)), 0]


def _sort_in_halves(numbers: NDArray[np.uint64], cores: int) -> None:
    if cores < 2 or len(numbers) < 2 * _SHORTEST_PART:
        numbers.sort()
        return
    middle = len(numbers) // 2
    numbers.partition(middle)
    in_parallel(partial(_sort_in_halves, cores=cores // 2), np.split(numbers, [middle]))


type SortedSlots = tuple[NDArray[np.float32], int]


def start_sort(device: Device, unsorted: Order, key_bits: int) -> Future[SortedSlots]:
    """Reads the keys back and sorts them in the background. Give the result to `upload_order`."""
    return _pool().submit(_sort_for_upload, unsorted.read_keys(device), key_bits)


def _sort_for_upload(keys: NDArray[np.uint32], key_bits: int) -> SortedSlots:
    slots = sort_keys(keys, key_bits)
    return as_floats(slots), len(slots)


def upload_order(device: Device, result: SortedSlots) -> Order:
    floats, count = result
    order = Order(unpack_indices(device, floats, count, "uvec2"), device.buffer("uint", 1), count)
    order.length.fill(count)
    return order

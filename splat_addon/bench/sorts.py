"""Times the two sorters on their own, on random distances."""

import numpy as np
from numpy.typing import NDArray

from ..render.cpu_sort import sort_keys
from ..render.devices import Device
from ..render.gpu_sort import sort_on_gpu
from ..render.keys import distance_keys
from ..render.order import Order
from ..render.scratch import Scratch
from ..render.source import stage
from .timing import Method


class KeyList:
    """Any keys as the sorter's input, without a scene that projects to them."""

    def __init__(self, scratch: Scratch, keys: NDArray[np.uint32]) -> None:
        self._scratch, self._count = scratch, len(keys)
        halves = np.ascontiguousarray(keys).view(np.uint16).astype(np.float32)
        self._halves = scratch.device.buffer("float", len(halves), halves)

    def unsorted(self) -> Order:
        """Written anew, since a sort overwrites its input."""
        scratch, count = self._scratch, self._count
        pairs = scratch.buffer("pairs", "uvec2", count)
        shader = stage("bench/keys.map.glsl")
        scratch.device.map(shader, 0, count, portable=False, halves=self._halves, pairs=pairs)
        return Order(pairs, scratch.number("count", count), count)


def time_gpu_sort(device: Device, count: int, key_bits: int, method: Method) -> float:
    """Milliseconds, without those for writing the input."""
    scratch, frames = Scratch(device), range(method.frames)
    keys = KeyList(scratch, _random_keys(count, key_bits))
    writing = method.milliseconds(lambda _: keys.unsorted(), frames, device.finish)
    both = method.milliseconds(
        lambda _: sort_on_gpu(scratch, keys.unsorted(), key_bits), frames, device.finish
    )
    return both - writing


def time_cpu_sort(count: int, key_bits: int, method: Method) -> dict[str, float]:
    """Milliseconds for `ours` and for NumPy's `argsort`."""
    keys = [_random_keys(count, key_bits)]
    return {
        "ours": method.milliseconds(lambda each: sort_keys(each, key_bits), keys, tuple),
        "argsort": method.milliseconds(np.argsort, keys, tuple),
    }


def _random_keys(count: int, key_bits: int) -> NDArray[np.uint32]:
    return distance_keys(np.random.default_rng(0).uniform(0.1, 100, count), key_bits)

"""Chooses between the rasterisers by timing both on what the user is looking at."""

from collections import Counter
from collections.abc import Callable
from time import perf_counter

from .devices import Device

FRAMES_BEFORE_RACE = 12
"""A race costs a few frames, which pays only in a view that is being moved."""
MOST_SPLATS = 8_000_000
"""Above this, one frame by the slower rasteriser would be a stall that the user notices."""
MARGIN = 1.2
"""The other rasteriser takes over only if it is this many times faster."""


class Race:
    """Remembers a winner for each size of scene, in steps of four times the count."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._favourite = "TILES" if device.prefers_tiles else "QUADS"
        self._frames: Counter[int] = Counter()
        self._winners: dict[int, str] = {}

    def leader(self, count: int | None) -> str:
        """With no count, the choice depends on the device alone, as repeatable renders need."""
        return (
            self._favourite if count is None else self._winners.get(_size(count), self._favourite)
        )

    def is_due(self, count: int) -> bool:
        """Call once for each frame."""
        self._frames[_size(count)] += 1
        return self._frames[_size(count)] == FRAMES_BEFORE_RACE and 0 < count <= MOST_SPLATS

    def run(self, count: int, rival: str, rasterize: Callable[[str], None]) -> None:
        holder = self._seconds(self._favourite, rasterize)
        if self._seconds(rival, rasterize) * MARGIN < holder:
            self._winners[_size(count)] = rival

    def _seconds(self, rasterizer: str, rasterize: Callable[[str], None]) -> float:
        for _ in range(2):  # the first may compile and allocate
            self._device.finish()
            start = perf_counter()
            rasterize(rasterizer)
            self._device.finish()
        return perf_counter() - start


def _size(count: int) -> int:
    return count.bit_length() // 2

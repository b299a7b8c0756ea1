"""Takes a cloud into the axes that it is to be stored in."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..cloud import Cloud
from ..cloud.axes import PLY, inverse, ply_from, slab_to_ply, to_ply, turned_offset
from ..cloud.rows import blank, copy_into, joined, window

type Writer = Callable[[Path, Cloud, str], Iterable[str]]
"""Stores a cloud in the given axes, and gives what was lost, as sentences."""


class Turned:
    """A slab at a time, which spares a copy of the whole."""

    def __init__(self, cloud: Cloud, axes: str) -> None:
        self._cloud, self._axes, self._back = cloud, axes, inverse(axes)
        self.offset = turned_offset(cloud.offset, self._back)

    def slab(self, rows: slice) -> Cloud:
        source = window(self._cloud, rows)
        copy = blank(len(source), source.sh_degree)
        copy_into(copy, source)
        slab_to_ply(copy, self._back)
        return copy

    def bounds(self) -> list[list[float]]:
        """The least and the greatest of each coordinate."""
        corners = np.array([[axis.min(), axis.max()] for axis in self._cloud.positions.T]).T
        low, high = np.sort(corners @ ply_from(self._axes), axis=0).tolist()
        return [low, high]


def turning_first(write: Callable[[Path, Cloud], Iterable[str]]) -> Writer:
    """For a format that is usually in a Cloud's own axes, and then needs no copy."""

    def turn_and_write(path: Path, cloud: Cloud, axes: str) -> Iterable[str]:
        return write(path, cloud if axes == PLY else to_ply(joined([cloud]), inverse(axes)))

    return turn_and_write

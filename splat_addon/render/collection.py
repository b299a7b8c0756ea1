"""Everything that is sorted and drawn as one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .data import SplatData
from .devices import Buffer, Device


@dataclass(frozen=True)
class Look:
    """An instance's settings."""

    sh_degree: int = 3
    """The highest degree that is drawn, if the data has it."""
    opacity: float = 1.0
    antialiased: bool = False
    mask: bool = False
    """Counts towards the mask pass."""
    holdout: bool = False
    """Is drawn black, and counts towards the holdout pass."""

    @property
    def flags(self) -> int:
        """As in shaders/projected.lib.glsl."""
        return self.mask | self.holdout << 1 | self.antialiased << 2


DEFAULT_LOOK = Look()


class Instance:
    """Where and how one copy of some data is drawn. Every collection that holds it sees changes."""

    def __init__(self, matrix: ArrayLike, look: Look = DEFAULT_LOOK) -> None:
        self.revision = 0
        self.record: tuple[float, ...] = ()
        """Three rows of the matrix and one of settings, as shaders/project.map.glsl reads them."""
        self.place(matrix, look)

    def place(self, matrix: ArrayLike, look: Look = DEFAULT_LOOK) -> None:
        """`matrix` is 4×4 rows, from the scan's own space to the world."""
        x, y, z, _ = np.asarray(matrix, float).tolist()
        record = (*x, *y, *z, look.opacity, look.sh_degree, look.flags, 0.0)
        if record != self.record:
            self.record = record
            self.revision += 1


@dataclass(frozen=True)
class Placement:
    """A collection's instances at one revision."""

    revision: int
    records: Buffer
    bounds: NDArray[np.float64]
    """(2, 3): the middle and the half size of a box round all centres, in the world."""


class Collection:
    """An immutable list of data and instances. Its identity is its version."""

    def __init__(self, pairs: Iterable[tuple[SplatData, Instance]]) -> None:
        self.pairs = tuple(pairs)
        self.groups: dict[SplatData, list[Instance]] = {}
        """The instances of each set of data that has any splats. One dispatch projects a group."""
        for data, instance in self.pairs:
            if data.count:
                self.groups.setdefault(data, []).append(instance)
        self.count = sum(data.count for data, _ in self.pairs)
        self.nbytes = sum(data.nbytes for data in self.groups)
        self._placement: Placement | None = None

    @property
    def revision(self) -> int:
        """Grows whenever an instance changes."""
        return sum([instance.revision for _, instance in self.pairs])

    def placement(self, device: Device) -> Placement:
        """Uploads the records if they have changed. There must be a splat."""
        revision = self.revision
        if self._placement is None or self._placement.revision != revision:
            sizes = [len(instances) for instances in self.groups.values()]
            rows = [each.record for instances in self.groups.values() for each in instances]
            records = np.array(rows, np.float32).reshape(-1, 4, 4)
            degrees = np.repeat([data.sh_degree for data in self.groups], sizes)
            records[:, 3, 1] = np.minimum(records[:, 3, 1], degrees)
            boxes = np.repeat([data.bounds for data in self.groups], sizes, axis=0)
            self._placement = Placement(
                revision,
                device.buffer("vec4", 4 * len(records), records),
                _world_bounds(records[:, :3].astype(float), boxes.astype(float)),
            )
        return self._placement


def _world_bounds(matrices: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    linear = matrices[..., :3]
    middles = np.matvec(linear, boxes.mean(axis=1)) + matrices[..., 3]
    halves = np.matvec(np.abs(linear), (boxes[:, 1] - boxes[:, 0]) / 2)
    low, high = np.fmin.reduce(middles - halves), np.fmax.reduce(middles + halves)
    return np.array([high + low, high - low]) / 2

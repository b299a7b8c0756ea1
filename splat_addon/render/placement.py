"""A collection's instances on the GPU, as shaders/record.lib.glsl reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .devices import Buffer, Device
from .drawables import Drawable
from .functions import Use
from .instance import Instance, records_of

ROWS_PER_RECORD = 6


class Run(NamedTuple):
    """Consecutive instances that one dispatch projects."""

    drawable: Drawable
    instances: list[Instance]


@dataclass(frozen=True)
class Placement:
    revision: int
    records: Buffer
    """The instances' records, and then the values of their functions' uniforms."""
    runs: list[Run]
    matrices: NDArray[np.float64]
    """(instances, 3, 4)."""
    follows_the_view: bool
    """Whether turning the camera may change the keys of an order by distance."""

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 3): the middle and the half size of a box round all centres, in the world."""
        sizes = [len(run.instances) for run in self.runs]
        boxes = np.repeat([run.drawable.bounds for run in self.runs], sizes, axis=0).astype(float)
        linear = self.matrices[..., :3]
        middles = np.matvec(linear, boxes.mean(axis=1)) + self.matrices[..., 3]
        halves = np.matvec(np.abs(linear), (boxes[:, 1] - boxes[:, 0]) / 2)
        low, high = np.fmin.reduce(middles - halves), np.fmax.reduce(middles + halves)
        return np.array([high + low, high - low]) / 2


def place(
    device: Device, groups: Mapping[Drawable, list[Instance]], revision: int = 0
) -> Placement:
    instances = [each for group in groups.values() for each in group]
    exact = records_of(instances)
    records = np.zeros((len(instances), ROWS_PER_RECORD, 4), np.float32)
    records[:, :-1] = exact
    records[:, -1, :3] = exact[:, :3, 3] - records[:, :3, 3]
    degrees = np.repeat([each.sh_degree for each in groups], list(map(len, groups.values())))
    records[:, 3, 1] = np.minimum(records[:, 3, 1], degrees)

    # Instances with equal values share them.
    starts: dict[tuple[Use, ...], int] = {}
    values: list[float] = []
    for number, uses in enumerate([each.look.uses for each in instances]):
        if uses:
            if uses not in starts:
                starts[uses] = (records.size + len(values)) // 4
                values += numbers_of(uses)
            records[number, -1, 3] = starts[uses]
    records[:, 3, 3] = records[:, 5].any(axis=1) | (records[:, 4, :3] >= 0).any(axis=1)
    rows = np.concatenate([records.ravel(), values], dtype=np.float32)

    runs = [
        Run(drawable, list(run))
        for drawable, group in groups.items()
        for _, run in (groupby(group, _bindings) if starts else [(None, iter(group))])
    ]
    follows = any(use.function.follows_the_view for uses in starts for use in uses)
    return Placement(
        revision,
        device.buffer("vec4", len(rows) // 4, rows),
        runs,
        exact[:, :3],
        follows or bool((exact[:, 4, 2] > 0).any()),
    )


def numbers_of(uses: tuple[Use, ...]) -> list[float]:
    return [number for use in uses for number in use.numbers]


def _bindings(instance: Instance) -> object:
    return [(use.function, use.tables) for use in instance.look.uses]

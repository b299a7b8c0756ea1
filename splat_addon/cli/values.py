"""Reads words such as `glow=1,0,0` and `progress=0..1`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SplatError
from ..render.effects.parameters import Parameter, Value
from .numbers import number


@dataclass(frozen=True)
class Ramp:
    control: Parameter
    first: list[float]
    last: list[float]

    def at(self, share: float) -> Value:
        values = [a + (b - a) * share for a, b in zip(self.first, self.last, strict=True)]
        if isinstance(self.control.default, tuple):
            return tuple(values)
        return round(values[0]) if isinstance(self.control.default, int) else values[0]


def read_values(owner: str, controls: Iterable[Parameter], words: Sequence[str]) -> dict[str, Ramp]:
    known = {control.name: control for control in controls}
    ramps = {}
    for word in words:
        name, _, text = word.partition("=")
        if name not in known:
            raise SplatError(
                f"{owner} has no setting {name}. It has: {', '.join(known) or 'none'}."
            )
        first, _, last = text.partition("..")
        ends = (_numbers(f"{owner} {word}", known[name], end) for end in (first, last or first))
        ramps[name] = Ramp(known[name], *ends)
    return ramps


def _numbers(where: str, control: Parameter, text: str) -> list[float]:
    width = np.size(control.default)
    try:
        values = [number(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != width:
        wanted = "a number" if width == 1 else f"{width} numbers with commas between them"
        raise SplatError(f"{where}: {control.name} takes {wanted}.")
    if control.least is not None and min(values) < control.least:
        raise SplatError(f"{where}: {control.name} is at least {control.least}.")
    if control.most is not None and max(values) > control.most:
        raise SplatError(f"{where}: {control.name} is at most {control.most}.")
    return values

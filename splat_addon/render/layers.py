"""Cuts each pixel's splats into four layers, for a compositor that knows the depth of meshes.

Fixed depths would band, so every pixel has its own cuts: at the mean depth of its splats, and then
at the means of both halves. Where a mesh is expected, one cut lies exactly there. All it takes is
a few ordinary draws with a limit for each pixel, so it works with every sorter and rasteriser.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .devices import Binding, Device, Image
from .image_pass import copied, image_pass
from .picture import Limits, Picture

FAR = np.float32(2**30)
"""The depth of a pixel with nothing in it, as in shaders/far.lib.glsl."""


class Drawn(NamedTuple):
    """The splats before some limit, as a Picture's two images."""

    color: Image
    sums: Image


class Layers:
    """`surface` is where a mesh is expected. Where `glass` lies before it, the second and third
    cuts are at those two depths. Unless the draws are `exact`, splats may turn up later where these
    show none.
    """

    def __init__(
        self,
        device: Device,
        draw: Callable[[Limits | None], Picture],
        surface: Image,
        glass: Image,
        exact: bool,
    ) -> None:
        self._device, self._draw, self._size = device, draw, surface.size
        total = self._before(None)
        self._prior: dict[str, Binding] = {
            "surface": surface,
            "glass": glass,
            "all_sums": total.sums,
            "before_sums": copied(device, draw(Limits(surface)).passes) if exact else total.sums,
            "u_exact": int(exact),
        }
        middle = self._cut(2, total)
        half = self._before(middle)
        first, third = self._cut(1, half), self._cut(3, half)
        self.cuts = first, middle, third
        self.fronts = [self._before(first), half, self._before(third), total]
        """What lies before each cut, and then everything. Blur replaces them by their means."""

    def spans(self) -> tuple[Image, Image]:
        """Where the layers start, and where they end: log₂ depths, one layer to a channel."""
        bindings = self._prior | {f"cut{n}": cut.image for n, cut in enumerate(self.cuts, 1)}
        bindings |= {f"sums{n}": front.sums for n, front in enumerate(self.fronts, 1)}
        starts, ends = (
            image_pass(self._device, "layers/spans", self._size, u_ends=side, **bindings)
            for side in (0, 1)
        )
        return starts, ends

    def _cut(self, number: int, half: Drawn) -> Limits:
        bindings = self._prior | {"half_sums": half.sums}
        return Limits(
            image_pass(self._device, "layers/cut", self._size, u_number=number, **bindings)
        )

    def _before(self, limits: Limits | None) -> Drawn:
        picture = self._draw(limits)
        return Drawn(copied(self._device, picture.color), copied(self._device, picture.passes))

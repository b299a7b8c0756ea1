"""What a view draws into, and what hides splats from it."""

from dataclasses import dataclass

from .devices import Binding, Device, Image
from .scratch import Scratch
from .source import stage


@dataclass(frozen=True, eq=False)
class Limits:
    """An R32F image of view depths over a part of the picture. Splats from there on are hidden."""

    image: Image
    origin: tuple[int, int] = (0, 0)
    """Its left and top, in the picture."""


def limit_bindings(scratch: Scratch, limits: Limits | None) -> dict[str, Binding]:
    """For shaders/limits.lib.glsl."""
    if limits is None:
        return {"limits": scratch.blank, "u_limited": (0, 0, 0, 0)}
    (left, top), (width, height) = limits.origin, limits.image.size
    return {"limits": limits.image, "u_limited": (left, top, left + width, top + height)}


class Picture:
    """The images that shaders/pixel.lib.glsl writes."""

    def __init__(self, device: Device, size: tuple[int, int], passes: bool) -> None:
        self.size = size
        self.layout = (size, passes)
        self.defines = ("PASSES",) if passes else ()
        outputs = stage("pixel.lib.glsl", defines=self.defines).outputs
        self.images = {each.name: device.image(size, each.kind.upper()) for each in outputs}

    @property
    def color(self) -> Image:
        """Premultiplied and display-encoded."""
        return self.images["color"]

    @property
    def passes(self) -> Image:
        """Weighted sums of depth, mask, holdout and 1. There only if the settings ask for it."""
        return self.images["passes"]

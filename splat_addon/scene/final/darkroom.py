"""Whole-picture work that stays on the splats' device, since every trip through the CPU is slow."""

import numpy as np

from ...cloud.cloud import Floats
from ...render.devices import Binding, Device, Image
from ...render.devices.base import CONSTANT_ROWS
from ...render.source import stage


class Mean:
    """Of the images that it is given."""

    image: Image

    def __init__(self, device: Device) -> None:
        self._device, self._count = device, 0
        self._spare: Image | None = None

    def add(self, latest: Image) -> None:
        mean = self._spare or self._device.image(latest.size, "RGBA32F")
        self._spare = self.image if self._count else None
        earlier = self._spare or latest
        _run(
            self._device, "average", earlier=earlier, latest=latest, u_count=self._count, mean=mean
        )
        self.image, self._count = mean, self._count + 1


def develop(device: Device, picture: Image, backdrop: tuple[float, ...] | None = None) -> Floats:
    """Bottom row first. Over a linear RGBA `backdrop`, as the Standard view transform needs it."""
    rows = np.zeros((CONSTANT_ROWS, 4), np.float32)
    rows[0] = backdrop or 0
    constants = device.constants()
    constants.update(rows)
    developed = device.image(picture.size, "RGBA32F")
    _run(
        device,
        "develop",
        picture=picture,
        backdrop=constants,
        u_last_row=picture.size[1] - 1,
        u_finish=int(backdrop is not None),
        developed=developed,
    )
    return developed.read()


def _run(device: Device, name: str, **bindings: Binding) -> None:
    with device.lock:
        vertex, fragment = stage("final/whole.vert.glsl"), stage(f"final/{name}.frag.glsl")
        device.draw_quads(vertex, fragment, 1, **bindings)

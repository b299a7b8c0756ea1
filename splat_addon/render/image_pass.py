"""Whole-picture work in fragment shaders, which every device and driver has."""

from .devices import Binding, Device, Image
from .source import stage


def image_pass(device: Device, shader: str, size: tuple[int, int], **bindings: Binding) -> Image:
    """Runs a shader once for each pixel of its `result`, which is a new image unless given."""
    fragment = stage(f"{shader}.frag.glsl")
    result = bindings.pop("result", None) or device.image(size, fragment.outputs[0].kind.upper())
    assert isinstance(result, Image)
    with device.lock:
        device.draw_quads(stage("whole.vert.glsl"), fragment, 1, result=result, **bindings)
    return result


def copied(device: Device, image: Image) -> Image:
    return image_pass(device, "average", image.size, earlier=image, latest=image, u_count=0)


class Mean:
    """Of the images that it is given."""

    image: Image

    def __init__(self, device: Device) -> None:
        self._device, self._count = device, 0
        self._spare: Image | None = None

    def add(self, latest: Image) -> None:
        if self._count:
            earlier, result = self.image, self._spare or self._device.image(latest.size, "RGBA32F")
            images = {"earlier": earlier, "latest": latest, "result": result}
            image_pass(self._device, "average", latest.size, u_count=self._count, **images)
            self.image, self._spare = result, earlier
        else:
            self.image = copied(self._device, latest)
        self._count += 1

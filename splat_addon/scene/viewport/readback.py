"""Takes what Blender has drawn out of its framebuffer, which only the CPU can do."""

from typing import Any

import gpu
import numpy as np

from ...render import Limits, Rectangle
from ...render.devices.blender_memory import flat_pixels
from ...render.devices.blender_state import drawing
from .programs import ScreenPass

type Framebuffer = gpu.types.GPUFrameBuffer
type Row = tuple[float, float, float, float]


class DepthReader:
    def __init__(self, device: Any) -> None:
        self._device = device
        self._convert = ScreenPass("limits", ("depths",), {"depth_terms": "VEC4", "trim": "INT"})

    def limits(
        self, source: Framebuffer, area: Rectangle, height: int, terms: Row, trim: bool
    ) -> Limits:
        """The view depths in an `area` of a framebuffer of this `height`; see the shader."""
        size = area.width, area.height
        depths = gpu.types.GPUTexture(
            size, format="R32F", data=source.read_depth(*_from_bottom(area, height))
        )
        image = self._device.image(size, "R32F")
        target: Any = gpu.types.GPUFrameBuffer(color_slots=image.texture)
        with target.bind(), drawing("NONE", "NONE"):
            self._convert.draw({"depths": depths}, depth_terms=terms, trim=trim)
        return Limits(image, origin=(area.left, area.top))


def read_overlays(source: Framebuffer, area: Rectangle, height: int) -> gpu.types.GPUTexture:
    """The sRGB bytes of each pixel as one whole number, red lowest, bottom row first."""
    pixels: Any = source.read_color(*_from_bottom(area, height), 4, 0, "UBYTE")
    # Textures upload only floats, which hold 24 bits exactly.
    packed = flat_pixels(pixels).view("<u4") & 0xFFFFFF
    data: Any = packed.astype(np.float32)
    buffer = gpu.types.Buffer("FLOAT", len(data), data)
    return gpu.types.GPUTexture((area.width, area.height), format="R32F", data=buffer)


def depth_terms(projection: Any) -> Row:
    """The four entries of an OpenGL projection that depth goes through. See depth.lib.glsl."""
    return projection[2][2], projection[2][3], projection[3][2], projection[3][3]


def _from_bottom(area: Rectangle, height: int) -> tuple[int, int, int, int]:
    return area.left, height - area.top - area.height, area.width, area.height

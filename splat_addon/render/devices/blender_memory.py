"""Buffers and images in Blender's `gpu` module. All are 2D textures: 5.2 has no storage buffers."""

from typing import Any

import gpu
import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from ...errors import DeviceError
from .base import CHANNELS, CONSTANT_ROWS, UPLOAD_GRAIN, Buffer, Constants, Image

ROW = UPLOAD_GRAIN
"""Elements in one row of a buffer's texture: the widest that every supported driver allows."""
BAND = 8 * ROW
"""Integer buffers, which only the GPU writes, run in squares of 8 × 8 texels along bands of eight
rows. GPUs cache textures in such squares, and plain rows cost a third more time."""

# GLSL for an element's texel in a row or in a square, and for the element at a `texel` in a square.
TEXEL_IN_ROW = f"ivec2(int(at % {ROW}u), int(at / {ROW}u))"
TEXEL_IN_SQUARE = (
    f"ivec2(int((at & 7u) | ((at >> 3u) & {ROW - 8}u)), "
    f"int(((at >> 3u) & 7u) | (at / {BAND}u * 8u)))"
)
ELEMENT_IN_SQUARE = (
    f"(texel.x & 7) | ((texel.y & 7) << 3) | ((texel.x >> 3) << 6) | ((texel.y >> 3) * {BAND})"
)

FORMATS: dict[str, Any] = {
    "uint": "R32UI",
    "uvec2": "RG32UI",
    "uvec4": "RGBA32UI",
    "float": "R32F",
    "vec4": "RGBA32F",
}


def area_in_squares(first: int, end: int) -> tuple[int, int, int, int]:
    """Left, bottom, width and height of a rectangle of texels that holds these elements."""
    band = first // BAND
    return 0, 8 * band, min(-(-end // 64) * 8, ROW), 8 * (-(-end // BAND) - band)


def _texture(size: tuple[int, int], pixel_format: Any, data: Floats | None) -> gpu.types.GPUTexture:
    extra: dict[str, Any] = {}
    if data is not None:
        flat: Any = np.ascontiguousarray(data, np.float32).reshape(-1)
        extra["data"] = gpu.types.Buffer("FLOAT", len(flat), flat)
    try:
        return gpu.types.GPUTexture(size, format=pixel_format, **extra)
    except RuntimeError as error:
        if "context" in str(error):
            raise DeviceError("Blender has no GPU context here to draw splats in.") from error
        raise MemoryError from error


def flat_pixels(buffer: Any) -> NDArray[Any]:
    """Of what Blender has read back. It reports its strides reversed; memory order is right."""
    return np.asarray(buffer).ravel("K")


class BlenderBuffer(Buffer):
    def __init__(self, kind: str, length: int, data: Floats | None) -> None:
        super().__init__(kind, length)
        width, height = min(length, ROW), -(-length // ROW)
        if kind.startswith("u"):
            width, height = area_in_squares(0, length)[2:]
        elif data is not None and (missing := width * height * CHANNELS[kind] - data.size):
            data = np.pad(data.reshape(-1), (0, missing))
        self.texture = _texture((width, height), FORMATS[kind], data)

    def read(self, count: int) -> NDArray[np.uint32]:
        # Eight texels move as one item, which is several times faster.
        runs = flat_pixels(self.texture.read()).view("V32").reshape(-1, 8, self.texture.width // 8)
        return runs.swapaxes(1, 2).ravel().view(np.uint32)[:count]

    def fill(self, value: int) -> None:
        self.texture.clear(format="UINT", value=(value,))


class BlenderImage(Image):
    def __init__(self, size: tuple[int, int], pixel_format: str, data: Floats | None) -> None:
        super().__init__(size, pixel_format)
        self.texture = _texture(size, pixel_format, data)

    def read(self) -> Floats:
        return flat_pixels(self.texture.read()).reshape(self.size[1], self.size[0], -1)


class BlenderConstants(Constants):
    def __init__(self) -> None:
        zeros: Any = bytes(16 * CONSTANT_ROWS)
        self.block: Any = gpu.types.GPUUniformBuf(zeros)

    def update(self, rows: Floats) -> None:
        self.block.update(rows)

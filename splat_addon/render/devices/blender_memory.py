"""Buffers and images in Blender's `gpu` module. All are 2D textures: 5.2 has no storage buffers."""

from typing import Any

import gpu
import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from .base import CHANNELS, CONSTANT_ROWS, UPLOAD_GRAIN, Buffer, Constants, Image

ROW = UPLOAD_GRAIN
"""Elements in one row of a buffer's texture: the widest that every supported driver allows."""

FORMATS: dict[str, Any] = {
    "uint": "R32UI",
    "uvec2": "RG32UI",
    "uvec4": "RGBA32UI",
    "float": "R32F",
    "vec4": "RGBA32F",
}


def _texture(size: tuple[int, int], pixel_format: Any, data: Floats | None) -> gpu.types.GPUTexture:
    extra: dict[str, Any] = {}
    if data is not None:
        flat: Any = np.ascontiguousarray(data, np.float32).reshape(-1)
        extra["data"] = gpu.types.Buffer("FLOAT", len(flat), flat)
    try:
        return gpu.types.GPUTexture(size, format=pixel_format, **extra)
    except RuntimeError as error:
        raise MemoryError from error


def _pixels(texture: Any) -> NDArray[Any]:
    # The buffer reports its strides reversed; in memory order it is right.
    return np.asarray(texture.read()).ravel("K")


class BlenderBuffer(Buffer):
    def __init__(self, kind: str, length: int, data: Floats | None) -> None:
        super().__init__(kind, length)
        width, height = min(length, ROW), -(-length // ROW)
        if data is not None and (missing := width * height * CHANNELS[kind] - data.size):
            data = np.pad(data.reshape(-1), (0, missing))
        self.texture = _texture((width, height), FORMATS[kind], data)

    def read(self, count: int) -> NDArray[np.uint32]:
        return _pixels(self.texture)[:count]

    def fill(self, value: int) -> None:
        self.texture.clear(format="UINT", value=(value,))


class BlenderImage(Image):
    def __init__(self, size: tuple[int, int], pixel_format: str, data: Floats | None) -> None:
        super().__init__(size, pixel_format)
        self.texture = _texture(size, pixel_format, data)

    def read(self) -> Floats:
        return _pixels(self.texture).reshape(self.size[1], self.size[0], -1)


class BlenderConstants(Constants):
    def __init__(self) -> None:
        zeros: Any = bytes(16 * CONSTANT_ROWS)
        self.block: Any = gpu.types.GPUUniformBuf(zeros)

    def update(self, rows: Floats) -> None:
        self.block.update(rows)

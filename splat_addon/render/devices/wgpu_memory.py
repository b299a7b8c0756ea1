"""Buffers and images in wgpu."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from .base import CONSTANT_ROWS, IMAGE_BYTES, Buffer, Constants, Image

FORMATS = {"R32F": "r32float", "RGBA16F": "rgba16float", "RGBA32F": "rgba32float"}
BAND_BYTES = 1 << 27
"""An image is read through a buffer, and WebGPU promises only twice this size for one."""


class WgpuBuffer(Buffer):
    def __init__(self, gpu: Any, kind: str, length: int, data: Floats | None) -> None:
        super().__init__(kind, length)
        self._queue = gpu.queue
        self.resource = gpu.create_buffer(size=self.nbytes, usage="STORAGE|COPY_SRC|COPY_DST")
        if data is not None and data.size:
            self._queue.write_buffer(self.resource, 0, np.ascontiguousarray(data, np.float32))

    def read(self, count: int) -> NDArray[np.uint32]:
        words = self._queue.read_buffer(self.resource, 0, 4 * max(count, 1))
        return np.frombuffer(words, np.uint32)[:count]

    def fill(self, value: int) -> None:
        self._queue.write_buffer(self.resource, 0, np.full(self.length, value, np.uint32))


class WgpuImage(Image):
    def __init__(
        self, gpu: Any, size: tuple[int, int], pixel_format: str, data: Floats | None
    ) -> None:
        super().__init__(size, pixel_format)
        self._queue = gpu.queue
        self._dtype = np.dtype("f2" if pixel_format == "RGBA16F" else "f4")
        self.texture = gpu.create_texture(
            size=(*size, 1),
            format=FORMATS[pixel_format],
            usage="TEXTURE_BINDING|STORAGE_BINDING|RENDER_ATTACHMENT|COPY_SRC|COPY_DST",
        )
        self.resource = self.texture.create_view()
        self._rows = {"offset": 0, "bytes_per_row": size[0] * IMAGE_BYTES[pixel_format]}
        if data is not None:
            pixels = np.ascontiguousarray(data, self._dtype)
            self._queue.write_texture({"texture": self.texture}, pixels, self._rows, (*size, 1))

    def read(self) -> Floats:
        height, step = self.size[1], BAND_BYTES // self._rows["bytes_per_row"]
        if height <= step:
            return self._band(0, height).astype(np.float32, copy=False)
        bands = [self._band(top, min(step, height - top)) for top in range(0, height, step)]
        return np.concatenate(bands, dtype=np.float32)

    def _band(self, top: int, height: int) -> np.ndarray:
        place, width = {"texture": self.texture, "origin": (0, top, 0)}, self.size[0]
        raw = self._queue.read_texture(place, self._rows, (width, height, 1))
        return np.frombuffer(raw, self._dtype).reshape(height, width, -1)


class WgpuConstants(Constants):
    def __init__(self, gpu: Any) -> None:
        self._queue = gpu.queue
        self.resource = gpu.create_buffer(size=16 * CONSTANT_ROWS, usage="UNIFORM|COPY_DST")

    def update(self, rows: Floats) -> None:
        self._queue.write_buffer(self.resource, 0, rows)

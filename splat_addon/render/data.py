"""A Cloud, packed on the GPU; shaders/stored.lib.glsl has the layout."""

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.rows import planes, window
from ..cloud.threads import in_parallel, slabs
from .devices import Binding, Device
from .devices.base import UPLOAD_GRAIN
from .source import stage

SLAB = 1 << 18
"""Splats uploaded at a time, which bounds the memory that their unpacked floats take."""


class SplatData:
    """Immutable, shared by all instances, and freed with its last reference."""

    def __init__(self, device: Device, cloud: Cloud) -> None:
        self.count = len(cloud)
        device.check_count(self.count)
        self.sh_degree = cloud.sh_degree
        self.bounds = _bounds(cloud.positions)
        """(2, 3): the least and the greatest coordinates of the centres."""
        buffers = [device.buffer("uvec4", self.count) for _ in range(2 + self.sh_degree)]
        self.heads, self.tails, *self.sh_parts = buffers
        self.nbytes = sum(buffer.nbytes for buffer in buffers)
        with device.lock:
            device.uploads += 1
            self._pack(device, cloud)

    def _pack(self, device: Device, cloud: Cloud) -> None:
        floats_per_splat = 11 + 3 * cloud.sh.shape[1]
        staging = np.zeros(_padded(min(self.count, SLAB) * floats_per_splat), np.float32)
        for rows in slabs(self.count, SLAB):
            parts = planes(window(cloud, rows))
            ends = np.cumsum([part.size for part in parts])
            in_parallel(_copy, zip(np.split(staging, ends), parts, strict=False))
            self._pack_slab(device, staging[: _padded(ends[-1])], rows.start, len(parts[0]))

    def _pack_slab(self, device: Device, floats: Floats, first: int, count: int) -> None:
        bindings: dict[str, Binding] = {
            "staged": device.buffer("float", len(floats), floats),
            "heads": self.heads,
            "tails": self.tails,
            **{f"sh{number}": part for number, part in enumerate(self.sh_parts)},
            "u_slab_first": first,
            "u_slab_count": count,
            "u_coefficients": (self.sh_degree + 1) ** 2,
        }
        # Two passes, because a GPU may limit the bytes that one fragment writes.
        device.map(stage("pack.map.glsl"), first, count, portable=True, **bindings)
        if self.sh_parts:
            defines = ("DEGREE_2", "DEGREE_3")[: self.sh_degree - 1]
            shader = stage("pack_sh.map.glsl", defines=defines)
            device.map(shader, first, count, portable=True, **bindings)
        # Until they have run, the driver keeps every slab's floats.
        device.finish()


def _copy(arrays: tuple[Floats, Floats]) -> None:
    flat, source = arrays
    flat.reshape(source.shape)[:] = source


def _padded(length: int) -> int:
    return -(-length // UPLOAD_GRAIN) * UPLOAD_GRAIN


def _bounds(positions: Floats) -> Floats:
    if not len(positions):
        return np.zeros((2, 3), np.float32)
    # Axis by axis is several times faster than reducing rows of three. NaN is passed over.
    extremes = in_parallel(lambda axis: (np.fmin.reduce(axis), np.fmax.reduce(axis)), positions.T)
    bounds: Floats = np.nan_to_num(np.array(extremes, np.float32).T)
    return bounds

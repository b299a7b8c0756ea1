"""A Cloud, packed on the GPU; shaders/stored.lib.glsl has the layout."""

from collections.abc import Iterator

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
        stored = {f"sh{number}": part for number, part in enumerate(self.sh_parts)}
        stored |= {"heads": self.heads, "tails": self.tails}
        # Two passes, because a GPU may limit the bytes that one fragment writes.
        shaders = [stage("pack.map.glsl")]
        if self.sh_parts:
            defines = ("DEGREE_2", "DEGREE_3")[: self.sh_degree - 1]
            shaders.append(stage("pack_sh.map.glsl", defines=defines))
        for rows, staged in staged_slabs(device, cloud):
            for shader in shaders:
                count = rows.stop - rows.start
                device.map(shader, rows.start, count, portable=True, **staged, **stored)
            # Until they have run, the driver keeps every slab's floats.
            device.finish()


def staged_slabs(device: Device, cloud: Cloud) -> Iterator[tuple[slice, dict[str, Binding]]]:
    """Uploads a cloud slab by slab. Yields the rows, and what shaders/staged.lib.glsl reads."""
    floats_per_splat = 11 + 3 * cloud.sh.shape[1]
    staging = np.zeros(_padded(min(len(cloud), SLAB) * floats_per_splat), np.float32)
    for rows in slabs(len(cloud), SLAB):
        parts = planes(window(cloud, rows))
        ends = np.cumsum([part.size for part in parts])
        in_parallel(_copy, zip(np.split(staging, ends), parts, strict=False))
        floats = staging[: _padded(ends[-1])]
        bindings: dict[str, Binding] = {
            "staged": device.buffer("float", len(floats), floats),
            "u_slab_first": rows.start,
            "u_slab_count": len(parts[0]),
            "u_coefficients": cloud.sh.shape[1],
        }
        yield rows, bindings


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

"""Takes lists of indices to the GPU.

Blender uploads only floats. Those count exactly only to 2²⁴, and a driver may flush the denormal
ones that small integers look like. With one high bit set, an index's bits are an ordinary float.
"""

import numpy as np
from numpy.typing import NDArray

from ..cloud import Floats
from .devices import Buffer, Device
from .devices.base import UPLOAD_GRAIN
from .source import stage

_AS_FLOAT = np.uint32(1 << 30)


def as_floats(indices: NDArray[np.integer]) -> Floats:
    """Ready for `unpack_indices`. It needs no GPU, so a background thread can do it."""
    padded = np.zeros((len(indices) // UPLOAD_GRAIN + 1) * UPLOAD_GRAIN, np.uint32)
    np.bitwise_or(indices, _AS_FLOAT, out=padded[: len(indices)], casting="unsafe")
    return padded.view(np.float32)


def unpack_indices(device: Device, floats: Floats, count: int, kind: str) -> Buffer:
    """A `uint` buffer of the indices, or a `uvec2` buffer with each in its x."""
    result, listed = device.buffer(kind, count), device.buffer("float", len(floats), floats)
    shader = stage("indices.map.glsl", defines=("PLAIN" if kind == "uint" else "PAIRS",))
    device.map(shader, 0, count, portable=True, listed=listed, indices=result, pairs=result)
    return result


def upload_indices(device: Device, indices: NDArray[np.integer]) -> Buffer:
    """As a `uint` buffer."""
    with device.lock:
        return unpack_indices(device, as_floats(indices), len(indices), "uint")

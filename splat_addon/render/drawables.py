"""What an instance can draw beside a whole SplatData: a part of one, or generated splats."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SplatError
from .data import SplatData
from .devices import Buffer, Device
from .indices import upload_indices


class Subset:
    """The splats of `data` at `indices`: integers, a mask, or `count` of a `uint` buffer."""

    def __init__(
        self, device: Device, data: SplatData, indices: ArrayLike | Buffer, count: int | None = None
    ) -> None:
        self.data, self.sh_degree, self.bounds = data, data.sh_degree, data.bounds
        if isinstance(indices, Buffer):
            self.indices, self.count = indices, indices.length if count is None else count
            return
        listed = np.asarray(indices).reshape(-1)
        listed = np.flatnonzero(listed) if listed.dtype == bool else listed.astype(np.int64)
        if len(listed) and not 0 <= listed.min() <= listed.max() < data.count:
            raise SplatError(f"An index lies outside the {data.count:,} splats of the data.")
        self.indices, self.count = upload_indices(device, listed), len(listed)


class Blank:
    """Room for `count` splats that the generator of an instance's Look makes."""

    sh_degree = 0
    bounds = np.array([[-1, -1, -1], [1, 1, 1]], np.float32)
    """A guess, which only spaces orthographic keys."""

    def __init__(self, count: int) -> None:
        if count < 0:
            raise SplatError(f"A generator cannot make {count} splats.")
        self.count = count


type Drawable = SplatData | Subset | Blank


def stored(drawable: Drawable) -> SplatData | None:
    if isinstance(drawable, Subset):
        return drawable.data
    return drawable if isinstance(drawable, SplatData) else None

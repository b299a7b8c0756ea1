"""A set of Gaussian splats in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Array = NDArray[np.floating]
type Matrix = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]

SH_C0 = 0.28209479177387814
"""The constant spherical harmonic: colour = 0.5 + SH_C0 · sh[:, 0], display-encoded."""
FAR_FROM_ORIGIN = 2048
"""From here on float32 has steps of more than 0.1 mm, so a scan further out gets an offset."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """n splats, as float32, in the axes of a standard PLY: x right, y down, z forward."""

    positions: Floats
    """(n, 3) centres."""
    scales: Floats
    """(n, 3) standard deviations, linear. The third of a flat (2DGS) splat is exactly 0."""
    rotations: Floats
    """(n, 4) unit quaternions, wxyz."""
    opacities: Floats
    """(n,) from 0 to 1."""
    sh: Floats
    """(n, 1 | 4 | 9 | 16, 3) RGB spherical harmonics, the constant one first.

    Blender and the GPU upload take one coefficient at a time, so they are fastest when this is a
    transposed view of a (coefficients, n, 3) array.
    """
    antialiased: bool = False
    """Trained with the Mip-Splatting filter, and so drawn with it."""
    notices: tuple[str, ...] = ()
    """What reading had to drop or change, as sentences for the user."""
    extras: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Other per-splat properties, each (n,), in the file's own type."""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """What was taken off georeferenced positions, so that float32 can hold them."""

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def nbytes(self) -> int:
        """Without the extras."""
        arrays = self.positions, self.scales, self.rotations, self.opacities, self.sh
        return sum(array.nbytes for array in arrays)

    @property
    def sh_degree(self) -> int:
        return isqrt(self.sh.shape[1]) - 1

"""Makes room for splats, and picks some out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .cloud import Cloud, Floats
from .threads import in_parallel


def blank(count: int, sh_degree: int) -> Cloud:
    """A cloud of zeros to be filled in, with its SH laid out one coefficient after the other."""
    return Cloud(
        positions=np.zeros((count, 3), np.float32),
        scales=np.zeros((count, 3), np.float32),
        rotations=np.zeros((count, 4), np.float32),
        opacities=np.zeros(count, np.float32),
        sh=np.zeros(((sh_degree + 1) ** 2, count, 3), np.float32).transpose(1, 0, 2),
    )


def window(cloud: Cloud, rows: slice) -> Cloud:
    """Some consecutive splats, in the memory of `cloud`."""
    return replace(
        cloud,
        positions=cloud.positions[rows],
        scales=cloud.scales[rows],
        rotations=cloud.rotations[rows],
        opacities=cloud.opacities[rows],
        sh=cloud.sh[rows],
    )


def take(cloud: Cloud, indices: NDArray[np.intp]) -> Cloud:
    """A copy of the splats at `indices`, which must lie within the cloud."""
    taken = blank(len(indices), cloud.sh_degree)

    def copy(arrays: tuple[Floats, Floats]) -> None:
        # In any other mode, take() works on a copy of `out`.
        np.take(arrays[0], indices, axis=0, out=arrays[1], mode="clip")

    in_parallel(copy, zip(planes(cloud), planes(taken), strict=True))
    return replace(taken, antialiased=cloud.antialiased, notices=cloud.notices)


def planes(cloud: Cloud) -> list[Floats]:
    """Its arrays in the order of its fields, with one for each SH coefficient."""
    coefficients = cloud.sh.transpose(1, 0, 2)
    return [cloud.positions, cloud.scales, cloud.rotations, cloud.opacities, *coefficients]

"""The axes that a file is stored in, as three letters: where its x, y and z point."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..errors import SplatError
from .cloud import Cloud
from .rows import window
from .threads import in_parallel, slabs
from .transform import Reshaper

PLY = "RDF"
CHOICES = {
    PLY: ("Y Down", "X right, Y down, Z forward, as in a standard PLY"),
    "RUB": ("Y Up", "X right, Y up, Z back, as in SPZ and USD"),
    "LUF": ("Y Up, Z Forward", "X left, Y up, Z forward, as in glTF"),
    "RFU": ("Z Up", "X right, Y forward, Z up, as in Blender and in surveys"),
    "RBD": ("Z Down", "X right, Y back, Z down"),
    "RUF": ("Y Up, Left-Handed", "X right, Y up, Z forward, as in Unity"),
}
"""A label and a description of those that menus offer. Any other three letters work too."""


def ply_from(axes: str) -> NDArray[np.float64]:
    """The 3×3 matrix from these axes to those of a Cloud. Its transpose leads back."""
    directions = dict(zip("RDFLUB", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
    matrix = np.array([directions.get(letter, np.zeros(3)) for letter in axes.upper()]).T
    if matrix.shape != (3, 3) or not np.linalg.det(matrix):
        raise SplatError(
            f"{axes!r} names no axes. Give three letters, as in RUB, for where x, y and z point: "
            "one of R and L, one of U and D, and one of F and B."
        )
    return matrix


def to_ply(cloud: Cloud, axes: str) -> Cloud:
    """Turns splats that are in these axes. The result has the arrays of `cloud`, overwritten."""
    if axes == PLY:
        return cloud
    in_parallel(lambda rows: slab_to_ply(window(cloud, rows), axes), slabs(len(cloud)))
    return replace(cloud, offset=turned_offset(cloud.offset, axes))


def slab_to_ply(cloud: Cloud, axes: str) -> None:
    """In place and on this thread, and without the offset."""
    if axes != PLY:
        matrix, reshaper = _turn(axes, cloud.sh_degree)
        cloud.positions[:] = cloud.positions @ matrix.T
        reshaper(cloud)


def turned_offset(offset: tuple[float, float, float], axes: str) -> tuple[float, float, float]:
    x, y, z = (ply_from(axes) @ offset + 0.0).tolist()
    return x, y, z


def inverse(axes: str) -> str:
    """The letters for which `to_ply` leads from a Cloud's axes to these."""
    return "".join("RDFLUB"[np.argmax([*row, *-row])] for row in ply_from(axes))


@cache
def _turn(axes: str, sh_degree: int) -> tuple[NDArray[np.float32], Reshaper]:
    matrix = ply_from(axes)
    return matrix.astype(np.float32), Reshaper(matrix, sh_degree)

"""Rotations as (n, 4) unit quaternions, wxyz."""

import numpy as np

from .cloud import Array


def to_matrices(quaternions: Array) -> Array:
    """(n, 3, 3)."""
    w, x, y, z = quaternions.T
    rows = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(rows), -1, 0)


def to_matrix(quaternion: Array) -> Array:
    """(3, 3), of one quaternion of any length."""
    matrix: Array = to_matrices(quaternion[None] / np.linalg.norm(quaternion))[0]
    return matrix


def from_matrices(matrices: Array) -> Array:
    """Of (n, 3, 3) rotations."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.T
    # Each row is a multiple of the quaternion, and the longest is the most exact.
    multiples = np.array(
        [
            [1 + xx + yy + zz, yz - zy, zx - xz, xy - yx],
            [yz - zy, 1 + xx - yy - zz, xy + yx, zx + xz],
            [zx - xz, xy + yx, 1 - xx + yy - zz, yz + zy],
            [xy - yx, zx + xz, yz + zy, 1 - xx - yy + zz],
        ]
    )
    longest = multiples[np.diagonal(multiples).argmax(axis=1), :, np.arange(len(matrices))]
    unit: Array = longest / np.linalg.norm(longest, axis=1, keepdims=True)
    return unit

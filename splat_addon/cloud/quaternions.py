"""Rotations as (n, 4) unit quaternions, wxyz."""

import numpy as np
from numpy.typing import NDArray

from .cloud import Array


def to_matrices(quaternions: Array) -> Array:
    """(n, 3, 3), as a view of (3, 3, n)."""
    parts = np.ascontiguousarray(quaternions.T)
    w, vector, doubled = parts[0], parts[1:], 2 * parts[1:]
    entries = (vector[:, None] * doubled).reshape(9, -1)
    entries[::4] = 1 - entries[[4, 8, 0]] - entries[[8, 0, 4]]
    doubled *= w
    entries[[7, 2, 3]] += doubled
    entries[[5, 6, 1]] -= doubled
    return entries.reshape(3, 3, -1).transpose(2, 0, 1)


def to_matrix(quaternion: Array) -> Array:
    """(3, 3), of one quaternion of any length."""
    matrix: Array = to_matrices(quaternion[None] / np.linalg.norm(quaternion))[0]
    return matrix


def from_matrices(matrices: Array) -> Array:
    """Of (n, 3, 3) rotations."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.T
    x, y, z, a, b, c = yz - zy, zx - xz, xy - yx, yz + zy, zx + xz, xy + yx
    more, less, both, apart = 1 + xx, 1 - xx, yy + zz, yy - zz
    products = [
        [more + both, x, y, z],
        [x, more - both, c, b],
        [y, c, less + apart, a],
        [z, b, a, less - apart],
    ]
    return direction_of(np.array(products)).T


def direction_of[T: np.floating](products: NDArray[T]) -> NDArray[T]:
    """(k, n) unit vectors, from (k, k, n) positive multiples of each times itself.

    Each row is a multiple of the vector, and the longest is the most exact.
    """
    size, _, count = products.shape
    best = np.diagonal(products).argmax(axis=1)
    longest = products.reshape(size, -1).take(best * count + np.arange(count), axis=1)
    longest /= np.sqrt(np.einsum("in,in->n", longest, longest))
    return longest

"""Splats' shapes as covariances, and back. Vectors are (3, n), and covariances (3, 3, n)."""

import numpy as np

from .cloud import Floats, Mask
from .quaternions import direction_of, to_matrices

SQUARE = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
"""Takes xx, yy, zz, xy, xz and yz to their places in a covariance."""
THINNEST = 1e-3
"""Of the longest axis. In float32, a covariance holds nothing thinner."""
_TINY = np.finfo(np.float32).tiny
_IDENTITY = np.eye(3, dtype=np.float32)[..., None]
# Times a quaternion, this makes its third axis the first.
_THIRD_FIRST = np.array([[1, 1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1], [-1, -1, 1, 1]], "f4") / 2


def covariances(scales: Floats, rotations: Floats) -> Floats:
    """Of (n, 3) scales and (n, 4) quaternions."""
    axes = np.moveaxis(to_matrices(rotations), 0, -1)
    axes *= np.ascontiguousarray(scales.T)
    squares: Floats = np.einsum("ikn,jkn->ijn", axes, axes)
    return squares


def shapes(covariances: Floats) -> tuple[Floats, Floats]:
    """(n, 3) scales, the longest first, and (n, 4) quaternions.

    `np.linalg.eigh` is many times slower. This finds the one axis whose length is furthest
    from the other two, and is left with a problem in the plane across it (Eberly, "A Robust
    Eigensolver for 3 × 3 Symmetric Matrices").
    """
    trace = np.einsum("iin->n", covariances)
    matrix = covariances / np.maximum(trace, _TINY)
    axis, is_longest = _lone_axis(matrix)
    # The mirror across `between` swaps z and the axis, and so does the turn about it.
    between = axis * np.copysign(np.float32(1), axis[2]) + _IDENTITY[2]
    mirror = _IDENTITY - between[:, None] * (between / between[2])
    (xx, xy, _), (_, yy, _), (_, _, zz) = _product(mirror, _product(matrix, mirror))
    middle, half = (xx + yy) / 2, (xx - yy) / 2
    spread, angle = np.sqrt(half * half + xy * xy), np.arctan2(xy, half) / 4
    major, minor = middle + spread, middle - spread
    variances = np.where(is_longest, [zz, major, minor], [major, minor, zz])
    scales = np.sqrt(np.maximum(variances, THINNEST**2 * variances[0]) * trace)

    # Twice that angle about z, and then the shortest turn from z to the axis.
    between /= np.sqrt(2 * between[2])
    (xc, yc, zc), (xs, ys, zs) = between * np.cos(angle), between * np.sin(angle)
    turns = np.array([zc, xs - yc, xc + ys, zs])
    return scales.T, np.where(is_longest, np.einsum("ij,jn->in", _THIRD_FIRST, turns), turns).T


def _lone_axis(matrix: Floats) -> tuple[Floats, Mask]:
    """Of matrices of trace 1; and whether it is the longest, or else the shortest."""
    rest = matrix.copy()
    _diagonal(rest)[:] -= np.einsum("iin->n", rest) / 3
    rest /= np.maximum(np.sqrt(np.einsum("ijn,ijn->n", rest, rest) / 6), 1e-12)
    square = _product(rest, rest)
    half = np.einsum("ijn,ijn->n", square, rest) / 6
    value = np.copysign(2 * np.cos(np.arccos(np.minimum(np.abs(half), 1)) / 3), half)
    # By Cayley and Hamilton, this is a multiple of the axis times itself.
    rest *= value
    rest += square
    _diagonal(rest)[:] += value * value - np.einsum("iin->n", square) / 2
    return direction_of(rest), value > 0


def _diagonal(matrices: Floats) -> Floats:
    """A view."""
    return matrices.reshape(9, -1)[::4]


def _product(left: Floats, right: Floats) -> Floats:
    product: Floats = np.einsum("ikn,kjn->ijn", left, right)
    return product

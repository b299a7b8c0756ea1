"""Splats' shapes as covariances, and back. Vectors are (3, n), and covariances (6, n)."""

import numpy as np

from .cloud import Floats
from .quaternions import from_matrices, to_matrices

ROWS, COLUMNS = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
"""Of a covariance's entries: xx, yy, zz, xy, xz and yz."""
_SQUARE = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]
_TINY = np.finfo(np.float32).tiny
THINNEST = 1e-3
"""Of the longest axis. In float32, a covariance holds nothing thinner."""


def covariances(scales: Floats, rotations: Floats) -> Floats:
    """Of (n, 3) scales and (n, 4) quaternions."""
    turns = np.moveaxis(to_matrices(np.asfortranarray(rotations)), 0, -1)
    axes = turns * np.ascontiguousarray(scales.T)
    return np.array(
        [_dot(axes[row], axes[column]) for row, column in zip(ROWS, COLUMNS, strict=True)]
    )


def outer(vectors: Floats) -> Floats:
    return vectors[ROWS] * vectors[COLUMNS]


def shapes(covariances: Floats) -> tuple[Floats, Floats]:
    """(n, 3) scales, the longest first, and (n, 4) quaternions.

    `np.linalg.eigh` takes ten times as long. This finds the one axis whose length is furthest from
    the other two, and is left with a problem in the plane across it (Eberly, "A Robust Eigensolver
    for 3 × 3 Symmetric Matrices").
    """
    trace = covariances[:3].sum(axis=0)
    matrix = (covariances / np.maximum(trace, _TINY))[_SQUARE]
    axis, is_longest = _lone_axis(matrix)
    across = _across(axis)
    third = _cross(axis, across)
    xx, xy, yy = (
        _form(matrix, a, b) for a, b in ((across, across), (across, third), (third, third))
    )
    angle = np.arctan2(2 * xy, xx - yy) / 2
    major = np.cos(angle) * across + np.sin(angle) * third
    middle, spread = (xx + yy) / 2, np.sqrt((xx - yy) ** 2 / 4 + xy**2)

    axes = np.array([axis, major, _cross(axis, major)])
    variances = np.array([_form(matrix, axis, axis), middle + spread, middle - spread])
    axes, variances = (np.where(is_longest, x, np.roll(x, -1, axis=0)) for x in (axes, variances))
    scales = np.sqrt(np.maximum(variances, THINNEST**2 * variances[0]) * trace)
    return scales.T, from_matrices(axes.T).astype(np.float32)


def _lone_axis(matrix: Floats) -> tuple[Floats, np.ndarray]:
    """Of (3, 3, n) matrices of trace 1; and whether it is the longest, or else the shortest."""
    diagonal = [0, 1, 2], [0, 1, 2]
    rows = matrix.copy()
    rows[diagonal] -= rows[diagonal].mean(axis=0)
    rows /= np.maximum(np.sqrt(np.einsum("ijn,ijn->n", rows, rows) / 6), 1e-12)
    half: np.ndarray = 0.5 * _dot(rows[0], _cross(rows[1], rows[2]))
    rows[diagonal] -= np.copysign(2 * np.cos(np.arccos(np.minimum(np.abs(half), 1)) / 3), half)
    # Each is a multiple of the axis, and the longest is the most exact.
    multiples = np.array([_cross(rows[1], rows[2]), _cross(rows[2], rows[0]), _cross(*rows[:2])])
    x, y, z = np.abs(multiples[diagonal])
    axis = np.where((x >= y) & (x >= z), multiples[0], np.where(y >= z, *multiples[1:]))
    return axis / np.sqrt(_dot(axis, axis)), ~np.signbit(half)


def _across(unit: Floats) -> Floats:
    """A unit vector at right angles (Duff et al., "Building an Orthonormal Basis, Revisited")."""
    x, y, z = unit
    sign = np.copysign(np.float32(1), z)
    share = -sign * x / (sign + z)
    return np.array([1 + share * x, share * y, -sign * x])


def _form(matrix: Floats, left: Floats, right: Floats) -> Floats:
    return _dot(np.einsum("ijn,jn->in", matrix, right), left)


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("in,in->n", a, b)
    return products


def _cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` would return another layout."""
    return a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]

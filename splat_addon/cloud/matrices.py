"""Affine maps, as 4×4 matrices."""

import numpy as np
from numpy.typing import ArrayLike

from .cloud import Array, Matrix


def affine(linear: ArrayLike, shift: ArrayLike) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, shift
    return matrix


def translation(shift: ArrayLike) -> Matrix:
    return affine(np.eye(3), shift)


def moved(points: Array, matrix: Array) -> Matrix:
    """(n, 3) points through the matrix."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3], np.float64)

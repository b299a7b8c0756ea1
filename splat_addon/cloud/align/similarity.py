"""Rotation, uniform scale and translation, as 4×4 matrices."""

import numpy as np

from ..cloud import Array, Matrix
from ..matrices import affine
from ..quaternions import to_matrix


def scale_of(matrix: Array) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def degrees_of(matrix: Array) -> float:
    """The angle of its rotation."""
    chord = np.linalg.norm(matrix[:3, :3] / scale_of(matrix) - np.eye(3)) / np.sqrt(8)
    return float(np.degrees(2 * np.arcsin(min(chord, 1))))


def taking(source: Array, target: Array, linear: Array) -> Matrix:
    """The matrix with this 3×3 part that takes one point to another."""
    return affine(linear, target - linear @ source)


def turn(vector: Array) -> Array:
    """The 3×3 rotation about a vector, by its length in radians if that is small."""
    return to_matrix(np.array([2, *vector]))


def nearest_rotations(matrices: Array) -> Array:
    """Of (..., 3, 3) sums of target ⊗ source, the rotations that fit best (Kabsch)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotations: Array = left @ right
    return rotations


def between(sources: Array, targets: Array, lock_scale: bool) -> Matrix:
    """The similarity that takes (n, 3) points closest to their targets (Horn, 1987)."""
    source, target = sources.mean(axis=0, dtype=float), targets.mean(axis=0, dtype=float)
    before, after = sources - source, targets - target
    scale = 1 if lock_scale else np.linalg.norm(after) / np.linalg.norm(before)
    return taking(source, target, scale * nearest_rotations(after.T @ before))


def unstretched(matrix: Array) -> Matrix:
    """The nearest matrix that scales all axes alike. It mirrors if `matrix` does."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    return affine(scale_of(matrix) * left @ right, matrix[:3, 3])

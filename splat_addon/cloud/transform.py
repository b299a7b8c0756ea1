"""Takes splats' shapes and view-dependent colour through a linear map."""

import numpy as np

from .cloud import Cloud
from .harmonics import basis
from .quaternions import Array, from_matrices, to_matrices
from .rows import window
from .threads import in_parallel, slabs

FIT_DIRECTIONS = 2048


def reshape(cloud: Cloud, linear: Array) -> None:
    """In place, and all but the positions, by a 3×3 matrix.

    Shapes are exact. So is colour, unless the map stretches one axis more than another: harmonics
    of the same degree cannot hold that, and get the nearest fit.
    """
    mixing = _harmonic_mixing(linear, cloud.sh_degree)

    def reshape_slab(rows: slice) -> None:
        part = window(cloud, rows)
        part.scales[:], part.rotations[:] = _shapes(part, linear)
        planes = part.sh.transpose(1, 0, 2)
        planes[:] = np.tensordot(mixing, planes, 1)

    in_parallel(reshape_slab, slabs(len(cloud)))


def _shapes(cloud: Cloud, linear: Array) -> tuple[Array, Array]:
    axes = linear @ to_matrices(cloud.rotations.astype(float))
    most, _, least = np.linalg.svd(linear, compute_uv=False)
    if most - least < 1e-5 * most:
        axes, scales = axes / most, cloud.scales * most
    else:
        stretched = axes * cloud.scales[:, None]
        # One NaN would fail the whole decomposition. Its splat stays as broken as it was.
        whole = np.isfinite(stretched).all(axis=(1, 2))
        axes, scales, _ = np.linalg.svd(np.where(whole[:, None, None], stretched, 0))
        scales[~whole] = np.nan
    # An ellipsoid is its own mirror image through its centre.
    return scales, from_matrices(axes * np.sign(np.linalg.det(axes))[:, None, None])


def _harmonic_mixing(linear: Array, degree: int) -> Array:
    """The matrix from old coefficients to new."""
    steps = np.arange(FIT_DIRECTIONS) + 0.5
    heights = 1 - 2 * steps / FIT_DIRECTIONS
    around = np.sqrt(1 - heights**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * steps)
    after = np.column_stack([around.real, around.imag, heights])
    before = after @ np.linalg.pinv(linear).T
    before /= np.maximum(np.linalg.norm(before, axis=1, keepdims=True), np.finfo(float).tiny)
    return np.linalg.lstsq(basis(after, degree), basis(before, degree))[0].astype(np.float32)

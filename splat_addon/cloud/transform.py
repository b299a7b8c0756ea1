"""Takes splats' centres, shapes and view-dependent colour through a matrix."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .cloud import FAR_FROM_ORIGIN, Array, Cloud
from .harmonics import basis, even_directions
from .quaternions import from_matrices, to_matrices
from .rows import joined, sample, window
from .select import sizes
from .threads import in_parallel, recycle_temporaries, slabs

FIT_DIRECTIONS = 2048
NORMAL = ("nx", "ny", "nz")
MAX_SWEEPS = 12
COARSEST_STEP = 0.02
"""Of positions, as a share of a typical splat's length."""


def transformed(cloud: Cloud, matrix: ArrayLike) -> Cloud:
    """A copy with a 4×4 matrix baked in. The matrix acts on `positions`, so the offset stays."""
    affine = np.array(matrix, float)
    linear, shift = affine[:3, :3], affine[:3, 3]
    moved, reshaper = joined([cloud]), Reshaper(linear, cloud.sh_degree)

    def move(rows: slice) -> None:
        part = window(moved, rows)
        part.positions[:] = part.positions @ linear.T + shift
        reshaper(part)

    in_parallel(move, slabs(len(moved)))
    if cloud.sh_degree and not reshaper.even:
        notice = "Under an uneven scale, view-dependent colour is the nearest fit and not exact."
        return replace(moved, notices=(*moved.notices, notice))
    return moved


def relocated(cloud: Cloud, matrix: ArrayLike) -> Cloud:
    """As `transformed`, but the matrix acts on georeferenced coordinates, offset included."""
    affine = np.array(matrix, float)
    affine[:3, 3] += affine[:3, :3] @ cloud.offset
    x = y = z = 0.0
    away, growth = np.abs(affine[:3, 3]).max(), np.linalg.norm(affine[:3, :3], 2)
    # An offset is stored as doubles, which few programs read, so a scan gets none without need.
    if away > FAR_FROM_ORIGIN and (any(cloud.offset) or away > growth * float_reach(cloud)):
        x, y, z = affine[:3, 3].round().tolist()
        affine[:3, 3] -= x, y, z
    return replace(transformed(cloud, affine), offset=(x, y, z))


def float_reach(cloud: Cloud) -> float:
    """How far from the origin float32 still places splats of this size well."""
    lengths = sizes(sample(cloud))
    typical = np.median(lengths) if len(lengths) else 0
    return float(COARSEST_STEP * typical / np.finfo(np.float32).eps)


def reshape(cloud: Cloud, linear: Array) -> None:
    """In place, and all but the positions, by a 3×3 matrix.

    Shapes are exact. So is colour, unless the map stretches one axis more than another: harmonics
    of the same degree cannot hold that, and get the nearest fit.
    """
    reshaper = Reshaper(linear, cloud.sh_degree)
    in_parallel(lambda rows: reshaper(window(cloud, rows)), slabs(len(cloud)))


class Reshaper:
    """`reshape` for a slab at a time, with what depends only on the matrix worked out once."""

    def __init__(self, linear: Array, sh_degree: int) -> None:
        left, stretches, right = np.linalg.svd(np.asarray(linear, float))
        self._size = float(stretches[0])
        # A flattened splat still needs three axes.
        stretches = np.maximum(stretches / self._size, 1e-9) if self._size else np.ones(3)
        self.even = bool(stretches[2] > 1 - 1e-5)
        if self.even:
            stretches[:] = 1
        else:
            recycle_temporaries()
        shape = left * stretches @ right
        self._inverse = np.linalg.inv(shape)
        self._mixing = _harmonic_mixing(self._inverse, sh_degree)
        # An ellipsoid is its own mirror image through its centre.
        self._proper = shape * np.sign(np.linalg.det(shape))
        w, x, y, z = from_matrices(self._proper[None])[0]
        self._turn = np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]], "f4")

    def __call__(self, cloud: Cloud) -> None:
        if self.even:
            cloud.rotations[:] = cloud.rotations @ self._turn
        else:
            cloud.scales[:], cloud.rotations[:] = _stretched(cloud, self._proper)
        np.multiply(cloud.scales, self._size, out=cloud.scales)
        self._mix(cloud.sh.transpose(1, 0, 2))
        if cloud.extras.keys() >= set(NORMAL):
            self._turn_normals([cloud.extras[name] for name in NORMAL])

    def _mix(self, planes: Array) -> None:
        signs = np.diagonal(self._mixing)
        if np.count_nonzero(self._mixing) == np.count_nonzero(signs):
            for index in np.flatnonzero(signs != 1):
                planes[index] *= signs[index]
            return
        # BLAS starts threads of its own for a larger product, and they would fight ours.
        for rows in slabs(planes.shape[1], 320):
            block = planes[:, rows]
            block[:] = (self._mixing @ block.reshape(len(block), -1)).reshape(block.shape)

    def _turn_normals(self, columns: list[Array]) -> None:
        before = np.array(columns, float)
        after = self._inverse.T @ before
        after *= np.linalg.norm(before, axis=0) / np.maximum(np.linalg.norm(after, axis=0), 1e-30)
        for column, values in zip(columns, after, strict=True):
            column[:] = values


def _stretched(cloud: Cloud, linear: Array) -> tuple[Array, Array]:
    """Scales and rotations after a map of positive determinant.

    One-sided Jacobi: pairs of a splat's mapped axes are turned in their plane until all are
    square. That keeps the thinnest axis exact, and each in its place, so a disc stays a disc.
    """
    scales = np.abs(cloud.scales.T.astype(float, order="C"))
    flat = scales == 0
    scales += flat * 1e-20 * np.maximum(scales.max(axis=0), 1e-40)
    frames = to_matrices(cloud.rotations.astype(float, order="F")).T
    axes = np.einsum("ij,ajn->ain", linear, frames, order="C") * scales[:, None]
    for _ in range(MAX_SWEEPS):
        skews = [_square_up(pair) for pair in (axes[:2], axes[::2], axes[1:])]
        if not any(skews):
            break
    lengths = np.sqrt(np.einsum("ain,ain->an", axes, axes))
    return np.where(flat, 0, lengths).T, from_matrices((axes / lengths[:, None]).T)


def _square_up(pair: Array) -> bool:
    """Turns (2, 3, n) vectors in place. Says whether any were skew enough to need a new sweep."""
    (aa, bb), ab = np.einsum("ain,ain->an", pair, pair), np.einsum("in,in->n", *pair)
    half, square = (bb - aa) / 2, ab * ab
    tangent = ab / (half + np.copysign(np.sqrt(half * half + square + 1e-300), half))
    shift = tangent * pair
    pair[0] -= shift[1]
    pair[1] += shift[0]
    pair *= 1 / np.sqrt(1 + tangent * tangent)
    return bool((square > 1e-8 * aa * bb).any())


def _harmonic_mixing(inverse: Array, degree: int) -> Array:
    """The matrix from old coefficients to new."""
    after, fit = _fit(degree)
    before = after @ inverse.T
    before /= np.linalg.norm(before, axis=1, keepdims=True)
    mixing: Array = np.einsum("id,dj->ij", fit, basis(before, degree))
    # Rounded, so that a mirror or a half turn only changes signs.
    return mixing.round(10).astype(np.float32)


@cache
def _fit(degree: int) -> tuple[NDArray[np.float64], Array]:
    """Evenly spread directions, and the matrix from colours in them to the nearest harmonics."""
    directions = even_directions(FIT_DIRECTIONS)
    values = basis(directions, degree)
    products = np.einsum("di,dj->ij", values, values)
    return directions, np.einsum("ij,dj->id", np.linalg.inv(products), values)

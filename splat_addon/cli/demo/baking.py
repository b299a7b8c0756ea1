"""Lights patches, with shadows, and turns them into splats as a scan would have caught them."""

from collections.abc import Sequence

import numpy as np

from ...cloud import Cloud
from ...cloud.harmonics import basis, even_directions
from ...cloud.quaternions import from_matrices
from ...cloud.surface import constant_sh
from ...cloud.threads import in_parallel
from .patches import Array, Patches, joined, unit

TO_SUN = unit((0.5, -0.42, 0.76))
SUNLIGHT = np.array([1.35, 1.1, 0.8])
SKYLIGHT = np.array([0.33, 0.33, 0.55])

VOXEL = 0.03
SHADOW_STEPS = 70
# Takes a row vector with z up into a PLY's axes, where y is down.
TO_PLY = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


class Shadows:
    """How much of each voxel the patches block."""

    def __init__(self, parts: Sequence[Patches]) -> None:
        everything = joined(parts)
        self._corner = everything.positions.min(axis=0) - 3 * VOXEL
        cells = self._cells(everything.positions)
        self._density = np.zeros(cells.max(axis=0) + 4)
        np.add.at(self._density, tuple(cells.T), 2.5 * everything.radii.prod(axis=1) / VOXEL**2)
        for axis in range(3):
            beside = np.roll(self._density, 1, axis) + np.roll(self._density, -1, axis)
            self._density = 0.6 * self._density + 0.2 * beside

    def _cells(self, points: Array) -> np.typing.NDArray[np.intp]:
        return ((points - self._corner) / VOXEL).astype(np.intp)

    def light(self, patches: Patches, towards: Array, stride: float = 1) -> Array:
        """The share of the light from one direction that gets to each patch."""
        # Start clear of the patch's own surface.
        outside = patches.normals * np.sign(patches.normals @ towards)[:, None]
        starts = patches.positions + VOXEL * (1.5 * outside + towards)
        depths = np.zeros(len(starts))
        for step in np.arange(0, SHADOW_STEPS, stride):
            cells = tuple(self._cells(starts + step * VOXEL * towards).T)
            depths += self._density.take(np.ravel_multi_index(cells, self._density.shape, "clip"))
        return np.exp(-stride * depths)


def matte(patches: Patches, shadows: Shadows) -> Cloud:
    sun = shadows.light(patches, TO_SUN)
    # Leaves and petals let light through, so either side may face the sun.
    facing = 0.3 + 0.7 * np.abs(patches.normals @ TO_SUN)
    light = SUNLIGHT * (sun * facing)[:, None] + SKYLIGHT * _openness(patches, shadows)
    return _cloud(patches, constant_sh(_display(patches.colors * light))[:, None])


def glazed(patches: Patches, shadows: Shadows) -> Cloud:
    """With a highlight and a rim of sky that follow the eye, fitted as harmonics of degree 3."""
    normals = patches.normals
    facing = np.maximum(normals @ TO_SUN, 0)[:, None]
    sun = SUNLIGHT * shadows.light(patches, TO_SUN)[:, None]
    openness = _openness(patches, shadows)
    body = patches.colors * (sun * facing + SKYLIGHT * openness)

    def seen_along(ray: Array) -> Array:
        cosines = (normals @ ray)[:, None]
        mirrored = ray - 2 * cosines * normals
        highlight = np.maximum(mirrored @ TO_SUN, 0)[:, None] ** 12 * np.minimum(4 * facing, 1)
        rim = (1 - np.abs(cosines)) ** 3 * openness
        return _display(body + 2.5 * sun * highlight + (0.9, 0.55, 0.8) * rim) - 0.5

    rays = even_directions(96)
    fit = np.linalg.pinv(basis(rays @ TO_PLY))
    sh = np.tensordot(fit, [seen_along(ray) for ray in rays], 1)
    return _cloud(patches, sh.transpose(1, 0, 2))


def _openness(patches: Patches, shadows: Shadows) -> Array:
    """(n, 1) ambient occlusion, with a floor that stands in for bounced light."""
    shares = in_parallel(lambda towards: shadows.light(patches, towards, 2), even_directions(16))
    openness: Array = 0.16 + 1.7 * np.mean(shares, axis=0)[:, None]
    return openness


def _display(linear: Array) -> Array:
    return np.tanh(1.1 * linear) ** (1 / 2.2)


def _cloud(patches: Patches, sh: np.ndarray) -> Cloud:
    tangents, normals = patches.tangents @ TO_PLY, patches.normals @ TO_PLY
    thickness = 0.25 * patches.radii.min(axis=1, keepdims=True)
    arrays = (
        patches.positions @ TO_PLY,
        np.hstack([patches.radii, thickness]),
        from_matrices(np.stack([tangents, np.cross(normals, tangents), normals], axis=2)),
        np.full(len(sh), 0.97),
        sh,
    )
    positions, scales, rotations, opacities, colors = (a.astype(np.float32) for a in arrays)
    return Cloud(positions, scales, rotations, opacities, colors)

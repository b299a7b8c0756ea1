"""Small flat pieces of surface, of which the demo's scans are built. Here z is up."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]

UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Patches:
    positions: Array
    normals: Array
    tangents: Array
    radii: Array
    """(n, 2) standard deviations: along the tangent, and across it."""
    colors: Array
    """Linear reflectance."""


def patches(
    positions: Array, normals: Array, tangents: ArrayLike, radii: ArrayLike, colors: ArrayLike
) -> Patches:
    """Makes the normals unit and the tangents square to them, and repeats single values."""
    normals = unit(normals)
    return Patches(
        positions,
        normals,
        unit(np.cross(np.cross(normals, np.asarray(tangents, float)), normals)),
        np.broadcast_to(np.asarray(radii, float), (len(positions), 2)),
        np.broadcast_to(np.asarray(colors, float), positions.shape),
    )


def joined(parts: Sequence[Patches]) -> Patches:
    return Patches(
        *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Patches))
    )


def unit(vectors: ArrayLike) -> Array:
    array = np.asarray(vectors, float)
    units: Array = array / np.linalg.norm(array, axis=-1, keepdims=True)
    return units


def mix(first: ArrayLike, second: ArrayLike, shares: Array) -> Array:
    """A vector or a colour for each share, from `first` at 0 to `second` at 1."""
    weights = np.clip(shares, 0, 1)[:, None]
    mixed: Array = np.asarray(first, float) * (1 - weights) + np.asarray(second, float) * weights
    return mixed


def lattice(count: int) -> tuple[Array, Array]:
    """Evenly spread pairs of a fraction and an angle: Fibonacci's lattice."""
    steps = np.arange(count) + 0.5
    return steps / count, steps * np.pi * (3 - 5**0.5)


def cylindrical(radii: Array, angles: Array, heights: ArrayLike) -> Array:
    columns = np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights)
    return np.stack(columns, axis=1)


def noise(points: Array, frequency: float, seed: int = 0) -> Array:
    """Smooth, and mostly between -1 and 1."""
    rng = np.random.default_rng(seed)
    octaves = np.geomspace(1, 4, 12)
    waves = unit(rng.normal(size=(12, 3))) * octaves[:, None] * frequency
    values: Array = np.sin(points @ waves.T + rng.uniform(0, 7, 12)) @ (0.4 / octaves)
    return values


def tube(path: Array, radii: Array, around: int, colors: ArrayLike) -> Patches:
    """`around` patches about each point of a path. `colors` has one for each point, or for all."""
    steps = np.gradient(path, axis=0)
    along = unit(steps)
    side = unit(np.cross(along, [0.1, 1.0, 0.05]))
    angles = (np.arange(around) + np.arange(len(path))[:, None] % 2 / 2) * 2 * np.pi / around
    normals = np.cos(angles)[..., None] * side[:, None]
    normals += np.sin(angles)[..., None] * np.cross(along, side)[:, None]
    spacing = np.stack([np.linalg.norm(steps, axis=1), radii * 2 * np.pi / around], axis=1)
    return patches(
        (path[:, None] + radii[:, None, None] * normals).reshape(-1, 3),
        normals.reshape(-1, 3),
        along.repeat(around, axis=0),
        0.8 * spacing.repeat(around, axis=0),
        np.broadcast_to(np.asarray(colors, float), path.shape).repeat(around, axis=0),
    )

"""Finds a scan's floor, and the matrices that stand a scan up and give it its real size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SplatError
from .cloud import Array, Cloud
from .matrices import affine
from .neighbours import voxels
from .quaternions import to_matrices
from .select import visible_sample
from .surface import bulk, weights
from .transform import transformed

PLY_UP = (0.0, -1.0, 0.0)
SAMPLE = 150_000
CUBES = 24
"""Across the radius of the bulk. The splats in one cube make a patch."""
SEEDS = 80
GUESSES = 8
PARALLEL = 0.95
"""The cosine from which a patch counts as parallel to a plane."""


class Plane(NamedTuple):
    point: Array
    normal: Array
    """Of unit length. A floor's points up."""

    def flipped(self) -> "Plane":
        return Plane(self.point, -self.normal)


class Patches(NamedTuple):
    middles: Array
    normals: Array
    flat: Array
    """How much flat surface each holds, from 0 to 1."""
    filled: Array
    """How much surface of any shape."""


def levelled(cloud: Cloud) -> Cloud:
    """A copy that stands on its floor, at y = 0. An offset keeps its place on the map."""
    x, _, z = cloud.offset
    return replace(transformed(cloud, standing(floors(cloud)[0], PLY_UP)), offset=(x, 0.0, z))


@np.errstate(over="ignore")
def floors(cloud: Cloud, up: ArrayLike = PLY_UP) -> list[Plane]:
    """The planes that may be its floor, the likeliest first, each with its point below the middle.

    Any may win, but one that faces `up` already is preferred.
    """
    cloud = visible_sample(cloud, SAMPLE)
    if len(cloud) < 3:
        raise SplatError("The scan has too few splats to find a floor in.")
    middle, radius = bulk(cloud.positions)
    size, points, shown = radius / CUBES, cloud.positions - middle, weights(cloud).astype(float)
    patches = _patches(cloud, points, shown, size)
    planes = [side for plane in _planes(patches, size) for side in (plane, plane.flipped())]
    if not planes:
        raise SplatError("The scan has no flat floor. Level it from three points.")
    planes.sort(key=lambda plane: -_likelihood(plane, patches, size, np.asarray(up, float)))
    best = _distinct(planes, size)[:GUESSES]
    fitted = (_refined(plane, points, cloud.opacities, size) for plane in best)
    return [Plane(middle + normal * (point @ normal), normal) for point, normal in fitted]


def plane_through(points: Array, above: Array) -> Plane:
    """Through three points, and facing the side on which most of `above`, (n, 3), lies."""
    a, b, c = points
    normal = np.cross(b - a, c - a)
    length = np.linalg.norm(normal)
    if not length > 1e-3 * np.square(points - a).sum(axis=1).max():
        raise SplatError("The three points lie on one line. Spread them over the floor.")
    plane = Plane(points.mean(axis=0), normal / length)
    return plane if np.sign((above - a) @ normal).sum() >= 0 else plane.flipped()


def standing(floor: Plane, up: ArrayLike) -> Array:
    """The 4×4 matrix that tilts a floor about its point to face `up`, and takes it to height 0."""
    up, normal = np.asarray(up, float), floor.normal
    # Two mirrors make the shortest turn. Upside down, any level axis is as short.
    between = normal + up
    if np.linalg.norm(between) < 1e-6:
        between = np.cross(up, np.eye(3)[abs(up).argmin()])
    turn = _mirror(up) @ _mirror(between)
    return affine(turn, floor.point - up * (floor.point @ up) - turn @ floor.point)


def resizing(points: Array, length: float, pivot: Array) -> Array:
    """The 4×4 matrix that scales about `pivot`, until two points are `length` apart."""
    distance = np.linalg.norm(points[1] - points[0])
    if not (distance > 0 and length > 0):
        raise SplatError("The two points must be apart, and the length greater than 0.")
    return affine(np.eye(3) * (length / distance), pivot * (1 - length / distance))


def _patches(cloud: Cloud, points: Array, shown: Array, size: float) -> Patches:
    """A patch's shape is the spread of its splats' centres, plus that of the splats themselves."""
    cubes, shown = voxels(points, size), shown + 1e-12 * size**2
    middles = cubes.means(points, shown).astype(float)
    offsets = points - middles[cubes.labels]
    axes = to_matrices(cloud.rotations) * np.minimum(cloud.scales, size)[:, None]
    moments = offsets[:, :, None] * offsets[:, None] + axes @ axes.mT
    spreads, frames = np.linalg.eigh(cubes.means(moments.reshape(-1, 9), shown).reshape(-1, 3, 3))
    areas = cubes.sums(shown)
    # Most cubes may hold only strays, so the measure is a cube that holds a fair share of the scan.
    full = np.quantile(areas, 0.4, weights=cubes.counts(), method="inverted_cdf")
    filled = np.minimum(areas / full, 1)
    flatness = 1 - np.sqrt(spreads[:, 0].clip(0) / spreads[:, 1].clip(1e-30)).clip(0, 1)
    return Patches(middles, frames[..., 0].astype(float), filled * flatness, filled)


def _planes(patches: Patches, size: float) -> list[Plane]:
    """Grows a plane from each of some patches."""
    if not patches.flat.any():
        return []
    rng = np.random.default_rng(0)
    seeds = np.unique(rng.choice(len(patches.flat), SEEDS, p=patches.flat / patches.flat.sum()))
    planes = []
    for seed in seeds:
        plane = Plane(patches.middles[seed], patches.normals[seed])
        for _ in range(5):
            support = _support(plane, patches, size)
            if np.count_nonzero(support) < 8:
                break
            plane = _fit(patches.middles, support, plane.normal)
        else:
            planes.append(plane)
    return planes


def _distinct(planes: list[Plane], size: float) -> list[Plane]:
    """The first of those that are about the same."""
    kept: list[Plane] = []
    for point, normal in planes:
        near = (other for other in kept if abs((point - other.point) @ other.normal) < size)
        if not any(normal @ other.normal > PARALLEL for other in near):
            kept.append(Plane(point, normal))
    return kept


def _support(plane: Plane, patches: Patches, size: float) -> Array:
    near = abs((patches.middles - plane.point) @ plane.normal) < size / 2
    support: Array = patches.flat * (near & (abs(patches.normals @ plane.normal) > PARALLEL))
    return support


def _likelihood(plane: Plane, patches: Patches, size: float, up: Array) -> float:
    """A floor is large and has little below it. Unlike a ceiling, it has things standing on it."""
    heights = (patches.middles - plane.point) @ plane.normal
    others = patches.filled * (abs(heights) > 2 * size)
    below = others[heights < 0].sum() / max(others.sum(), 0.05 * patches.filled.sum())
    top = np.quantile(heights, 0.97, weights=patches.filled, method="inverted_cdf")
    low, high = (others[(x > 0) & (x < top / 2)].sum() for x in (heights, top - heights))
    opposite = _support(Plane(plane.point + top * plane.normal, plane.normal), patches, 2 * size)
    high = max(high - opposite.sum(), 0)
    grounded = 0.5 + (low + 1) / (low + high + 2)
    upright = 1 + 2 * max(plane.normal @ up, 0) ** 2
    area = _support(plane, patches, size).sum()
    return float((area * grounded) ** 2 * (1.15 - below) ** 3 * upright)


def _refined(plane: Plane, points: Array, opacities: Array, size: float) -> Plane:
    """To the splats themselves, within ever less of it, so that rugs and walls drop out."""
    near = abs((points - plane.point) @ plane.normal) < size
    points, opacities = points[near], opacities[near]
    for reach in size * np.array([0.5, 0.5, 0.25, 0.25, 0.12, 0.12]):
        closeness = (1 - ((points - plane.point) @ plane.normal / reach) ** 2).clip(0) ** 2
        if np.count_nonzero(closeness) >= 8:
            plane = _fit(points, opacities * closeness, plane.normal)
    return plane


def _fit(points: Array, shares: Array, facing: Array) -> Plane:
    middle = shares @ points / shares.sum()
    offsets = points - middle
    normal = np.linalg.eigh((offsets.T * shares) @ offsets)[1][:, 0]
    return Plane(middle, normal * np.copysign(1, normal @ facing))


def _mirror(normal: Array) -> Array:
    mirror: Array = np.eye(3) - 2 * np.outer(normal, normal) / (normal @ normal)
    return mirror

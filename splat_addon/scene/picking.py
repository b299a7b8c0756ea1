"""Finds the scan that a pixel shows. Blender cannot, since it draws none of it."""

from collections import Counter
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ..cloud import Cloud
from ..cloud.quaternions import to_matrices
from . import storage
from .cache import REACH
from .gather import draws_splats
from .settings import object_settings
from .visibility import visible_instances

LEAST_COVER = 0.5
"""Through thinner splats, a click goes to what is behind them."""
MOST_SURFACES = 64


class Ray(NamedTuple):
    origin: Vector
    direction: Vector
    """Distances are in its lengths."""


def scan_along(
    depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None, ray: Ray, beside: Ray
) -> bpy.types.Object | None:
    """The object whose splats give most to a ray. `beside` is that of the next pixel."""
    end = _first_surface(depsgraph, space, ray)
    clouds: dict[int, Cloud] = {}
    hits = []
    for entry, obj, owner in visible_instances(depsgraph, space):
        if not draws_splats(obj, depsgraph.mode):
            continue
        inverse = entry.matrix_world.inverted_safe()
        own, other = (Ray(inverse @ o, inverse.to_3x3() @ d) for o, d in (ray, beside))
        if not _passes_near(obj, own):
            continue
        if (key := obj.data.as_pointer()) not in clouds:
            clouds[key] = storage.load(obj.data, highest_degree=0)
        distances, alphas = _responses(clouds[key], own, other)
        alphas *= object_settings(obj.original.evaluated_get(depsgraph)).opacity
        hits += [(t, a, owner.original) for t, a in zip(distances, alphas, strict=True) if t < end]
    weights: Counter[Any] = Counter()
    clear = 1.0
    for _, alpha, owner in sorted(hits, key=lambda hit: hit[0]):
        weights[owner] += clear * alpha
        clear *= 1 - alpha
    return weights.most_common(1)[0][0] if 1 - clear >= LEAST_COVER else None


def _first_surface(depsgraph: Any, space: bpy.types.SpaceView3D | None, ray: Ray) -> float:
    """The distance to it. Blender's ray also hits wire cages, and what this viewport hides."""
    solid = {
        obj.original
        for _, obj, owner in visible_instances(depsgraph, space)
        if not {obj.display_type, owner.display_type} & {"WIRE", "BOUNDS"}
    }
    start = ray.origin
    for _ in range(MOST_SURFACES):
        found, place, _, _, obj, _ = depsgraph.scene.ray_cast(depsgraph, start, ray.direction)
        if not found:
            break
        distance: float = (place - ray.origin).length / ray.direction.length
        if obj.original in solid:
            return distance
        start = ray.origin + ray.direction * distance * (1 + 1e-5)
    return np.inf


def _passes_near(obj: Any, ray: Ray) -> bool:
    """Whether the ray comes within twice the radius of the ball round the splats' centres."""
    least, greatest = Vector(obj.bound_box[0]), Vector(obj.bound_box[6])
    offset = (least + greatest) / 2 - ray.origin
    diameter = (greatest - least).length
    return diameter == 0 or (offset - offset.project(ray.direction)).length <= diameter


@np.errstate(all="ignore")
def _responses(cloud: Cloud, ray: Ray, beside: Ray) -> tuple[np.ndarray, np.ndarray]:
    """The distance and alpha at which each splat on the ray peaks."""
    origin, direction, next_origin, next_direction = np.array([*ray, *beside], np.float32)
    offsets = cloud.positions - origin
    along = offsets @ (direction / (direction @ direction))
    # Drawing widens every splat by about half a pixel.
    blur = np.linalg.norm(next_origin - origin) + along * np.linalg.norm(next_direction - direction)
    aside = offsets - along[:, None] * direction
    widths = np.einsum("ij,ij->i", cloud.scales, cloud.scales) + (blur / 2) ** 2
    near = np.flatnonzero((np.einsum("ij,ij->i", aside, aside) < REACH**2 * widths) & (along > 0))

    scales = np.hypot(cloud.scales[near], blur[near, None] / 2, dtype=float)
    axes = to_matrices(cloud.rotations[near])
    a, b = (np.vecmat(vector, axes) / scales for vector in (aside[near], direction))
    squared_distances = (np.cross(a, b) ** 2).sum(1) / (b**2).sum(1)
    alphas = cloud.opacities[near] * np.exp(-squared_distances / 2)
    shown = alphas > 1 / 255
    return along[near][shown], alphas[shown]

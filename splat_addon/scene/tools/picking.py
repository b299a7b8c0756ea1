"""Finds the scan and the surface that a pixel shows. Blender cannot, since it draws none of it.

The renderer draws that one pixel, so crops, effects and opacity count as they do in the picture.
"""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ...render import Camera, Collection, Instance, Limits, Renderer
from ...render.detail import Cutter
from ...render.devices.blender import blender_device
from ..gather import Gatherer
from ..looks.styling import Styled
from ..viewport.sight import Sight, sight_of
from ..visibility import visible_instances

LEAST_COVER = 0.5
"""Through thinner splats, a click goes to what is behind them."""
MOST_SURFACES = 64
NARROWINGS = 3
SHARE = 4
"""Past the device's limit, a pick draws a level of detail with this part of it. The viewport
holds the rest of the memory."""


class Ray(NamedTuple):
    origin: Vector
    direction: Vector
    """Of the length that makes distances along it view depths."""

    def at(self, depth: float) -> Vector:
        return self.origin + self.direction * depth


class Sums(NamedTuple):
    """Over a pixel's splats, by the share that each has in it."""

    depth: float = 0
    masked: float = 0
    holdout: float = 0
    weight: float = 0


class Pick:
    """One pixel, from the top left, of a view's picture. Scans not `among` these are left out."""

    def __init__(
        self,
        depsgraph: Any,
        space: bpy.types.SpaceView3D | None,
        sight: Sight,
        pixel: tuple[int, int],
        among: Container[Any] | None = None,
    ) -> None:
        self._camera = replace(sight.camera, partner=None, side=0).cropped(*pixel, 1, 1)
        self._ray = _ray(self._camera)
        self._settings = sight.settings(depsgraph.scene, True, space)
        self._device = blender_device()
        self._view = Renderer(self._device).view()
        self._copies: defaultdict[Any, list[tuple[Styled, Any]]] = defaultdict(list)
        for entry, _, styled in Gatherer(self._device).walk(depsgraph, space):
            owner = (entry.parent or entry.object).original
            if styled and (among is None or owner in among) and self._may_meet(entry, styled):
                self._copies[owner].append((styled, entry.matrix_world.copy()))
        self._all = self._collection(masked=())
        self._end, self._total = 0.0, Sums()
        if self._copies:
            self._end = _first_surface(depsgraph, space, self._ray, self._camera)
            self._total = self._sums(self._all, self._end)

    def scan(self) -> bpy.types.Object | None:
        """The object whose splats give most to the pixel."""
        if self._total.weight < LEAST_COVER:
            return None
        owners, weight = list(self._copies), self._total.weight
        while half := len(owners) // 2:
            first = self._sums(self._collection(owners[:half]), self._end).masked
            wins = 2 * first > weight
            owners, weight = (owners[:half], first) if wins else (owners[half:], weight - first)
        found: bpy.types.Object = owners[0]
        return found

    def location(self) -> Vector | None:
        """In the world. The mean depth would lie in the air between a veil and what is behind it,
        so the splats are narrowed down to those round the median."""
        if self._total.weight < LEAST_COVER:
            return None
        near, far = Sums(), self._total
        depth = far.depth / far.weight
        for _ in range(NARROWINGS):
            before = self._sums(self._all, depth)
            near, far = (before, far) if 2 * before.weight < self._total.weight else (near, before)
            depth = (far.depth - near.depth) / (far.weight - near.weight)
        return self._ray.at(depth)

    def _may_meet(self, entry: Any, styled: Styled) -> bool:
        """Whether the ray comes within twice the radius of the ball round the splats."""
        box, reach = entry.object.bound_box, styled.reach
        inverse = entry.matrix_world.inverted_safe()
        least, greatest = Vector(box[0]), Vector(box[6])
        offset = (least + greatest) / 2 - inverse @ self._ray.origin
        aside = offset - offset.project(inverse.to_3x3() @ self._ray.direction)
        return not aside.length > (greatest - least).length + reach

    def _collection(self, masked: Container[Any]) -> Collection:
        whole = Collection(
            (styled.data, Instance(matrix, replace(styled.look, mask=owner in masked)))
            for owner, copies in self._copies.items()
            for styled, matrix in copies
        )
        most = self._device.most_splats
        if whole.count <= most:
            return whole
        return Cutter(self._device).cut(whole, self._camera, most // SHARE)

    def _sums(self, collection: Collection, end: float) -> Sums:
        limits = Limits(self._device.image((1, 1), "R32F", np.full((1, 1), end, np.float32)))
        picture = self._view.draw(collection, self._camera, self._settings, limits)
        return Sums(*picture.passes.read().ravel().tolist())


def pick_at(context: Any, x: int, y: int, among: Container[Any] | None = None) -> Pick:
    """For a place in the context's 3D region, from the bottom left."""
    region, depsgraph = context.region, context.evaluated_depsgraph_get()
    sight = sight_of(context, depsgraph, (region.width, region.height))
    return Pick(depsgraph, context.space_data, sight, (x, region.height - 1 - y), among)


def _ray(camera: Camera) -> Ray:
    """Through the middle of the first pixel."""
    along = Vector(camera.rays()[0, 0] @ np.array(camera.axes))
    eye, forward = Vector(camera.eye), Vector(camera.axes[2])
    if camera.orthographic:
        return Ray(eye + (along - forward), forward)
    return Ray(eye, along if along.length else forward)  # none, outside a fisheye's circle


def _first_surface(
    depsgraph: Any, space: bpy.types.SpaceView3D | None, ray: Ray, camera: Camera
) -> float:
    """Its depth. Blender's ray also hits wire cages, and what this viewport hides."""
    solid = {
        obj.original
        for _, obj, owner in visible_instances(depsgraph, space)
        if not {obj.display_type, owner.display_type} & {"WIRE", "BOUNDS"}
    }
    depth = camera.near
    for _ in range(MOST_SURFACES):
        found, place, *_, obj, _ = depsgraph.scene.ray_cast(depsgraph, ray.at(depth), ray.direction)
        if not found:
            break
        depth = (place - ray.origin).length / ray.direction.length
        if obj.original in solid:
            return float(depth)
        depth += 1e-5 * (depth - camera.near + place.length)
    return camera.far

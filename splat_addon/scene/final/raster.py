"""Rasterises the scene's meshes, roughly: without particle hair, displacement or cut-outs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import gpu
import numpy as np
from mathutils import Matrix

from ...cloud.cloud import Floats
from ...render import Camera
from ...render.devices import Image
from ..batches import make_batch, read_rows
from ..gather import draws_splats
from ..mesh_images import draw_meshes
from ..visibility import is_holdout, is_indirect, visible_instances
from .materials import HOLDOUT, SMOKE, Surface, displaces, surface_of
from .survey import UNSEEN

# Beyond these, opaque meshes are left out. They still hide splats, by the engine's depth alone.
MOST_INSTANCES = 50_000
MOST_FACES = 2_000_000

TYPES = ("MESH", "CURVES", "VOLUME", "POINTCLOUD", "LIGHT")
AS_MESHES = {"CURVE", "FONT", "META", "SURFACE"}
"""What is seen of these comes as a mesh instance."""
CUBE = np.array([(x, *yz) for x in (-1, 1) for yz in ((-1, -1), (-1, 1), (1, 1), (1, -1))])
"""Corners, in the order of an object's `bound_box`."""
_SIDES = [(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (3, 2, 6, 7), (0, 3, 7, 4), (1, 2, 6, 5)]
BOX = np.array(_SIDES, np.int32).take([0, 1, 2, 0, 2, 3], axis=1).reshape(-1, 3)
"""The triangles of an object's `bound_box`."""


@dataclass(frozen=True)
class Piece:
    """The triangles of one mesh that have one surface."""

    batch: gpu.types.GPUBatch
    surface: Surface
    corners: Floats
    """(8, 4): of a box round them."""


type Placed = tuple[Piece, Matrix]


class Pieces:
    """Reads each mesh once for a frame or, if it may deform, once for each time in the frame."""

    def __init__(self, depsgraph: Any, engine: str, override: Any, exact: bool) -> None:
        """`override` is the view layer's material for all meshes, if it has one.

        If the raster is to be `exact`, there are no limits to how much is read.
        """
        self._depsgraph, self._engine, self._limited = depsgraph, engine, not exact
        self._override = None if engine == "BLENDER_WORKBENCH" else override
        self._rigid: dict[object, list[Piece]] = {}
        self._time: float | None = None
        self._placed: list[Placed] = []
        self._faces = 0
        self.complete = True
        """Whether the engine has nothing to show outside the pieces' boxes."""

    def at(self, time: float) -> list[Placed]:
        """`time` names the one that the depsgraph is at."""
        if time != self._time:
            self._time, self._placed = time, list(self._walk())
        return self._placed

    def _walk(self) -> Iterator[Placed]:
        depsgraph, self._faces = self._depsgraph, 0
        seen: dict[object, list[Piece]] = {}
        for number, (entry, obj, owner) in enumerate(visible_instances(depsgraph, None)):
            if number == MOST_INSTANCES and self._limited:
                self.complete = False
                break
            self.complete &= not obj.particle_systems
            if not self._shows(obj, owner):
                continue
            if obj.type == "POINTCLOUD" and (not obj.data.points or draws_splats(obj)):
                continue
            if obj.type not in TYPES:
                self.complete &= obj.type in UNSEEN | AS_MESHES
                continue
            materials = [slot.material for slot in obj.material_slots] or [None]
            materials = [self._override] if self._override else materials
            holdout = is_holdout(obj, depsgraph) or is_holdout(owner, depsgraph)
            key = obj.data.as_pointer(), *materials, holdout
            if key not in seen:
                rigid = obj.original.type == "MESH" and not _may_deform(obj.original)
                name = obj.original.session_uid, holdout
                seen[key] = self._read(obj, materials, holdout, name if rigid else None)
            yield from ((piece, entry.matrix_world.copy()) for piece in seen[key])

    def _shows(self, obj: Any, owner: Any) -> bool:
        if self._engine == "BLENDER_WORKBENCH":  # it ignores ray visibility
            return bool(obj.type != "LIGHT")
        if self._engine != "CYCLES":  # EEVEE ignores an instancer's
            return bool(obj.visible_camera)
        is_seen = obj.visible_camera and owner.visible_camera
        return bool(is_seen and not is_indirect(owner, self._depsgraph))

    def _read(self, obj: Any, materials: Any, holdout: bool, name: object) -> list[Piece]:
        self.complete &= obj.type == "MESH" and not any(
            displaces(x, self._engine) for x in materials
        )
        if obj.type == "CURVES":
            return _strands(obj.data)
        if obj.type == "VOLUME":
            return [_veil(obj.bound_box)]
        if obj.type == "LIGHT":
            return [] if obj.data.type == "SUN" else [_veil(CUBE * _half_sides(obj.data))]
        surfaces = [HOLDOUT if holdout else surface_of(x, self._engine) for x in materials]
        if obj.type == "POINTCLOUD":
            return [_veil(obj.bound_box)] if any(x.clear or x.cut_out for x in surfaces) else []
        faces = self._faces + len(obj.data.polygons)
        plain = not any(surface.clear or surface.holdout for surface in surfaces)
        if draws_splats(obj):
            return []
        if plain and faces > MOST_FACES and self._limited:
            self.complete = False
            return []
        self._faces = faces
        pieces = self._rigid.get(name) or _pieces(obj.data, surfaces)
        if name:
            self._rigid[name] = pieces
        return pieces


def _may_deform(obj: Any) -> bool:
    return bool(obj.modifiers or obj.data.shape_keys or obj.parent_type == "ARMATURE")


def depth_image(placed: list[Placed], camera: Camera) -> Image:
    """Of the nearest piece, on Blender's device."""
    return draw_meshes([(piece.batch, matrix, 0) for piece, matrix in placed], camera, "R32F")


def depths(placed: list[Placed], camera: Camera) -> Floats:
    """(height, width): of the nearest piece."""
    return depth_image(placed, camera).read()[..., 0]


def rasterise(
    placed: list[Placed], camera: Camera, surfaces: list[Surface], scale: int = 1
) -> Floats:
    """(3, height, width) of the nearest piece: depth, facing, and its index in `surfaces` or 0."""
    numbers = {surface: number for number, surface in enumerate(surfaces)}
    items = [(piece.batch, matrix, numbers.get(piece.surface, 0)) for piece, matrix in placed]
    return np.moveaxis(draw_meshes(items, camera, "RGBA32F", scale).read(), -1, 0)[:3]


def _pieces(mesh: Any, surfaces: list[Surface]) -> list[Piece]:
    triangles = mesh.loop_triangles
    if not triangles:
        return []
    points = read_rows(mesh.attributes["position"].data, "vector", np.float32, 3)
    vertices = read_rows(mesh.attributes[".corner_vert"].data, "value", np.int32, 1)[:, 0]
    corners = read_rows(triangles, "loops", np.int32, 3)
    kinds = list(dict.fromkeys(surfaces))
    kind_of = np.zeros(len(corners), int)
    if len(kinds) > 1:
        slots = read_rows(triangles, "material_index", np.int32, 1)[:, 0]
        kind_of = np.take([kinds.index(surface) for surface in surfaces], slots, mode="clip")
    pieces = []
    for kind, surface in enumerate(kinds):
        chosen = corners[kind_of == kind]
        if surface.refracts:
            batch = (
                points[vertices],
                read_rows(mesh.corner_normals, "vector", np.float32, 3),
                chosen,
            )
        else:  # only glass needs normals
            batch = points, points, vertices[chosen]
        pieces += [_piece(*batch, surface)] if len(chosen) else []
    return pieces


def _half_sides(lamp: Any) -> tuple[float, float, float]:
    if lamp.type != "AREA":
        return (lamp.shadow_soft_size,) * 3
    height = lamp.size_y if lamp.shape in ("RECTANGLE", "ELLIPSE") else lamp.size
    return lamp.size / 2, height / 2, 0


def _veil(box: Any) -> Piece:
    """Stands for what the engine draws within these corners, but gives no depth."""
    corners = np.array(box, np.float32)
    return _piece(corners, corners, BOX, SMOKE)


def _strands(curves: Any) -> list[Piece]:
    if not 0 < len(curves.points) <= MOST_FACES:
        return []
    points = read_rows(curves.attributes["position"].data, "vector", np.float32, 3)
    ends = read_rows(curves.curve_offset_data, "value", np.int32, 1)[1:, 0] - 1
    starts = np.delete(np.arange(len(points), dtype=np.int32), ends)
    lines = np.column_stack([starts, starts + 1])
    return [_piece(points, points, lines, Surface())] if len(lines) else []


def _piece(positions: Any, normals: Any, elements: Any, surface: Surface) -> Piece:
    ranges = [(along.min(), along.max()) for along in positions.T]
    corners = np.array(list(product(*ranges, [1])), np.float32)
    return Piece(make_batch(elements, position=positions, normal=normals), surface, corners)

"""glTF and GLB with KHR_gaussian_splatting: every splat primitive of the scene, as one cloud."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...cloud import Cloud, Matrix
from ...cloud.matrices import affine
from ...cloud.progress import advance
from ...cloud.quaternions import to_matrix
from ...errors import SplatFileError
from ..folder import whole_number
from ..format import Format, ReadOptions
from ..limits import check_count
from ..placing import check_placements, left_out, merged
from ..probe import Probe
from .container import MAGIC, GltfFile
from .primitive import Primitive, holds_splats
from .writing import write

AXES = "LUF"
POSE = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def _read(path: Path, options: ReadOptions) -> Cloud:
    file = GltfFile(path)
    with file.member.checked():
        placed, others = _placed_primitives(file)
        if not placed:
            raise SplatFileError(
                "It is a glTF with no splats. Use Blender's own File > Import > glTF 2.0."
            )
        primitives = {primitive for primitive, _ in placed}
        # A draft stored logarithms, and nothing but their signs tells.
        logs = any(primitive.has_negative_scale() for primitive in primitives)
        pieces = {primitive: primitive.piece(logs) for primitive in primitives}
    cloud = merged(((pieces[each], matrix) for each, matrix in placed), options.axes or AXES)
    return replace(cloud, notices=cloud.notices + left_out(others))


def _placed_primitives(file: GltfFile) -> tuple[list[tuple[Primitive, Matrix]], int]:
    """Each use of a primitive with splats, and the number of meshes that have none."""
    meshes: dict[int, list[Primitive]] = {}
    placed: list[tuple[Primitive, Matrix]] = []
    count = 0
    for node, matrix in _mesh_nodes(file):
        index = whole_number(node["mesh"])
        if index not in meshes:
            meshes[index] = []
            for entry in filter(holds_splats, file.item("meshes", index)["primitives"]):
                advance(0)
                meshes[index].append(Primitive(file, entry))
                check_count(count := count + meshes[index][-1].count)
        for instance in _instances(file, node) if meshes[index] else ():
            placed += [(primitive, matrix @ instance) for primitive in meshes[index]]
            check_placements(len(placed))
    return placed, sum(not primitives for primitives in meshes.values())


def _mesh_nodes(file: GltfFile) -> Iterator[tuple[Any, Matrix]]:
    """Those of the default scene, depth first, with their world matrices."""
    nodes = file.json.get("nodes")
    if not nodes:
        yield from (
            ({"mesh": index}, np.eye(4)) for index in range(len(file.json.get("meshes", [])))
        )
        return
    if file.json.get("scenes"):
        roots = file.item("scenes", file.json.get("scene", 0)).get("nodes", [])
    else:
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
    pending, seen = [(index, np.eye(4)) for index in reversed(roots)], set()
    while pending:
        index, parent = pending.pop()
        if index in seen:
            raise ValueError("its nodes do not form a tree")
        seen.add(index)
        node = file.item("nodes", index)
        if node.get("extensions", {}).get("KHR_node_visibility", {}).get("visible") is False:
            continue
        matrix = parent @ _local_matrix(node)
        if "mesh" in node:
            yield node, matrix
        pending += [(child, matrix) for child in reversed(node.get("children", []))]


def _instances(file: GltfFile, node: Any) -> list[Matrix]:
    instancing = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {"attributes": {}})
    columns = {}
    for name, default in POSE.items():
        if (index := instancing["attributes"].get(name.upper())) is not None:
            accessor = file.accessor(index, len(default))
            check_placements(accessor.count)
            columns[name] = accessor(slice(0, accessor.count))
    poses = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [_local_matrix(pose) for pose in poses] if columns else [np.eye(4)]


def _local_matrix(node: Any) -> Matrix:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    translation, xyzw, scale = (
        np.array(node.get(name, default), float).reshape(len(default))
        for name, default in POSE.items()
    )
    return affine(to_matrix(np.roll(xyzw, 1)) * scale, translation)


def _matches(probe: Probe) -> bool:
    match probe.json:
        case {"asset": {"version": _}} if not probe.json.keys() & {"means", "tree"}:
            return True
    return probe.head.startswith(MAGIC)


FORMAT = Format(
    key="GLB",
    name="glTF",
    suffixes=(".glb", ".gltf"),
    matches=_matches,
    read=_read,
    write=write,
    write_suffixes=(".glb",),
    axes=AXES,
    keeps=frozenset({"antialiased", "offset"}),
)

"""Writes scans as the scene shows them. `collect` reads Blender, and `write` runs on any thread."""

import ntpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import formats
from ...cloud import Array, Cloud
from ...cloud.progress import part, shares
from ...cloud.rows import joined
from ...cloud.transform import transformed
from ...errors import SplatError
from ...formats.limits import MAX_SPLATS
from ...render import Look
from .. import storage
from ..editing import is_scan
from ..gather import draws_splats
from ..hooks import viewport_of
from ..looks.baking import start_baking
from ..looks.recipe import Recipe, recipe_of
from ..settings import object_settings
from ..visibility import first_layer, visible_instances
from . import sites
from .importing import PLY_FROM_WORLD
from .sequences import player
from .sources import Source, data_settings

LONGEST_NAME = 120
"""Bytes of an object's name that go into a file's."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One instance of a scan."""

    baked: Callable[[], Cloud]
    """Gives its splats in their own space, with its settings baked in."""
    size: int
    """About how many those are."""
    matrix: Array
    """From there to the world, in a PLY's axes."""
    origin: sites.Point
    source: Source | None


@dataclass(frozen=True)
class Output:
    path: Path
    format: formats.Format
    pieces: list[Piece]
    axes: str | None


def collect(
    context: Any, path: Path, selected: bool = True, merge: bool = True, axes: str | None = None
) -> list[Output]:
    """The files to write: one, or one for each object with its instances, named after `path`.

    Without `axes`, scans that were imported under other axes than their format's get those back,
    if they are written in that format.
    """
    formats.writer_for(path)
    with _meshes_readable(context):
        by_owner = _pieces_by_owner(context, selected)
    groups = [by_owner[name] for name in sorted(by_owner)]
    if merge:
        paths, groups = [path], [[piece for group in groups for piece in group]]
    else:
        paths = list(file_paths(path, sorted(by_owner)))
    return [
        Output(file, formats.writer_for(file), pieces, axes or _axes_as_imported(pieces, file))
        for file, pieces in zip(paths, groups, strict=True)
    ]


def has_selected_scans(context: Any) -> bool:
    return any(_instances(context.evaluated_depsgraph_get(), None, selected=True))


def write(outputs: list[Output]) -> tuple[list[Path], list[str]]:
    """Uses the outputs up. Gives the files that had any splats, and what each could not hold."""
    paths, notices = [], []
    sizes = (sum(piece.size for piece in output.pieces) for output in outputs)
    for output, share in zip(outputs, shares(sizes), strict=True):
        with part(*share):
            with part(0, 0.3):
                cloud = _merged(output.pieces, output.format)
            if not len(cloud):
                continue
            with part(0.3, 1):
                losses = formats.write(output.path, cloud, output.axes)
        paths.append(output.path)
        told = dict.fromkeys((*cloud.notices, *losses))
        notices += [f"{output.path.name}: {notice}" for notice in told]
    if not paths:
        raise SplatError("There is nothing to export: every splat is cropped away or transparent.")
    return paths, notices


def file_paths(path: Path, names: Iterable[str]) -> Iterator[Path]:
    """`scans.ply` becomes `scans_Name.ply`. No two are alike, even where case does not count."""
    suffix = written_suffix(path.name)
    stem, taken = path.name.removesuffix(suffix), set()
    for name in names:
        safe = re.sub(r"[^\w-]", "_", name).encode()[:LONGEST_NAME].decode(errors="ignore")
        base = f"{stem}_{safe}" if stem or ntpath.isreserved(safe) or safe[0] == "-" else safe
        choices = (f"{base}_{number}" if number > 1 else base for number in count(1))
        free = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(free.casefold())
        yield path.with_name(free + suffix)


def written_suffix(name: str) -> str:
    """The end of a name that says which format to write, if it has one."""
    suffixes = (suffix for format in formats.FORMATS for suffix in format.write_suffixes)
    length = max((len(suffix) for suffix in suffixes if name.lower().endswith(suffix)), default=0)
    return name[len(name) - length :]


@contextmanager
def _meshes_readable(context: Any) -> Iterator[None]:
    """A scan that is a mesh of loose vertices has to leave Edit Mode for a moment."""
    edited = context.objects_in_mode if context.mode == "EDIT_MESH" else ()
    with ExitStack() as afterwards:
        if any(storage.BASE.name in obj.data.attributes for obj in edited):
            bpy.ops.object.mode_set(mode="OBJECT")
            afterwards.callback(bpy.ops.object.mode_set, mode="EDIT")
        yield


def _pieces_by_owner(context: Any, selected: bool) -> dict[str, list[Piece]]:
    depsgraph = context.evaluated_depsgraph_get()
    space = viewport_of(context)
    _check(list(_sizes(_instances(depsgraph, space, selected))), selected)
    by_owner, stored, site = defaultdict(list), {}, _only_site(context.scene)
    for entry, obj, owner in _instances(depsgraph, space, selected):
        if (key := obj.data.as_pointer()) not in stored:
            stored[key] = storage.load(obj.data)
        piece = _piece(obj, stored[key], owner, entry.matrix_world, depsgraph, site)
        by_owner[owner.original.name_full].append(piece)
    return by_owner


def _instances(depsgraph: Any, space: Any, selected: bool) -> Iterator[tuple[Any, Any, Any]]:
    for entry, obj, owner in visible_instances(depsgraph, space):
        if selected and not owner.original.select_get(view_layer=depsgraph.view_layer):
            continue
        is_splats = draws_splats(obj, depsgraph.mode) or is_scan(obj)
        has_size = is_splats and any(entry.matrix_world.to_scale())
        if has_size and (space or _is_visible(owner.original, depsgraph)):
            yield entry, obj, owner


def _is_visible(obj: Any, depsgraph: Any) -> bool:
    """The depsgraph has what a collection's eye hides, and the File menu has no viewport to ask."""
    scene, layer = depsgraph.scene, depsgraph.view_layer
    while not obj.visible_get(view_layer=layer):
        if not (scene := scene.background_set):
            return False
        layer = first_layer(scene)
    return True


def _sizes(instances: Iterable[tuple[Any, Any, Any]]) -> Iterator[int]:
    for _, obj, _ in instances:
        if obj.original.data and (fault := player.fault(obj.original.data)):
            raise SplatError(fault)
        yield storage.count(obj.data)


def _check(sizes: list[int], selected: bool) -> None:
    if not any(sizes):
        raise SplatError("Select a scan to export." if selected else "No scan is visible.")
    if sum(sizes) > MAX_SPLATS:
        raise SplatError(f"That is {sum(sizes):,} splats, and the limit is {MAX_SPLATS:,}.")


def _piece(
    obj: Any, stored: Cloud, owner: Any, matrix_world: Any, depsgraph: Any, site: sites.Point
) -> Piece:
    matrix = np.array(matrix_world, float)
    if not np.isfinite(matrix).all():
        raise SplatError(f"{obj.name} has a transform that is not a number.")
    matrix[:3] = PLY_FROM_WORLD @ matrix[:3]
    # Blender's quarter turns are off by float32's rounding, which would touch every value.
    whole = matrix[:3, :3].round()
    if abs(np.linalg.det(whole)) > 0.5 and abs(matrix[:3, :3] - whole).max() < 1e-6:
        matrix[:3, :3] = whole
    if draws_splats(obj, depsgraph.mode):
        recipe = recipe_of(obj, depsgraph, owner)
    else:
        recipe = Recipe(Look(antialiased=object_settings(obj.original).antialiased))
    data = obj.original.data
    source = data_settings(data).source if obj.original.type == "POINTCLOUD" else None
    return Piece(
        start_baking(stored, recipe, matrix_world),
        len(stored),
        matrix,
        _origin(obj, site),
        source,
    )


def _origin(obj: Any, site: sites.Point) -> sites.Point:
    """Nodes that take a scan's geometry from another object bring its site along.

    Realized instances no longer say where they are from. They are of the scene's only `site`.
    """
    original = obj.original.data
    for data in (original, obj.data):
        if (origin := sites.origin_of(data)) != sites.NOWHERE:
            return origin
    return sites.NOWHERE if storage.holds_splats(original) else site


def _only_site(scene: Any) -> sites.Point:
    origins = {sites.origin_of(each.data) for each in scene.objects if is_scan(each)}
    return origins.pop() if len(origins) == 1 else sites.NOWHERE


def _axes_as_imported(pieces: list[Piece], path: Path) -> str | None:
    suffix = path.suffix.lower()
    found = {
        source.axes if source and source.path.suffix.lower() == suffix else None
        for source in (piece.source for piece in pieces)
    }
    return found.pop() if len(found) == 1 else None


def _merged(pieces: list[Piece], format: formats.Format) -> Cloud:
    """Empties the list as it goes, so that no more than two copies of the splats exist."""
    origins = list(dict.fromkeys(x.origin for x in pieces if x.origin != sites.NOWHERE))
    origin, clouds = next(iter(origins), sites.NOWHERE), []
    pieces.reverse()
    for low, high in shares(piece.size for piece in reversed(pieces)):
        with part(0.8 * low, 0.8 * high):
            clouds.append(_placed(pieces.pop(), origin))
    cloud = clouds[0] if len(clouds) == 1 else joined(clouds)
    if "offset" not in format.keeps:
        # The place on the site would be lost with the offset.
        cloud = sites.rebased(cloud, origin)
    if len(origins) > 1:
        notice = "The scans are of different sites. All now have the first one's coordinates."
        return replace(cloud, notices=(*cloud.notices, notice))
    return cloud


def _placed(piece: Piece, origin: sites.Point) -> Cloud:
    with part(0, 0.7):
        cloud, matrix = piece.baked(), piece.matrix.copy()
    if origin != sites.NOWHERE:
        # In the offset, a far place costs the positions no precision.
        x, y, z = (origin + matrix[:3, 3]).tolist()
        cloud, matrix[:3, 3] = replace(cloud, offset=(x, y, z)), 0
    with part(0.7, 1):
        return cloud if np.array_equal(matrix, np.eye(4)) else transformed(cloud, matrix)

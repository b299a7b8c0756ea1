"""Empties as crops: adds them, and reads them from the depsgraph."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import ArrayLike

from ...cloud import Array
from ...cloud.crop import SAMPLES, Crop, bulk_box
from .. import attributes, storage
from ..editing import check_editable, link_beside
from ..hooks import (
    add_handler,
    clear_with_file,
    follow_viewports,
    start_timer,
    stop_timer,
    updated_objects,
)
from ..settings import object_settings
from ..settings.crops import (
    SplatCrop,
    at_home,
    is_homeless,
    lacks_link,
    link_crops,
    note_homes,
    renew_id,
)
from ..visibility import visible_instances

AROUND_BULK = 1.08
"""So that a new crop does not shave the sides off an object that was scanned alone."""
WITHIN_BULK = 0.4
"""A hole as large as the scan would leave nothing to see."""

_deleted_before_render: set[str] = set()
"""The names of crops' empties, which their evaluated copies have too."""


def add_crop(
    scans: Sequence[Any],
    matrix: ArrayLike | None = None,
    sphere: bool = False,
    keeps_inside: bool = True,
    softness: float = 0.0,
) -> Any:
    """A new empty that crops all these scans, as a child of the first.

    `matrix` places the cube from −1 to 1, or the unit sphere, in the world. By default it fits
    the scans' bulk.
    """
    check_editable(*scans)
    if matrix is None:
        middle, halves = world_bulk(scans)
        sides = np.full(3, halves.max()) if sphere else halves
        sides *= AROUND_BULK if keeps_inside else WITHIN_BULK
        matrix = np.array(Matrix.LocRotScale(middle.tolist(), None, sides.tolist()))
    shape: Any = bpy.data.objects.new("Crop", None)
    shape.empty_display_type = "SPHERE" if sphere else "CUBE"
    shape.parent, shape.matrix_parent_inverse = scans[0], scans[0].matrix_world.inverted_safe()
    shape.matrix_basis = Matrix(np.asarray(matrix).tolist())
    renew_id(shape)
    link_beside(scans[0], shape)
    use_crops(scans, [shape], keeps_inside, softness)
    return shape


def use_crops(
    scans: Sequence[Any], shapes: Sequence[Any], keeps_inside: bool = True, softness: float = 0.0
) -> None:
    """Lets each empty crop each scan that it does not crop already."""
    check_editable(*scans)
    for scan, shape in product(scans, shapes):
        crops = object_settings(scan).crops
        if all(each.object != shape for each in crops):
            entry = crops.add()
            entry.keep, entry.softness = "INSIDE" if keeps_inside else "OUTSIDE", softness
            entry.object = shape


def entries_of(shape: Any) -> list[Any]:
    """Those that point to an empty. The `id_data` of each is its scan."""
    if shape.type != "EMPTY" or shape.users < 2:
        return []
    return [entry for entry in _entries() if entry.object == shape]


def note_deleted_crops() -> None:
    """For a render. Its thread may not search the file's collections, which the window changes."""
    _deleted_before_render.clear()
    _deleted_before_render.update(entry.object.name_full for entry in _deleted())


def crops_in_use(obj: Any, depsgraph: Any = None) -> list[SplatCrop]:
    entries = (entry for entry in object_settings(obj).crops if entry.enabled and entry.object)
    if depsgraph and depsgraph.mode == "RENDER":
        return [x for x in entries if x.object.name_full not in _deleted_before_render]
    return [entry for entry in entries if entry.exists]


def crops_of(obj: Any, depsgraph: Any = None, scan_matrix: Any = None) -> tuple[Crop, ...]:
    """For splats that `scan_matrix` places, or that are in the world.

    Without a depsgraph, the empties are taken as the viewport last placed them.
    """
    return tuple(_crop(entry, depsgraph, scan_matrix) for entry in crops_in_use(obj, depsgraph))


def world_bulk(scans: Sequence[Any]) -> tuple[Any, Any]:
    """`bulk_box`, along the world's axes, of all the splats that these objects show or instance."""
    samples: dict[int, Array] = {}
    copies = []
    for entry, obj, owner in visible_instances(bpy.context.evaluated_depsgraph_get(), None):
        if owner.original in scans and storage.holds_splats(obj.data):
            if (key := obj.data.as_pointer()) not in samples:
                positions = attributes.read(obj.data, storage.POSITION)
                samples[key] = positions[:: len(positions) // SAMPLES + 1].copy()
            copies.append((samples[key], np.array(entry.matrix_world)))
    if not copies:
        return np.array(scans[0].matrix_world.translation), np.ones(3)
    step = sum(len(sample) for sample, _ in copies) // SAMPLES + 1
    points = (
        sample[number % step :: step] @ matrix[:3, :3].T + matrix[:3, 3]
        for number, (sample, matrix) in enumerate(copies)
    )
    return bulk_box(np.concatenate(list(points)))


def _entries() -> Iterator[Any]:
    # An object with crops has their driver.
    for obj in bpy.data.objects:
        if obj.animation_data and obj.is_property_set("splats"):
            yield from object_settings(obj).crops


def _deleted() -> Iterator[Any]:
    return (entry for entry in _entries() if entry.object and not entry.exists)


def _crop(entry: SplatCrop, depsgraph: Any, scan_matrix: Any) -> Crop:
    shape = entry.object.evaluated_get(depsgraph) if depsgraph else entry.object.original
    matrix = shape.matrix_world @ Matrix.Scale(shape.empty_display_size, 4)
    sphere = shape.empty_display_type == "SPHERE"
    return Crop.placed(matrix, sphere, entry.keep == "INSIDE", entry.softness, scan_matrix)


def _adopt_duplicates(depsgraph: Any) -> None:
    """A copy of a crop crops as the original does. It is known by having the original's id."""
    for shape in updated_objects(depsgraph):
        if shape.type != "EMPTY" or not shape.parent or not shape.is_editable:
            continue
        siblings = [each.object for each in object_settings(shape.parent).crops if each.object]
        if not siblings or shape in siblings or not (number := object_settings(shape).crop_id):
            continue
        for original in (each for each in siblings if object_settings(each).crop_id == number):
            renew_id(shape)
            found = [(x.id_data, x.keep == "INSIDE", x.softness) for x in entries_of(original)]
            for scan, keeps_inside, softness in found:
                if scan.is_editable:
                    use_crops([scan], [shape], keeps_inside, softness)


def _keep_crops(depsgraph: Any) -> None:
    is_shown = depsgraph.scene.original == bpy.context.scene  # A render's helpers hold copies too.
    for obj in updated_objects(depsgraph):
        if not (obj.is_property_set("splats") and (settings := object_settings(obj)).crops):
            continue
        note_homes(settings.crops)
        if not (obj.library or obj.override_library) and is_shown:
            _copy_borrowed(obj)
        # Clearing a scan's drivers or its animation takes the link to its crops along.
        if obj.is_editable and lacks_link(settings):
            link_crops(settings)


def _copy_borrowed(scan: Any) -> None:
    """Blender duplicates no children, so the duplicate would move out of its original's crops."""
    for entry in [x for x in object_settings(scan).crops if _is_borrowed(x)]:
        shape = entry.object.copy()
        inverse = shape.matrix_parent_inverse.copy()
        shape.parent, shape.matrix_parent_inverse = scan, inverse
        renew_id(shape)
        link_beside(scan, shape)
        entry.object = shape


def _is_borrowed(entry: Any) -> bool:
    scan, shape = entry.id_data, entry.object
    if not shape or shape.parent in (None, scan):
        return False
    return (
        0 < object_settings(scan).crop_id == object_settings(shape.parent).crop_id and entry.exists
    )


def _on_save(*_: object) -> None:
    """A crop saved outside all collections would be taken for deleted, or come back to life."""
    for entry in _entries():
        if not ((shape := entry.object) and entry.id_data.is_editable):
            continue
        if not entry.exists:
            entry.object = None
        elif is_homeless(shape):
            link_beside(entry.id_data, shape)
            note_homes([entry])


def _on_load(*_: object) -> None:
    """A file that was saved without the add-on, or by Auto Save, may hold deleted crops."""
    at_home.update(x.object.session_uid for x in _entries() if x.object and not x.object.library)


def register(undo: ExitStack) -> None:
    follow_viewports(undo, _adopt_duplicates)
    follow_viewports(undo, _keep_crops)
    clear_with_file(undo, at_home.clear)
    add_handler(undo, bpy.app.handlers.load_post, _on_load)
    # The open file is out of reach while an add-on registers.
    start_timer(_on_load, 0)
    undo.callback(stop_timer, _on_load)
    add_handler(undo, bpy.app.handlers.blend_import_post, lambda *_: note_homes(_entries()))
    add_handler(undo, bpy.app.handlers.save_pre, _on_save)

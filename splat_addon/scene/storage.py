"""A Cloud as the attributes of a PointCloud, under Blender 5.3's own names."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import isqrt
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..cloud.cloud import Cloud, Floats
from ..cloud.threads import in_parallel, slabs
from . import attributes, extras
from .attributes import BASE as BASE
from .attributes import Field, has, read
from .attributes import Geometry as Geometry
from .attributes import count as count
from .changes import changes

type Fingerprint = tuple[int, ...]
type Rows = Sequence[int] | NDArray[np.intp]

POSITION = Field("position", "FLOAT_VECTOR")
SCALE = Field("scale", "FLOAT_VECTOR")
ROTATION = Field("rotation", "QUATERNION")
HARMONICS = tuple(Field(f"radiance:sh_{index}", "FLOAT_VECTOR") for index in range(15))
SPLAT_FIELDS = (POSITION, SCALE, ROTATION, BASE, *HARMONICS)
STORE_ROWS = 1 << 17
"""Splats of one attribute that a thread copies at a time."""
SAMPLES = 8


def holds_splats(data: object) -> bool:
    """Whether this is a point cloud, or a mesh of loose vertices, with splat attributes."""
    # A surface that Geometry Nodes build on a scan's points inherits their attributes.
    # Python cannot read the attributes of a mesh in Edit Mode.
    is_loose = isinstance(data, bpy.types.Mesh) and not (data.edges or data.is_editmode)
    if is_loose or isinstance(data, bpy.types.PointCloud):
        geometry: Any = data
        return has(geometry, BASE) and has(geometry, SCALE)
    return False


def sh_degree(data: Geometry) -> int:
    """The highest degree of which every coefficient is there."""
    present = next((i for i, field in enumerate(HARMONICS) if not has(data, field)), 15)
    return isqrt(present + 1) - 1


def store(cloud: Cloud, data: bpy.types.PointCloud) -> None:
    data.resize(len(cloud))
    overwrite(cloud, data)


def overwrite(cloud: Cloud, data: Geometry) -> None:
    """With as many splats as it has."""
    extras.store(cloud.extras, data)
    targets = {field: attributes.memory(data, field) for field in _fields(cloud)}

    def copy(job: tuple[slice, Field]) -> None:
        rows, field = job
        _copy(cloud, field, rows, targets[field][rows])

    in_parallel(copy, product(slabs(len(cloud), STORE_ROWS), targets))


def rewrite(obj: Any, cloud: Cloud, rows: NDArray[np.intp] | None = None) -> None:
    """Swaps the splats and extras of an object's point cloud, for every object that shares it.

    Other attributes, such as the user's colours and the selection, follow `rows`: the old point
    that each new splat comes from. Without `rows` they stay only if the count does.
    """
    data = obj.data
    is_muted = extras.MUTED in data.attributes
    kept = {}
    if rows is not None or len(cloud) == count(data):
        kept = {f: read(data, f)[slice(None) if rows is None else rows] for f in other_fields(data)}
    for name in [attribute.name for attribute in data.attributes if not attribute.is_required]:
        data.attributes.remove(data.attributes[name])
    # Only a change of size makes Blender work the bounds out anew.
    data.resize(0)
    store(cloud, data)
    for field, values in kept.items():
        attributes.write(data, field, values)
    if is_muted:
        attributes.write(data, Field(extras.RADIUS, "FLOAT"), np.zeros(len(cloud), np.float32))
        attributes.write(data, Field(extras.MUTED, "BOOLEAN"), np.zeros(len(cloud), bool))
    announce(data)


def announce(data: Geometry) -> None:
    """After its splats have been written to."""
    data.update_tag()
    changes.touch(data)


def load(data: Geometry, highest_degree: int = 3) -> Cloud:
    """The splats in `data`, which `holds_splats`, with their extras."""
    return replace(load_visible(data, highest_degree), extras=extras.load(data))


def load_visible(data: Geometry, highest_degree: int = 3) -> Cloud:
    """All that a picture needs. What editing left out of range is mended."""
    n = count(data)
    positions, scales, rotations, base = (read(data, field) for field in SPLAT_FIELDS[:4])
    higher = harmonics(data, highest_degree)
    sh = np.empty((1 + len(higher), n, 3), np.float32)
    sh[0] = base[:, :3]
    for field, plane in zip(higher, sh[1:], strict=True):
        read(data, field, plane)
    return Cloud(
        positions,
        np.abs(scales, out=scales),
        _normalized(rotations),
        base[:, 3].clip(0, 1),
        sh.transpose(1, 0, 2),
    )


def fingerprint(data: Geometry) -> Fingerprint:
    """The count and a checksum of each splat attribute: equal for equal splats."""
    n = count(data)
    scratch = np.empty(4 * n, np.float32)
    fields = (POSITION, SCALE, ROTATION, BASE, *harmonics(data))
    return (n, *(zlib.crc32(read(data, f, scratch[: n * f.width]).data) for f in fields))


def fingerprint_of(cloud: Cloud) -> Fingerprint:
    """What `fingerprint` would give once the cloud is stored."""

    def checksum(field: Field) -> int:
        total, scratch = 0, np.empty((STORE_ROWS, field.width), np.float32)
        for rows in slabs(len(cloud), STORE_ROWS):
            values = scratch[: rows.stop - rows.start]
            _copy(cloud, field, rows, values)
            total = zlib.crc32(values.data, total)
        return total

    return (len(cloud), *in_parallel(checksum, _fields(cloud)))


def spread(rows: Rows, most: int = SAMPLES) -> list[int]:
    """A few of them, from the first to the last."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), most), dtype=int)
    return [int(rows[place]) for place in places]


def sample(data: Geometry, rows: Rows, most: int = SAMPLES) -> Floats:
    """A few of these splats as stored, one to a row: the position, then shape and colour."""
    chosen, columns = spread(rows, most), []
    for field in SPLAT_FIELDS[:5]:
        columns.append(np.zeros((len(chosen), field.width), np.float32))
        if chosen and (stored := attributes.stored_as(data, field)):
            attribute: Any = data.attributes[field.name]
            columns[-1][:] = [getattr(attribute.data[row], stored.member) for row in chosen]
    return np.hstack(columns)


def other_fields(data: Geometry) -> list[Field]:
    """The attributes that a Cloud does not hold."""
    found = attributes.fields(data)
    ours = {field.name for field in (*SPLAT_FIELDS, *map(extras.bits_of, found))}
    return [field for field in found if not (field.name in ours or extras.is_extra(field))]


def _fields(cloud: Cloud) -> tuple[Field, ...]:
    return SPLAT_FIELDS[: 3 + cloud.sh.shape[1]]


def _copy(cloud: Cloud, field: Field, rows: slice, out: Floats) -> None:
    arrays = cloud.positions, cloud.scales, cloud.rotations, *cloud.sh.transpose(1, 0, 2)
    values = arrays[SPLAT_FIELDS.index(field)][rows]
    if field == BASE:
        for column, numbers in enumerate([*values.T, cloud.opacities[rows]]):
            out[:, column] = numbers
    else:
        out[:] = values


def harmonics(data: Geometry, highest_degree: int = 3) -> tuple[Field, ...]:
    return HARMONICS[: (min(sh_degree(data), highest_degree) + 1) ** 2 - 1]


def _normalized(rotations: Floats) -> Floats:
    """Unit quaternions, in place. One of no length becomes no rotation."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rotations, rotations))
    # Those that are unit already keep their bits, so that a scan reads back as it was stored.
    astray = np.flatnonzero(abs(lengths - 1) > 1e-5)
    with np.errstate(all="ignore"):
        rotations[astray] /= lengths[astray, None]
    rotations[astray[lengths[astray] == 0]] = (1, 0, 0, 0)
    return rotations

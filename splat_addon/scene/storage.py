"""A Cloud as the attributes of a PointCloud, under Blender 5.3's own names."""

import zlib
from collections.abc import Iterator
from math import isqrt
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..cloud.cloud import Cloud, Floats
from ..cloud.threads import in_parallel

type Geometry = bpy.types.PointCloud | bpy.types.Mesh
type Fingerprint = tuple[int, ...]


class Field(NamedTuple):
    name: str
    data_type: Any
    width: int

    @property
    def member(self) -> str:
        return "value" if self.data_type == "QUATERNION" else "vector"


POSITION = Field("position", "FLOAT_VECTOR", 3)
SCALE = Field("scale", "FLOAT_VECTOR", 3)
ROTATION = Field("rotation", "QUATERNION", 4)
BASE = Field("radiance:base", "FLOAT4", 4)
"""The constant harmonic, then opacity."""
HARMONICS = tuple(Field(f"radiance:sh_{index}", "FLOAT_VECTOR", 3) for index in range(15))
SAMPLES = 8


def holds_splats(data: object) -> bool:
    """Whether this is a point cloud, or a mesh of loose vertices, with splat attributes."""
    # A surface that Geometry Nodes build on a scan's points inherits their attributes.
    is_loose = isinstance(data, bpy.types.Mesh) and not data.edges
    if is_loose or isinstance(data, bpy.types.PointCloud):
        geometry: Any = data
        return _has(geometry, BASE) and _has(geometry, SCALE)
    return False


def count(data: Geometry) -> int:
    return data.attributes.domain_size("POINT")


def sh_degree(data: Geometry) -> int:
    """The highest degree of which every coefficient is there."""
    present = next((i for i, field in enumerate(HARMONICS) if not _has(data, field)), 15)
    return isqrt(present + 1) - 1


def store(cloud: Cloud, data: bpy.types.PointCloud) -> Fingerprint:
    """Fills a point cloud, and returns what `fingerprint` would."""
    data.resize(len(cloud))
    columns = [
        (field, np.ascontiguousarray(values, np.float32)) for field, values in _columns(cloud)
    ]
    for field, values in columns:
        attribute: Any = data.attributes.get(field.name) or data.attributes.new(
            field.name, field.data_type, "POINT"
        )
        attribute.data.foreach_set(field.member, values.ravel())
    return (len(cloud), *in_parallel(lambda column: zlib.crc32(column[1].data), columns))


def load(data: Geometry, highest_degree: int = 3) -> Cloud:
    """The splats in `data`, which `holds_splats`. What editing left out of range is mended."""
    n = count(data)
    positions, scales, rotations, base = (
        _read(data, field, np.empty((n, field.width), np.float32))
        for field in (POSITION, SCALE, ROTATION, BASE)
    )
    harmonics = _harmonics(data, highest_degree)
    sh = np.empty((1 + len(harmonics), n, 3), np.float32)
    sh[0] = base[:, :3]
    for field, plane in zip(harmonics, sh[1:], strict=True):
        _read(data, field, plane)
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
    fields = (POSITION, SCALE, ROTATION, BASE, *_harmonics(data))
    return (n, *(zlib.crc32(_read(data, f, scratch[: n * f.width]).data) for f in fields))


def sample(data: Geometry, rows: range) -> Floats:
    """A few of these splats as stored, one to a row: the position, then all that turns with it."""
    chosen = np.linspace(rows.start, rows.stop - 1, min(len(rows), SAMPLES), dtype=int).tolist()
    columns = []
    for field in (POSITION, SCALE, ROTATION, HARMONICS[0]):
        columns.append(np.zeros((len(chosen), field.width), np.float32))
        if chosen and _has(data, field):
            attribute: Any = data.attributes[field.name]
            columns[-1][:] = [getattr(attribute.data[row], field.member) for row in chosen]
    return np.hstack(columns)


def _columns(cloud: Cloud) -> Iterator[tuple[Field, Floats]]:
    yield POSITION, cloud.positions
    yield SCALE, cloud.scales
    yield ROTATION, cloud.rotations
    yield BASE, np.column_stack([cloud.sh[:, 0], cloud.opacities])
    yield from zip(HARMONICS, cloud.sh.transpose(1, 0, 2)[1:], strict=False)


def _harmonics(data: Geometry, highest_degree: int = 3) -> tuple[Field, ...]:
    return HARMONICS[: (min(sh_degree(data), highest_degree) + 1) ** 2 - 1]


def _has(data: Geometry, field: Field) -> bool:
    attribute = data.attributes.get(field.name)
    return (
        attribute is not None
        and attribute.data_type == field.data_type
        and attribute.domain == "POINT"
    )


def _read(data: Geometry, field: Field, out: Floats) -> Floats:
    """Fills `out`, with zeros if the attribute is missing."""
    if _has(data, field):
        attribute: Any = data.attributes[field.name]
        attribute.data.foreach_get(field.member, out.reshape(-1))
    else:
        out.fill(0)
    return out


def _normalized(rotations: Floats) -> Floats:
    """Unit quaternions, in place. One of no length becomes no rotation."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rotations, rotations))
    # Those that are unit already keep their bits, so that a scan reads back as it was stored.
    astray = np.flatnonzero(abs(lengths - 1) > 1e-5)
    with np.errstate(all="ignore"):
        rotations[astray] /= lengths[astray, None]
    rotations[astray[lengths[astray] == 0]] = (1, 0, 0, 0)
    return rotations

"""Point attributes as NumPy arrays."""

import ctypes
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

type Geometry = bpy.types.PointCloud | bpy.types.Mesh

LAYOUTS: dict[str, tuple[str, type[np.generic], int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int8, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color_srgb", np.float32, 4),
    "INT16_2D": ("value", np.int32, 2),
    "INT32_2D": ("value", np.int32, 2),
    "FLOAT4X4": ("value", np.float32, 16),
}
"""For each type of attribute: its elements' property, and that property's type and length."""


class Field(NamedTuple):
    name: str
    data_type: Any

    @property
    def member(self) -> str:
        return LAYOUTS[self.data_type][0]

    @property
    def dtype(self) -> type[np.generic]:
        return LAYOUTS[self.data_type][1]

    @property
    def width(self) -> int:
        return LAYOUTS[self.data_type][2]


BASE = Field("radiance:base", "FLOAT4")
"""The constant harmonic, then opacity."""


def count(data: Geometry) -> int:
    return data.attributes.domain_size("POINT")


def fields(data: Geometry) -> list[Field]:
    """All point attributes that hold numbers."""
    return [
        Field(attribute.name, attribute.data_type)
        for attribute in data.attributes
        if attribute.domain == "POINT" and attribute.data_type in LAYOUTS
    ]


def has(data: Geometry, field: Field) -> bool:
    return stored_as(data, field) is not None


def stored_as(data: Geometry, field: Field) -> Field | None:
    """Geometry Nodes can store four numbers only as a colour, which Blender reads just as well."""
    attribute = data.attributes.get(field.name)
    if attribute is None or attribute.domain != "POINT":
        return None
    kind = attribute.data_type
    fits = kind == field.data_type or (kind, field.data_type) == ("FLOAT_COLOR", "FLOAT4")
    return Field(field.name, kind) if fits else None


def read(data: Geometry, field: Field, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """(n, width) values, which are zeros if the attribute is missing."""
    if out is None:
        out = np.empty((count(data), field.width), field.dtype)
    if stored := stored_as(data, field):
        attribute: Any = data.attributes[field.name]
        attribute.data.foreach_get(stored.member, out.reshape(-1))
    else:
        out.fill(0)
    return out


def write(data: Geometry, field: Field, values: NDArray[Any]) -> None:
    flat = np.ascontiguousarray(values, field.dtype).reshape(-1)
    _elements(data, field).foreach_set(field.member, flat)


def memory(data: Geometry, field: Field) -> NDArray[np.float32]:
    """Blender's own (n, width) array of a float attribute, valid until `data` is next changed.

    Most of what filling an attribute costs is the first touch of its pages. `foreach_set` pays
    that on one core, while any number of threads can write here.
    """
    elements, shape = _elements(data, field), (count(data), field.width)
    if not shape[0]:
        return np.empty(shape, np.float32)
    # Asking for the elements has given the attribute an array that nothing else shares.
    first, last = elements[0].as_pointer(), elements[-1].as_pointer()
    assert last - first == 4 * field.width * (shape[0] - 1)
    floats = (ctypes.c_float * (shape[0] * shape[1])).from_address(first)
    return np.frombuffer(floats, np.float32).reshape(shape)


def _elements(data: Geometry, field: Field) -> Any:
    if stored_as(data, field) != field:
        if other := data.attributes.get(field.name):
            data.attributes.remove(other)
        data.attributes.new(field.name, field.data_type, "POINT")
    attribute: Any = data.attributes[field.name]
    return attribute.data

"""A Cloud's extra properties as attributes.

Where Blender lacks a property's type, or has its own use for the name, the attribute is called
`name:type`, as in `red:uint8`. So it says all about itself, wherever Geometry Nodes take it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import attributes
from .attributes import Field, Geometry

RADIUS = "radius"
SAVED_RADIUS = "radius_before_splats"
MUTED = "drawn_as_splats"
"""An attribute whose presence marks muted data, wherever Geometry Nodes take it."""
TRACED = "traced_as_splats"
"""Marks a copy that is made for Cycles alone, within a render."""
TAKEN = (RADIUS, SAVED_RADIUS, MUTED, TRACED, "position", "scale", "rotation")
TAKEN_PREFIXES = (".", "radiance:")

NATIVE = {"float32": "FLOAT", "int32": "INT", "int8": "INT8", "bool": "BOOLEAN"}
DATA_TYPES = {
    **NATIVE,
    **dict.fromkeys(("uint8", "int16", "uint16", "uint32"), "INT"),
    **dict.fromkeys(("float16", "float64", "int64", "uint64"), "FLOAT"),
}


def is_extra(field: Field) -> bool:
    """Any single number for each splat is one, whether a file or the user put it there."""
    return field.data_type in NATIVE.values() and not _is_taken(field.name)


def store(extras: Mapping[str, NDArray[Any]], data: Geometry) -> None:
    for name, values in extras.items():
        kind = values.dtype.name
        is_plain = kind in NATIVE and not _is_taken(name) and _split(name)[1] is None
        field = Field(name if is_plain else f"{_escaped(name)}:{kind}", DATA_TYPES[kind])
        with np.errstate(all="ignore"):
            attributes.write(data, field, values.astype(field.dtype, copy=False))
        if values.itemsize == 8:
            attributes.write(data, bits_of(field), values.astype(kind, order="C").view(np.int32))


def load(data: Geometry) -> dict[str, NDArray[Any]]:
    extras = {}
    for field in filter(is_extra, attributes.fields(data)):
        name, kind = _split(field.name)
        values = attributes.read(data, field)[:, 0]
        with np.errstate(all="ignore"):
            extras[name] = values if kind is None else _as_in_file(data, field, values, kind)
    return extras


def bits_of(field: Field) -> Field:
    """The hidden attribute with all 64 bits of values that `field` shows rounded."""
    return Field(f".bits:{field.name}", "INT32_2D")


def _as_in_file(data: Geometry, field: Field, values: NDArray[Any], kind: str) -> NDArray[Any]:
    if np.dtype(kind).itemsize == 8:
        exact = attributes.read(data, bits_of(field)).view(kind)[:, 0]
        return np.where(exact.astype(values.dtype) == values, exact, values.astype(kind))
    if kind in ("uint8", "int16", "uint16"):
        values = values.clip(np.iinfo(kind).min, np.iinfo(kind).max)
    return values.astype(kind)


def _is_taken(name: str) -> bool:
    return name in TAKEN or name.startswith(TAKEN_PREFIXES)


def _escaped(name: str) -> str:
    return f":{name}" if name.startswith((*TAKEN_PREFIXES, ":")) or name == "radiance" else name


def _split(attribute_name: str) -> tuple[str, str | None]:
    name, _, kind = attribute_name.rpartition(":")
    return (name.removeprefix(":"), kind) if name and kind in DATA_TYPES else (attribute_name, None)

"""The names of a splat's properties, and the comments that say how a scan is drawn."""

import re
from collections.abc import Iterator

import numpy as np

from ...cloud import Cloud, Floats
from ..decoding import MAX_SH_DEGREE, sh_degree_of
from ..encoding import is_flat
from .container import Element, PlyFile, Rows

POSITION = ["x", "y", "z"]
NORMAL = ["nx", "ny", "nz"]
DC = ["f_dc_0", "f_dc_1", "f_dc_2"]
SCALE = ["scale_0", "scale_1", "scale_2"]
ROTATION = ["rot_0", "rot_1", "rot_2", "rot_3"]
KNOWN = re.compile(
    r"[xyz]|f_dc_[0-2]|f_rest_.*|scale_[0-2]|rot_[0-3]|opacity(_linear)?|filter_3D|packed_position"
)

FLOAT = np.dtype(np.float32)

MARKS = {
    "splatrendermode:mip": True,
    "splatrendermode:default": False,
    "splatrendermode:2dgs": False,
    "postshot.anti_aliasing=1": True,
    "postshot.anti_aliasing=0": False,
}


def planes(rows: Rows, names: list[str]) -> Floats:
    """The named columns, as (names, rows). Floats that lie side by side are not copied."""
    if any(rows.dtype[name] != FLOAT for name in names):
        return np.array([rows[name] for name in names], np.float32)
    # One call in place of dozens, each of which has to win the GIL back from the other threads.
    size, starts = rows.dtype.itemsize, [column_start(rows, name) for name in names]
    at_each_byte: Floats = np.ndarray((size - 3, len(rows)), FLOAT, rows, strides=(1, size))
    run = slice(starts[0], starts[-1] + 1, FLOAT.itemsize)
    return at_each_byte[run if starts == list(range(size)[run]) else starts]


def column_start(rows: Rows, name: str) -> int:
    """Where in a row a column begins, in bytes."""
    assert rows.dtype.fields
    return rows.dtype.fields[name][1]


def sh_columns(element: Element) -> tuple[int, list[list[str]]]:
    """The stored degree, and for each channel the names of the coefficients that a Cloud keeps."""
    count = sum(name.startswith("f_rest_") for name in element.columns)
    degree = sh_degree_of(count / 3)
    names = rest_names(count)
    element.require(names)
    kept = (min(degree, MAX_SH_DEGREE) + 1) ** 2 - 1
    return degree, [names[channel * count // 3 :][:kept] for channel in range(3)]


def rest_names(count: int) -> list[str]:
    return [f"f_rest_{index}" for index in range(count)]


def marked_antialiased(ply: PlyFile) -> bool:
    return next((MARKS[mark] for mark in _marks(ply) if mark in MARKS), False)


def marked_flat(ply: PlyFile) -> bool:
    return next((m for m in _marks(ply) if m.startswith("splatrendermode:")), "").endswith(":2dgs")


def _marks(ply: PlyFile) -> Iterator[str]:
    """The last comment first."""
    return (comment.lower().replace(" ", "") for comment in reversed(ply.comments))


def marks_of(cloud: Cloud) -> list[str]:
    """The comments that say how it is drawn."""
    if is_flat(cloud):
        return ["SplatRenderMode: 2dgs", *["postshot.anti_aliasing=1"] * cloud.antialiased]
    return ["SplatRenderMode: mip"] * cloud.antialiased

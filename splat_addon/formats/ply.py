"""The trainer's PLY, and the variants of it that other trainers write."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cloud import FAR_FROM_ORIGIN, Cloud, Floats
from ..cloud.axes import PLY, turned_offset
from ..cloud.rows import window
from ..errors import SplatFileError
from .decoding import MAX_SH_DEGREE, decode, interleave, normalized, sh_degree_of, sigmoid
from .encoding import TINY, is_flat, log_scales
from .format import Format, ReadOptions
from .ply_file import TYPE_NAMES, Element, PlyFile, Rows, Table, is_ply, write_ply
from .turning import turning_first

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


def read(path: Path, options: ReadOptions) -> Cloud:
    ply, axes = PlyFile(path), options.axes or PLY
    vertex = ply.elements.get("vertex", Element(0))
    if not vertex.columns.keys() & {*SCALE, *ROTATION}:
        raise SplatFileError(
            "It is a mesh or an ordinary point cloud, with no splat scales or rotations. "
            "Use Blender's own File > Import > Stanford PLY."
        )
    opacity = "opacity_linear" if "opacity_linear" in vertex.columns else "opacity"
    scale = SCALE if "scale_2" in vertex.columns and not marked_flat(ply) else SCALE[:2]
    vertex.require([*POSITION, *DC, opacity, *scale, *ROTATION])
    sh_degree, rest = sh_columns(vertex)
    sh = [name for dc, others in zip(DC, rest, strict=True) for name in (dc, *others)]
    filtered = "filter_3D" in vertex.columns
    if ply.encoding == "ascii":
        # Text has as many digits as were written, whatever its header calls them.
        vertex.columns |= dict.fromkeys(POSITION, "=f8")
    table = ply.table("vertex")
    offset = _offset(table, vertex)

    def decode_rows(slab: slice, out: Cloud) -> None:
        rows = table(slab)
        for axis, name in enumerate(POSITION):
            out.positions[:, axis] = rows[name] - np.float64(offset[axis])
        interleave(normalized(planes(rows, ROTATION)), out.rotations)
        interleave(planes(rows, sh).reshape(3, -1, len(out)), out.sh.transpose(1, 0, 2))
        stored = rows[opacity].astype(np.float32)
        opacities = sigmoid(stored) if opacity == "opacity" else stored
        scales = np.exp(planes(rows, scale))
        if filtered:
            # Mip-Splatting's 3D smoothing filter (Yu et al. 2024), which keeps a splat's mass.
            widened = np.hypot(scales, planes(rows, ["filter_3D"]))
            opacities *= np.where(widened > 0, scales / widened, 1).prod(axis=0)
            scales = widened
        interleave(scales, out.scales)
        np.clip(opacities, 0, 1, out=out.opacities)
        for name, values in out.extras.items():
            # Zeros that are never written, such as the trainer's normals, take no memory.
            if rows[name].any():
                values[:] = rows[name]

    extras = {name: code[1:] for name, code in vertex.columns.items() if not KNOWN.fullmatch(name)}
    antialiased = filtered or marked_antialiased(ply)
    cloud = decode([(decode_rows, range(vertex.count))], sh_degree, antialiased, axes, extras)
    return replace(
        cloud,
        notices=(*cloud.notices, *ply.notices),
        extras=_without_blank_normals(cloud),
        offset=turned_offset(offset, axes),
    )


def _offset(table: Table, vertex: Element) -> tuple[float, float, float]:
    """The scan's middle in whole units, if it is far out and has more digits than a float."""
    if vertex.count and any(vertex.columns[name].endswith("f8") for name in POSITION):
        picks = np.unique(np.linspace(0, vertex.count - 1, 63).astype(int)).tolist()
        sample = np.array([table(slice(row, row + 1))[POSITION].item() for row in picks], float)
        sample = sample[np.isfinite(sample).all(axis=1)]
        if len(sample) and abs(middle := np.median(sample, axis=0)).max() > FAR_FROM_ORIGIN:
            x, y, z = (middle.round() + 0.0).tolist()
            return x, y, z
    return 0.0, 0.0, 0.0


def _without_blank_normals(cloud: Cloud) -> dict[str, NDArray[Any]]:
    """The trainer writes normals that are all zero."""
    blank = not any(cloud.extras[name].any() for name in NORMAL if name in cloud.extras)
    return {name: v for name, v in cloud.extras.items() if not (blank and name in NORMAL)}


def planes(rows: Rows, names: list[str]) -> Floats:
    """The named columns, as (names, rows)."""
    if any(rows.dtype[name] != FLOAT for name in names):
        return np.array([rows[name] for name in names], np.float32)
    # One call in place of dozens, each of which has to win the GIL back from the other threads.
    size = rows.dtype.itemsize
    at_each_byte: Floats = np.ndarray((size - 3, len(rows)), FLOAT, rows, strides=(1, size))
    return at_each_byte[[_start(rows, name) for name in names]]


def _start(rows: Rows, name: str) -> int:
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


def write(path: Path, cloud: Cloud) -> list[str]:
    """Discs get a third scale too, since few programs open a file that has only two."""
    flat = is_flat(cloud)
    floats = [*DC, *rest_names(3 * (cloud.sh.shape[1] - 1)), "opacity", *SCALE, *ROTATION]
    extras = {
        name: "<" + (values.dtype.str[1:] if values.dtype.str[1:] in TYPE_NAMES else "f8")
        for name, values in cloud.extras.items()
        if name.isprintable() and name.split() == [name] and not KNOWN.fullmatch(name)
    }
    columns = dict.fromkeys(POSITION, "<f8" if any(cloud.offset) else "<f4")
    vertex = Element(len(cloud), columns | dict.fromkeys([*NORMAL, *floats], "<f4") | extras)
    dtype = vertex.dtype

    def encode(slab: slice) -> Rows:
        splats = window(cloud, slab)
        rows = np.zeros(len(splats), dtype)
        for axis, name in enumerate(POSITION):
            rows[name] = splats.positions[:, axis] + np.float64(cloud.offset[axis])
        for name in extras:
            rows[name] = splats.extras[name]
        start = _start(rows, DC[0])
        block = rows.view(np.uint8).reshape(len(rows), -1)[:, start : start + 4 * len(floats)]
        block.view("<f4")[:] = _stored_floats(splats, flat).T
        return rows

    write_ply(path, marks_of(cloud), {"vertex": (vertex, encode)})
    return [
        f"The property {name!r} was dropped, since a PLY of splats cannot have one of that name."
        for name in cloud.extras
        if name not in extras
    ]


def _stored_floats(cloud: Cloud, flat: bool) -> Floats:
    """(columns, n), from the colour on."""
    # Many readers fail on infinite logits and logarithms.
    opacities = np.clip(cloud.opacities.astype(float), TINY, 1 - 1e-9)
    scales = log_scales(cloud.scales) if flat else np.log(np.maximum(np.abs(cloud.scales), TINY))
    columns = [
        cloud.sh[:, 0].T,
        *cloud.sh[:, 1:].T,
        np.log(opacities / (1 - opacities)),
        scales.T,
        cloud.rotations.T,
    ]
    return np.vstack(columns, dtype=np.float32)


FORMAT = Format(
    key="PLY",
    name="PLY",
    suffixes=(".ply",),
    matches=lambda probe: is_ply(probe) and not PlyFile(probe.path).compressed,
    read=read,
    write=turning_first(write),
    keeps=frozenset({"antialiased", "extras", "offset"}),
)

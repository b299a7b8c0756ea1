"""Reads the trainer's PLY, and the variants of it that other trainers write."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cloud import FAR_FROM_ORIGIN, Cloud
from ...cloud.axes import PLY, turned_offset
from ...errors import SplatFileError
from ..decoding import decode, interleave, normalized, sigmoid
from ..format import ReadOptions
from .columns import (
    DC,
    KNOWN,
    NORMAL,
    POSITION,
    ROTATION,
    SCALE,
    marked_antialiased,
    marked_flat,
    planes,
    sh_columns,
)
from .container import Element, PlyFile, Table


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
    higher = [name for channel in rest for name in channel]
    filtered = "filter_3D" in vertex.columns
    if ply.encoding == "ascii":
        # Text has as many digits as were written, whatever its header calls them.
        vertex.columns |= dict.fromkeys(POSITION, "=f8")
    table = ply.table("vertex")
    offset = _offset(table, vertex)
    filled: set[str] = set()

    def decode_rows(slab: slice, out: Cloud) -> None:
        rows = table(slab)
        if any(offset):
            for axis, name in enumerate(POSITION):
                out.positions[:, axis] = rows[name] - np.float64(offset[axis])
        else:
            interleave(planes(rows, POSITION), out.positions)
        interleave(normalized(planes(rows, ROTATION)), out.rotations)
        interleave(planes(rows, DC), out.sh[:, 0])
        if higher:
            interleave(planes(rows, higher).reshape(3, -1, len(out)), out.sh.transpose(1, 0, 2)[1:])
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
                filled.add(name)

    extras = {name: code[1:] for name, code in vertex.columns.items() if not KNOWN.fullmatch(name)}
    antialiased = filtered or marked_antialiased(ply)
    cloud = decode([(decode_rows, range(vertex.count))], sh_degree, antialiased, axes, extras)
    # The trainer writes normals that are all zero.
    blank = NORMAL if filled.isdisjoint(NORMAL) else ()
    return replace(
        cloud,
        notices=(*cloud.notices, *ply.notices),
        extras={name: values for name, values in cloud.extras.items() if name not in blank},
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

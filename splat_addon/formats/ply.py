"""The trainer's PLY, and the variants of it that other trainers write."""

from typing import BinaryIO

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.rows import window
from ..cloud.threads import slabs
from ..errors import SplatFileError
from .decoding import MAX_SH_DEGREE, decode, interleave, normalized, sh_degree_of, sigmoid
from .ply_file import Element, PlyFile, Rows

POSITION = ["x", "y", "z"]
NORMAL = ["nx", "ny", "nz"]
DC = ["f_dc_0", "f_dc_1", "f_dc_2"]
SCALE = ["scale_0", "scale_1", "scale_2"]
ROTATION = ["rot_0", "rot_1", "rot_2", "rot_3"]

# A 2DGS disc's thickness, as a share of its shorter radius.
DISC_THICKNESS = 1e-3
FLOAT = np.dtype(np.float32)
TINY = float(np.finfo(np.float32).tiny)

MARKS = {
    "splatrendermode:mip": True,
    "splatrendermode:default": False,
    "splatrendermode:2dgs": False,
    "postshot.anti_aliasing=1": True,
    "postshot.anti_aliasing=0": False,
}


def read(ply: PlyFile) -> Cloud:
    vertex = ply.elements.get("vertex", Element(0))
    if not vertex.columns.keys() & {*SCALE, *ROTATION}:
        raise SplatFileError(
            "It is a mesh or an ordinary point cloud, with no splat scales or rotations. "
            "Use Blender's own File > Import > Stanford PLY."
        )
    opacity = "opacity_linear" if "opacity_linear" in vertex.columns else "opacity"
    scale = SCALE if "scale_2" in vertex.columns else SCALE[:2]
    vertex.require([*POSITION, *DC, opacity, *scale, *ROTATION])
    sh_degree, rest = sh_columns(vertex)
    sh = [name for dc, others in zip(DC, rest, strict=True) for name in (dc, *others)]
    filtered = "filter_3D" in vertex.columns
    table = ply.table("vertex")

    def decode_rows(slab: slice, out: Cloud) -> None:
        rows = table(slab)
        interleave(planes(rows, POSITION), out.positions)
        interleave(normalized(planes(rows, ROTATION)), out.rotations)
        interleave(planes(rows, sh).reshape(3, -1, len(out)), out.sh.transpose(1, 0, 2))
        stored = rows[opacity].astype(np.float32)
        opacities = sigmoid(stored) if opacity == "opacity" else stored
        scales = np.exp(planes(rows, scale))
        if len(scales) == 2:
            scales = np.vstack([scales, np.maximum(DISC_THICKNESS * scales.min(axis=0), TINY)])
        if filtered:
            # Mip-Splatting's 3D smoothing filter (Yu et al. 2024), which keeps a splat's mass.
            widened = np.hypot(scales, planes(rows, ["filter_3D"]))
            opacities *= np.where(widened > 0, scales / widened, 1).prod(axis=0)
            scales = widened
        interleave(scales, out.scales)
        np.clip(opacities, 0, 1, out=out.opacities)

    antialiased = filtered or marked_antialiased(ply)
    return decode([(decode_rows, range(vertex.count))], sh_degree, antialiased)


def planes(rows: Rows, names: list[str]) -> Floats:
    """The named columns, as (names, rows)."""
    columns = rows.dtype.names or ()
    if any(rows.dtype[name] != FLOAT for name in columns):
        return np.array([rows[name] for name in names], np.float32)
    # One call in place of dozens, each of which has to win the GIL back from the other threads.
    return rows.view(FLOAT).reshape(len(rows), len(columns)).T[list(map(columns.index, names))]


def sh_columns(element: Element) -> tuple[int, list[list[str]]]:
    """The stored degree, and for each channel the names of the coefficients that a Cloud keeps."""
    count = sum(name.startswith("f_rest_") for name in element.columns)
    degree = sh_degree_of(count / 3)
    names = _rest_names(count)
    element.require(names)
    kept = (min(degree, MAX_SH_DEGREE) + 1) ** 2 - 1
    return degree, [names[channel * count // 3 :][:kept] for channel in range(3)]


def marked_antialiased(ply: PlyFile) -> bool:
    marks = (comment.lower().replace(" ", "") for comment in reversed(ply.comments))
    return next((MARKS[mark] for mark in marks if mark in MARKS), False)


def write(file: BinaryIO, cloud: Cloud) -> None:
    rest = _rest_names(3 * (cloud.sh.shape[1] - 1))
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(["comment SplatRenderMode: mip"] if cloud.antialiased else []),
        f"element vertex {len(cloud)}",
        *(
            f"property float {name}"
            for name in [*POSITION, *NORMAL, *DC, *rest, "opacity", *SCALE, *ROTATION]
        ),
        "end_header\n",
    ]
    file.write("\n".join(header).encode())
    for slab in slabs(len(cloud)):
        file.write(_encode(window(cloud, slab)).data)


def _encode(cloud: Cloud) -> Floats:
    # Many readers fail on infinite logits and logarithms.
    opacities = np.clip(cloud.opacities.astype(float), 1e-9, 1 - 1e-9)
    columns = [
        cloud.positions,
        np.zeros_like(cloud.positions),
        cloud.sh[:, 0],
        *(cloud.sh[:, 1:, channel] for channel in range(3)),
        np.log(opacities / (1 - opacities))[:, None],
        np.log(np.maximum(np.abs(cloud.scales), TINY)),
        cloud.rotations,
    ]
    return np.ascontiguousarray(np.hstack(columns, dtype="<f4"))


def _rest_names(count: int) -> list[str]:
    return [f"f_rest_{index}" for index in range(count)]

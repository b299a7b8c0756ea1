"""PlayCanvas's compressed PLY: four packed words a splat, within the bounds of its chunk."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...cloud import SH_C0, Cloud, Floats, Indices
from ...cloud.axes import PLY
from ...cloud.curve import curve_order
from ...cloud.progress import part
from ...cloud.surface import constant_sh
from ...cloud.threads import in_parallel, sparing_memory
from ...errors import SplatFileError
from ..decoding import decode, interleave, smallest_three
from ..encoding import beyond, lean_slabs, log_scales, quantized, smallest_three_of
from ..format import ReadOptions
from .columns import marked_antialiased, marked_flat, marks_of, planes, rest_names, sh_columns
from .container import Element, PlyFile, Rows, write_ply

CHUNK_SPLATS = 256
WORDS = ["packed_position", "packed_rotation", "packed_scale", "packed_color"]
GEOMETRY = ["x", "y", "z", "scale_x", "scale_y", "scale_z"]
COLOR = ["r", "g", "b"]
BOUNDS = [
    f"{end}_{name}"
    for names in (GEOMETRY[:3], GEOMETRY[3:], COLOR)
    for end in ("min", "max")
    for name in names
]
MAX_LOG_SCALE = 20

SH_OF_BYTE = (8 * ((np.arange(256) + 0.5) / 256 - 0.5)).astype(np.float32)
SH_OF_BYTE[[0, -1]] = -4, 4


def read(path: Path, options: ReadOptions) -> Cloud:
    ply = PlyFile(path)
    vertex = ply.elements["vertex"]
    _require_type(vertex, WORDS, "u4")
    words = ply.table("vertex")
    lows, spans = _bounds(ply, -(-vertex.count // CHUNK_SPLATS))
    sh = ply.elements.get("sh", Element(0))
    sh_degree, rest = sh_columns(sh)
    _require_type(sh, [name for names in rest for name in names], "u1")
    if sh_degree and sh.count != vertex.count:
        raise SplatFileError(f"It has {sh.count:,} rows of sh for {vertex.count:,} splats.")
    sh_bytes = ply.table("sh") if sh_degree else None
    radii = 2 if marked_flat(ply) else 3

    def decode_rows(slab: slice, out: Cloud) -> None:
        rows = words(slab)
        position, rotation, scale, color = (rows[name].astype(np.uint32) for name in WORDS)
        fractions = np.vstack(
            [_fields(position, 11, 10, 11), _fields(scale, 11, 10, 11), _fields(color, 8, 8, 8, 8)]
        )
        chunks = np.arange(slab.start, slab.stop) // CHUNK_SPLATS
        values = spans.take(chunks, axis=1) * fractions[:9] + lows.take(chunks, axis=1)
        interleave(values[:3], out.positions)
        interleave(np.exp(values[3 : 3 + radii]), out.scales)
        interleave(constant_sh(values[6:]), out.sh[:, 0])
        out.opacities[:] = fractions[9]
        interleave(smallest_three(_fields(rotation, 10, 10, 10), rotation >> 30), out.rotations)
        if sh_bytes:
            rows = sh_bytes(slab)
            for channel, names in enumerate(rest):
                out.sh[:, 1:, channel].T[:] = SH_OF_BYTE.take([rows[name] for name in names])

    runs = [(decode_rows, range(vertex.count))]
    cloud = decode(runs, sh_degree, marked_antialiased(ply), options.axes or PLY)
    return replace(cloud, notices=(*cloud.notices, *ply.notices))


def _bounds(ply: PlyFile, needed: int) -> tuple[Floats, Floats]:
    """The least position, log scale and colour, and how far they range, each (9, chunks)."""
    chunk = ply.elements.get("chunk")
    if chunk is None or chunk.count < needed:
        raise SplatFileError(
            f"It has {chunk.count if chunk else 0:,} chunks, and its splats need {needed:,}."
        )
    # Older files have no colour bounds.
    names = GEOMETRY + COLOR if "min_r" in chunk.columns else GEOMETRY
    chunk.require(f"{end}_{name}" for end in ("min", "max") for name in names)
    rows = ply.table("chunk")(slice(0, needed))
    lows, highs = np.zeros((9, needed), np.float32), np.ones((9, needed), np.float32)
    lows[: len(names)] = planes(rows, [f"min_{name}" for name in names])
    highs[: len(names)] = planes(rows, [f"max_{name}" for name in names])
    return lows, highs - lows


def _fields(words: NDArray[np.uint32], *widths: int) -> Floats:
    """Bit fields, from high to low and ending at bit 0, each as 0…1."""
    bits = np.array(widths, np.uint32)[:, None]
    shifts, masks = bits.sum(dtype=np.uint32) - bits.cumsum(0, np.uint32), (1 << bits) - 1
    fractions: Floats = np.divide(words >> shifts & masks, masks, dtype=np.float32)
    return fractions


def _require_type(element: Element, names: list[str], code: str) -> None:
    element.require(names)
    for name in names:
        if not element.columns[name].endswith(code):
            raise SplatFileError(f"Its property {name} has the wrong type for a compressed PLY.")


def write(path: Path, cloud: Cloud) -> list[str]:
    count, rest = len(cloud), rest_names(3 * (cloud.sh.shape[1] - 1))
    chunk = Element(-(-count // CHUNK_SPLATS), dict.fromkeys(BOUNDS, "<f4"))
    vertex = Element(count, dict.fromkeys(WORDS, "<u4"))
    sh = Element(count, dict.fromkeys(rest, "<u1"))
    bounds, words = np.empty(chunk.count, chunk.dtype), np.empty(count, vertex.dtype)
    # Precision depends on tight chunks.
    with part(0, 0.2), sparing_memory(count, least=1):
        order = curve_order(cloud.positions)
    clamped_sh = np.zeros(count, bool)

    def pack(slab: slice) -> None:
        chunks = slice(slab.start // CHUNK_SPLATS, -(-slab.stop // CHUNK_SPLATS))
        _pack(cloud, order[slab], bounds[chunks], words[slab])

    def sh_rows(slab: slice) -> Rows:
        values = np.stack([plane[order[slab]] for plane in cloud.sh.transpose(1, 0, 2)[1:]])
        clamped_sh[slab] = (np.abs(values) > 4).any(axis=0).any(axis=1)
        steps = (32 * values + 128).clip(0, 255).astype(np.uint8)
        return np.ascontiguousarray(steps.transpose(1, 2, 0)).ravel().view(sh.dtype)

    elements = {"chunk": (chunk, bounds.__getitem__), "vertex": (vertex, words.__getitem__)}
    with part(0.2, 0.6):
        in_parallel(pack, lean_slabs(count))
    with part(0.6, 1):
        write_ply(path, marks_of(cloud), {**elements, **({"sh": (sh, sh_rows)} if rest else {})})
    huge = np.flatnonzero(cloud.scales > np.exp(MAX_LOG_SCALE)) // 3
    return [
        *beyond(int(clamped_sh.sum()), "spherical harmonics beyond ±4"),
        *beyond(len(np.unique(huge)), f"scales above e^{MAX_LOG_SCALE}"),
    ]


def _pack(cloud: Cloud, indices: Indices, bounds: Rows, words: Rows) -> None:
    """Fills whole chunks with these splats."""
    columns = [
        cloud.positions[indices].T,
        log_scales(cloud.scales[indices]).clip(-MAX_LOG_SCALE, MAX_LOG_SCALE).T,
        0.5 + SH_C0 * cloud.sh[indices, 0].T,
    ]
    values = np.pad(np.vstack(columns), ((0, 0), (0, -len(indices) % CHUNK_SPLATS)), "edge")
    values = np.ascontiguousarray(values, np.float32).reshape(9, -1, CHUNK_SPLATS)
    lows, highs = values.min(axis=2, keepdims=True), values.max(axis=2, keepdims=True)
    for name, low, high in zip(GEOMETRY + COLOR, lows, highs, strict=True):
        bounds[f"min_{name}"], bounds[f"max_{name}"] = low[:, 0], high[:, 0]
    fractions = ((values - lows) / np.where(highs > lows, highs - lows, 1)).reshape(9, -1)
    fractions = fractions[:, : len(indices)]
    largest, others = smallest_three_of(cloud.rotations[indices])
    words["packed_position"] = _word(fractions[:3], 11, 10, 11)
    words["packed_rotation"] = largest.astype(np.uint32) << 30 | _word(others, 10, 10, 10)
    words["packed_scale"] = _word(fractions[3:6], 11, 10, 11)
    words["packed_color"] = _word(np.vstack([fractions[6:], cloud.opacities[indices]]), 8, 8, 8, 8)


def _word(fractions: Floats, *widths: int) -> NDArray[np.uint32]:
    """The inverse of `_fields`."""
    word = np.zeros(fractions.shape[1], np.uint32)
    for field, width in zip(fractions, widths, strict=True):
        word = word << width | quantized(field, width)
    return word

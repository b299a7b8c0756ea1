"""PlayCanvas's compressed PLY: four packed words a splat, within the bounds of its chunk."""

import numpy as np
from numpy.typing import NDArray

from ..cloud import SH_C0, Cloud, Floats
from ..errors import SplatFileError
from .decoding import decode, interleave, smallest_three
from .ply import marked_antialiased, planes, sh_columns
from .ply_file import Element, PlyFile

CHUNK_SPLATS = 256
WORDS = ["packed_position", "packed_rotation", "packed_scale", "packed_color"]
GEOMETRY = ["x", "y", "z", "scale_x", "scale_y", "scale_z"]
COLOR = ["r", "g", "b"]

SH_OF_BYTE = (8 * ((np.arange(256) + 0.5) / 256 - 0.5)).astype(np.float32)
SH_OF_BYTE[[0, -1]] = -4, 4


def is_compressed(ply: PlyFile) -> bool:
    return "vertex" in ply.elements and "packed_position" in ply.elements["vertex"].columns


def read(ply: PlyFile) -> Cloud:
    vertex = ply.elements["vertex"]
    _require_type(vertex, WORDS, "u4")
    words = ply.table("vertex")
    lows, highs = _bounds(ply, -(-vertex.count // CHUNK_SPLATS))
    sh = ply.elements.get("sh", Element(0))
    sh_degree, rest = sh_columns(sh)
    _require_type(sh, [name for names in rest for name in names], "u1")
    if sh_degree and sh.count != vertex.count:
        raise SplatFileError(f"It has {sh.count:,} rows of sh for {vertex.count:,} splats.")
    sh_bytes = ply.table("sh") if sh_degree else None

    def decode_rows(slab: slice, out: Cloud) -> None:
        rows = words(slab)
        position, rotation, scale, color = (rows[name].astype(np.uint32) for name in WORDS)
        fractions = np.vstack(
            [_fields(position, 11, 10, 11), _fields(scale, 11, 10, 11), _fields(color, 8, 8, 8, 8)]
        )
        chunks = np.arange(slab.start, slab.stop) // CHUNK_SPLATS
        values = (highs - lows).take(chunks, axis=1) * fractions[:9] + lows.take(chunks, axis=1)
        interleave(values[:3], out.positions)
        interleave(np.exp(values[3:6]), out.scales)
        interleave((values[6:] - 0.5) / SH_C0, out.sh[:, 0])
        out.opacities[:] = fractions[9]
        interleave(smallest_three(_fields(rotation, 10, 10, 10), rotation >> 30), out.rotations)
        if sh_bytes:
            rows = sh_bytes(slab)
            for channel, names in enumerate(rest):
                out.sh[:, 1:, channel].T[:] = SH_OF_BYTE.take([rows[name] for name in names])

    return decode([(decode_rows, range(vertex.count))], sh_degree, marked_antialiased(ply))


def _bounds(ply: PlyFile, needed: int) -> tuple[Floats, Floats]:
    """The least and the greatest position, log scale and colour, each (9, chunks)."""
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
    return lows, highs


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

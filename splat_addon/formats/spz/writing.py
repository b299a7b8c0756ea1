"""Writes SPZ 3, the newest version that every reader opens, compressing on all cores."""

import struct
from collections.abc import Callable
from functools import partial
from math import ceil, floor, log2
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...cloud import Bytes, Cloud, Floats
from ...cloud.rows import spaced
from ...cloud.surface import radii
from ...cloud.threads import in_parallel
from ..encoding import as_bytes, beyond, lean_slabs, log_scales, smallest_three_of
from ..turning import Turned
from .layout import ANTIALIASED, DC_SCALE, HEADER, MAGIC
from .unpacking import zlib_ng

type Encoder = Callable[[Cloud], tuple[Bytes, int]]
"""One array's bytes for some splats, and how many of them had to be clamped."""

GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
LAST_BLOCK = b"\x03\0"
MAX_STEPS = 2**23 - 1
USUAL_BITS = 12
LEVEL = 4
BACKDROP = 32
"""What is this many times as far out as the bulk looks the same from all over the bulk."""


class Block(NamedTuple):
    """A piece of the deflate stream."""

    packed: bytes
    size: int
    checksum: int
    clamped: int


def write(path: Path, cloud: Cloud, axes: str) -> list[str]:
    turned, (bits, losses) = Turned(cloud, axes), _fractional_bits(cloud)
    reach = MAX_STEPS / 2**bits
    strays: list[int] = []
    encoders: dict[str, Encoder] = {
        "positions": partial(_positions, bits=bits),
        "opacity": lambda slab: as_bytes(255 * slab.opacities),
        "base colour beyond −0.44…1.44": _colors,
        "sizes beyond 0.000045…379": _scales,
        "rotations": _rotations,
        **({"spherical harmonics beyond ±1": _harmonics} if cloud.sh_degree else {}),
    }

    def pack(rows: slice) -> list[Block]:
        slab = turned.slab(rows)
        strays.append(_draw_in(slab, reach))
        return [_block(*encoder(slab)) for encoder in encoders.values()]

    flags = ANTIALIASED * cloud.antialiased
    header = HEADER.pack(MAGIC, 3, len(cloud), cloud.sh_degree, bits, flags, 0)
    blocks = [_block(np.frombuffer(header, np.uint8), 0)]
    arrays = zip(*in_parallel(pack, lean_slabs(len(cloud))), strict=True)
    if count := sum(strays):
        losses.append(
            f"Brought {count:,} far splat{'s' * (count != 1)} to within {reach:,.0f} of the "
            "origin, shrunk to look the same from there."
        )
    for what, array in zip(encoders, arrays, strict=True):
        blocks += array
        losses += beyond(sum(block.clamped for block in array), what)
    _write_gzip(path, blocks)
    return losses


def _block(values: Bytes, clamped: int) -> Block:
    """It ends on a whole byte and leaves the stream open, so that any other can follow."""
    zlib, plain = zlib_ng(), values.tobytes()
    # Trained values are mostly noise, in which short repeats are chance and not worth a reference.
    deflater = zlib.compressobj(LEVEL, wbits=-15, memLevel=9, strategy=zlib.Z_FILTERED)
    packed = deflater.compress(plain) + deflater.flush(zlib.Z_SYNC_FLUSH)
    return Block(packed, len(plain), zlib.crc32(plain), clamped)


def _write_gzip(path: Path, blocks: list[Block]) -> None:
    checksum = size = 0
    with path.open("wb") as file:
        file.write(GZIP_HEADER)
        for block in blocks:
            file.write(block.packed)
            checksum = zlib_ng().crc32_combine(checksum, block.checksum, block.size)
            size += block.size
        file.write(LAST_BLOCK + struct.pack("<2I", checksum, size % 2**32))


def _fractional_bits(cloud: Cloud) -> tuple[int, list[str]]:
    """Enough for steps of a sixteenth of a typical splat, if the scan's reach leaves room."""
    typical = max(float(np.median(radii(np.abs(spaced(cloud.scales)))[1])), 2**-20)
    wanted = max(ceil(log2(16 / typical)), USUAL_BITS)
    reach = max(float(cloud.positions.max()), -float(cloud.positions.min()))
    if reach / MAX_STEPS > typical / 8:
        # Strays and sky are drawn in, or all the other splats would be coarse for their sake.
        bulk = float(np.quantile(np.abs(spaced(cloud.positions)).max(axis=1), 0.8))
        reach = min(reach, BACKDROP * bulk)
    bits = max(min(wanted, floor(log2(MAX_STEPS / max(reach, 1)))), 0)
    if 2**-bits <= typical / 2:
        return bits, []
    return bits, [
        f"The scan lies far from its origin, so SPZ rounds positions to steps of {2**-bits:.2g}, "
        f"and a typical splat measures {typical:.2g}. Move the scan to the origin."
    ]


def _draw_in(cloud: Cloud, reach: float) -> int:
    """Counts the splats beyond `reach`. They come nearer and shrink, and so look the same."""
    if max(cloud.positions.max(), -cloud.positions.min()) <= reach:
        return 0
    factors = reach / np.maximum(np.abs(cloud.positions).max(axis=1, keepdims=True), reach)
    cloud.positions[:] *= factors
    cloud.scales[:] *= factors
    return int(np.count_nonzero(factors < 1))


def _positions(cloud: Cloud, bits: int) -> tuple[Bytes, int]:
    steps = np.rint(cloud.positions * np.float32(2**bits)).clip(-MAX_STEPS, MAX_STEPS)
    words = steps.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)
    return np.stack([words[:, byte] for byte in range(3)], axis=1), 0


def _colors(cloud: Cloud) -> tuple[Bytes, int]:
    return as_bytes(cloud.sh[:, 0] * (255 * DC_SCALE) + 127.5)


def _scales(cloud: Cloud) -> tuple[Bytes, int]:
    steps: Floats = 16 * (log_scales(cloud.scales) + 10)
    # A disc loses nothing by the least thickness.
    steps[cloud.scales == 0] = 0
    return as_bytes(steps)


def _rotations(cloud: Cloud) -> tuple[Bytes, int]:
    largest, fractions = smallest_three_of(cloud.rotations[:, [1, 2, 3, 0]])
    words = largest.astype("<u4")
    for signed in np.rint((fractions - 0.5) * 1022).clip(-511, 511):
        words = words << 10 | (np.abs(signed) + 512 * (signed < 0)).astype("<u4")
    return words.view(np.uint8), 0


def _harmonics(cloud: Cloud) -> tuple[Bytes, int]:
    planes, clamped = as_bytes(cloud.sh.transpose(1, 0, 2)[1:] * 128 + 128, splat_axis=1)
    stored = np.empty((len(cloud), len(planes), 3), np.uint8)
    for channel in range(3):
        stored[..., channel] = planes[..., channel].T
    return stored, clamped

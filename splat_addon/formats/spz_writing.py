"""Writes SPZ 3, the newest version that every reader opens, compressing on all cores."""

import struct
import zlib
from collections.abc import Callable
from functools import partial
from math import ceil, floor, log2
from pathlib import Path

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.progress import part, shares
from ..cloud.rows import window
from ..cloud.threads import in_parallel, slabs
from .encoding import as_bytes, beyond, log_scales, smallest_three_of
from .extent import Bytes
from .spz_layout import ANTIALIASED, DC_SCALE, HEADER, MAGIC

type Encoder = Callable[[Cloud], tuple[Bytes, int]]
"""One array's bytes for some splats, and how many of them had to be clamped."""

GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
LAST_BLOCK = b"\x03\0"
MAX_STEPS = 2**23 - 1
USUAL_BITS = 12
SAMPLE_BYTES = 1 << 15


def write(path: Path, cloud: Cloud) -> list[str]:
    bits, losses = _fractional_bits(cloud)
    flags = ANTIALIASED * cloud.antialiased
    header = HEADER.pack(MAGIC, 3, len(cloud), cloud.sh_degree, bits, flags, 0)
    arrays: list[tuple[Encoder, int, str]] = [
        (partial(_positions, bits=bits), 9, f"positions beyond ±{MAX_STEPS:,}"),
        (lambda slab: as_bytes(255 * slab.opacities[:, None]), 1, "opacity"),
        (_colors, 3, "base colour beyond −0.44…1.44"),
        (_scales, 3, "sizes beyond 0.000045…379"),
        (_rotations, 4, "rotations"),
        (_harmonics, 3 * (cloud.sh.shape[1] - 1), "spherical harmonics beyond ±1"),
    ]
    spans = shares(width for _, width, _ in arrays)
    checksum, size = zlib.crc32(header), len(header)
    with path.open("wb") as file:
        file.write(GZIP_HEADER + _deflated(header, zlib.Z_RLE))
        for (encoder, width, what), span in zip(arrays, spans, strict=True):
            if not width:
                continue
            with part(*span):
                blocks = in_parallel(partial(_block, cloud, encoder), slabs(len(cloud), 1 << 15))
            for plain, packed, _ in blocks:
                checksum, size = zlib.crc32(plain, checksum), size + len(plain)
                file.write(packed)
            losses += beyond(sum(clamped for _, _, clamped in blocks), what)
        file.write(LAST_BLOCK + struct.pack("<2I", checksum, size % 2**32))
    return losses


def _block(cloud: Cloud, encoder: Encoder, rows: slice) -> tuple[bytes, bytes, int]:
    values, clamped = encoder(window(cloud, rows))
    plain = values.tobytes()
    # Trained values rarely repeat. Looking for repeats then takes four times as long and gains
    # nothing, but a scan that has been through a palette shrinks by it.
    runs, repeats = (
        len(_deflated(plain[:SAMPLE_BYTES], strategy)) for strategy in (zlib.Z_RLE, zlib.Z_FILTERED)
    )
    strategy = zlib.Z_FILTERED if repeats < 0.97 * runs else zlib.Z_RLE
    return plain, _deflated(plain, strategy), clamped


def _deflated(plain: bytes, strategy: int) -> bytes:
    """Blocks that end on a whole byte and leave the stream open, so that others can follow."""
    deflater = zlib.compressobj(4, wbits=-15, memLevel=9, strategy=strategy)
    return deflater.compress(plain) + deflater.flush(zlib.Z_SYNC_FLUSH)


def _fractional_bits(cloud: Cloud) -> tuple[int, list[str]]:
    """Enough for steps of a sixteenth of a typical splat, if the farthest one leaves room."""
    sample = np.abs(cloud.scales[:: len(cloud) // 4096 + 1])
    typical = max(float(np.median(np.median(sample, axis=1))), 2**-20)
    reach = max(float(cloud.positions.max()), -float(cloud.positions.min()), 1.0)
    wanted = max(ceil(log2(16 / typical)), USUAL_BITS)
    bits = max(min(wanted, floor(log2(MAX_STEPS / reach))), 0)
    if 2**-bits <= typical / 2:
        return bits, []
    return bits, [
        f"The scan reaches {reach:,.0f} from its origin, so SPZ rounds positions to steps of "
        f"{2**-bits:.2g}, and a typical splat measures {typical:.2g}. "
        "Remove far strays, or move the scan to the origin."
    ]


def _positions(cloud: Cloud, bits: int) -> tuple[Bytes, int]:
    steps = np.rint(cloud.positions * np.float32(2**bits))
    held = steps.clip(-MAX_STEPS, MAX_STEPS)
    clamped = 0 if bits else int(np.count_nonzero((held != steps).any(axis=1)))
    words = held.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)
    return np.stack([words[:, byte] for byte in range(3)], axis=1), clamped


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

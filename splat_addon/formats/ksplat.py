"""GaussianSplats3D's .ksplat: sections of records, at one of three levels of compression."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from struct import Struct

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.axes import PLY
from ..errors import SplatFileError
from .decoding import decode, interleave, normalized
from .extent import Extent
from .format import Format, ReadOptions
from .probe import Probe
from .splat import decode_plain_fields

VERSION = b"\0\1"
HEADER_BYTES, SECTION_HEADER_BYTES = 4096, 1024
HEADER = Struct("<4xI12xH14x2f")
SECTION_HEADER = Struct("<4IfH2xI4x2IH")
# The types of a position, of scale and rotation, and of a harmonic.
LEVELS = [("<f4", "<f4", "<f4"), ("<u2", "<f2", "<f2"), ("<u2", "<f2", "u1")]


@dataclass(frozen=True)
class Encoding:
    level: int
    sh_range: tuple[float, float]

    def record(self, sh_degree: int) -> np.dtype[np.void]:
        position, shape, sh = LEVELS[self.level]
        fields = [("position", position, 3), ("scale", shape, 3), ("rotation", shape, 4)]
        return np.dtype(
            [*fields, ("rgba", "u1", 4), ("sh", sh, (3 * sh_degree * (sh_degree + 2),))]
        )


class Section:
    def __init__(self, data: Extent, header: int, start: int, encoding: Encoding) -> None:
        fields = SECTION_HEADER.unpack(data.read(header, SECTION_HEADER.size))
        count, room, bucket_size, buckets, block, centre_bytes, span, full, partial, degree = fields
        if degree > 3 or count > room:
            raise _invalid()
        self.count: int = count
        self.sh_degree: int = degree
        self._encoding, self._record = encoding, encoding.record(degree)
        tables = 4 * partial + centre_bytes * buckets
        self._records = data.part(start + tables, room * self._record.itemsize)
        self.end = start + tables + self._records.size
        if not encoding.level or not count:
            return
        if centre_bytes != 12 or full + partial > buckets:
            raise _invalid()
        lengths = np.r_[np.full(full, bucket_size), data.read(start, 4 * partial).view("<u4")]
        self._bucket_ends = np.cumsum(lengths, dtype=float)
        if not len(lengths) or self._bucket_ends[-1] < count:
            raise _invalid()
        self._centres = data.read(start + 4 * partial, 12 * buckets).view("<f4").reshape(-1, 3)
        self._span = span or 32767
        self._step = block / (2 * self._span)

    def decode(self, rows: slice, out: Cloud) -> None:
        records = self._records.records(self._record, rows)
        positions = records["position"].T.astype(np.float32, order="C")
        if self._encoding.level:
            buckets = self._bucket_ends.searchsorted(np.arange(rows.start, rows.stop), "right")
            positions = (positions - self._span) * self._step + self._centres[buckets].T
        interleave(positions, out.positions)
        interleave(normalized(records["rotation"].T), out.rotations)
        decode_plain_fields(records, out)
        sh: Floats = records["sh"].T.astype(np.float32, order="C")
        if self._encoding.level == 2:
            low, high = self._encoding.sh_range
            sh = low + sh * ((high - low) / 255)
        for band in range(1, self.sh_degree + 1):
            # Each band has its reds, then its greens, then its blues.
            first, stop = band**2, (band + 1) ** 2
            channels = sh[3 * (first - 1) : 3 * (stop - 1)].reshape(3, -1, len(out))
            interleave(channels, out.sh.transpose(1, 0, 2)[first:stop])


def _sections(data: Extent) -> list[Section]:
    count, level, low, high = HEADER.unpack_from(data.read(0, HEADER_BYTES))
    if level >= len(LEVELS):
        raise SplatFileError(f"It has .ksplat compression {level}, and only 0 to 2 can be read.")
    encoding = Encoding(level, (low or -1.5, high or 1.5))
    first = start = data.part(0, HEADER_BYTES + count * SECTION_HEADER_BYTES).size
    sections = []
    for header in range(HEADER_BYTES, first, SECTION_HEADER_BYTES):
        sections.append(Section(data, header, start, encoding))
        start = sections[-1].end
    return sections


def _invalid() -> SplatFileError:
    return SplatFileError("The header of one of its sections is not valid. Export it again.")


def _matches(probe: Probe) -> bool:
    if not probe.head.startswith(VERSION):
        return False
    with suppress(SplatFileError):
        if any(section.end == probe.size for section in _sections(Extent.of(probe.path))):
            return True
    # Two bytes are a weak signature, so a damaged file is known by its name too.
    return probe.path.suffix.lower() == ".ksplat"


def _read(path: Path, options: ReadOptions) -> Cloud:
    sections = _sections(data := Extent.of(path))
    # Early writers noted the degree elsewhere, and their records would be read askew.
    if sections and sections[-1].end != data.size:
        raise SplatFileError("It holds more data than its sections declare. Export it again.")
    runs = [(section.decode, range(section.count)) for section in sections]
    sh_degree = max((section.sh_degree for section in sections if section.count), default=0)
    return decode(runs, sh_degree, False, options.axes or PLY)


FORMAT = Format(key="KSPLAT", name=".ksplat", suffixes=(".ksplat",), matches=_matches, read=_read)

"""Decodes an SPZ, which may be a file or a part of a glTF."""

import struct
from functools import partial
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...cloud import Bytes, Cloud, Floats
from ...errors import SplatFileError
from ..decoding import interleave, smallest_three
from ..extent import BLOCK_BYTES, Extent
from ..limits import check_count
from .layout import ANTIALIASED, AXES, DC_SCALE, EXTENDED, HEADER, MAGIC
from .unpacking import GZIP, Unpacked, gzip_chunks, gzip_head, zstandard_chunks

AXES_EXTENSION = 0xADBE0003
TAGGED_AXES = "RUB LDB RDB LUB RUB LDF RDF LUF RUF LFD RFD LFU RFU LBD RBD LBU RBU"
PLAIN_HEADER_BYTES = 32
# No stream unpacks to more than so many times its size.
GZIP_RATIO, ZSTANDARD_RATIO = 1032, 32768

_BYTES = np.arange(256)
OPACITIES = (_BYTES / 255).astype(np.float32)
DC = ((_BYTES / 255 - 0.5) / DC_SCALE).astype(np.float32)
SCALES = np.exp(_BYTES / 16 - 10).astype(np.float32)
# A sign bit above nine of magnitude, as the 0…1 that `smallest_three` takes.
ROTATION_FIELDS = (0.5 + np.outer([1, -1], np.arange(512) / 1022).ravel()).astype(np.float32)


class Spz:
    """Its header. The arrays are unpacked as `decode` comes to need them."""

    def __init__(self, packed: Extent) -> None:
        head = packed.read(0, min(packed.size, BLOCK_BYTES // 8)).tobytes()
        zipped = head.startswith(GZIP)
        header = gzip_head(head, HEADER.size) if zipped else head[: HEADER.size]
        if len(header) < HEADER.size or not header.startswith(MAGIC):
            raise SplatFileError("Its SPZ header is damaged or cut off. Copy or export it again.")
        fields: tuple[int, ...] = HEADER.unpack(header)[1:]
        self.version, self.count, self.sh_degree, self._fractional_bits, flags, _ = fields
        if not 1 <= self.version <= 4:
            raise SplatFileError(f"It is SPZ version {self.version}, and only 1 to 4 can be read.")
        if self.sh_degree > 4 or self._fractional_bits > 31:
            raise SplatFileError("Its SPZ header holds a value that is not valid.")
        self.antialiased = bool(flags & ANTIALIASED)
        self._extended = bool(flags & EXTENDED)
        position, rotation = 6 if self.version == 1 else 9, 3 if self.version < 3 else 4
        self._widths = [position, 1, 3, 3, rotation, 3 * ((self.sh_degree + 1) ** 2 - 1)]
        sizes = [width * self.count for width in self._widths]
        if self.version == 4 and not zipped:
            self._open_streams(packed, sizes)
        else:
            self._open_whole(packed, sizes, zipped)

    def _open_whole(self, packed: Extent, sizes: list[int], zipped: bool) -> None:
        *starts, end = accumulate(sizes, initial=HEADER.size)
        self._check_fit(end, packed.size * (GZIP_RATIO if zipped else 1), packed)
        # A browser that is served the file as gzip-encoded saves it unpacked.
        whole = Unpacked(gzip_chunks(packed) if zipped else packed.blocks(), end)
        self._arrays = [(whole, start) for start in starts]
        self._extensions = whole.tail

    def _open_streams(self, packed: Extent, sizes: list[int]) -> None:
        self._check_fit(sum(sizes), packed.size * ZSTANDARD_RATIO, packed)
        sizes = [size for size in sizes if size]
        table = max(int(packed.read(HEADER.size, 4).view("<u4")[0]), PLAIN_HEADER_BYTES)
        entries = packed.read(table, 16 * len(sizes)).view("<u8").reshape(-1, 2).tolist()
        if [plain for _, plain in entries] != sizes:
            raise SplatFileError(f"The sizes of its streams do not fit its {self.count:,} splats.")
        self._arrays, start = [], table + 16 * len(sizes)
        for size, plain in entries:
            self._arrays.append((Unpacked(zstandard_chunks(packed.part(start, size)), plain), 0))
            start += size
        self._extensions = partial(_bytes, packed, PLAIN_HEADER_BYTES, table)

    def _check_fit(self, needed: int, most: int, packed: Extent) -> None:
        if needed > most:
            raise SplatFileError(
                f"It counts {self.count:,} splats, which cannot fit in its {packed.size:,} bytes. "
                "Copy or export it again."
            )
        check_count(self.count)

    def axes(self) -> str:
        records = self._extensions() if self._extended else b""
        start = 0
        while start + 12 <= len(records):
            kind, length, value = struct.unpack_from("<3I", records, start)
            if kind == AXES_EXTENSION and length == 4:
                if value > 16:
                    raise SplatFileError(f"Its axes have the unknown code {value}. Name them.")
                return TAGGED_AXES.split()[int(value)]
            start += 8 + length
        return AXES

    def decode(self, rows: slice, out: Cloud) -> None:
        out.positions[:] = self._positions(self._array(0, rows))
        OPACITIES.take(self._array(1, rows)[:, 0], out=out.opacities, mode="clip")
        DC.take(self._array(2, rows), out=out.sh[:, 0], mode="clip")
        SCALES.take(self._array(3, rows), out=out.scales, mode="clip")
        interleave(self._rotations(self._array(4, rows))[[3, 0, 1, 2]], out.rotations)
        if self.sh_degree:
            planes = out.sh.transpose(1, 0, 2)[1 : (self.sh_degree + 1) ** 2]
            stored = self._array(5, rows).reshape(len(out), -1, 3)[:, : len(planes)]
            # Moved about as bytes, which is a quarter of the work.
            moved = np.empty(planes.shape, np.uint8)
            for channel in range(3):
                moved[..., channel] = stored[..., channel].T
            moved ^= 128
            np.multiply(moved.view(np.int8), np.float32(1 / 128), out=planes)

    def _array(self, index: int, rows: slice) -> Bytes:
        (stream, start), width = self._arrays[index], self._widths[index]
        return stream.read(start + rows.start * width, start + rows.stop * width).reshape(-1, width)

    def _positions(self, stored: Bytes) -> Floats:
        if self.version == 1:
            return stored.view("<f2").astype(np.float32)
        # Each 24-bit number becomes the top of a 32-bit one, and so keeps its sign.
        padded = np.append(stored, np.uint8(0))
        words: NDArray[np.int32] = np.ndarray(stored.size // 3, "<i4", padded, strides=(3,))
        step = np.float32(2.0 ** -(self._fractional_bits + 8))
        return (words << 8).astype(np.float32).reshape(-1, 3) * step

    def _rotations(self, stored: Bytes) -> Floats:
        """(4, n), xyzw."""
        if self.version < 3:
            vectors = stored.T.astype(np.float32, order="C") / 127.5 - 1
            squares = np.square(vectors).sum(axis=0)
            unit: Floats = np.vstack([vectors, np.sqrt(np.maximum(1 - squares, 0))])
            unit /= np.sqrt(np.maximum(squares, 1))
            return unit
        words = stored.view("<u4")[:, 0]
        fields = ROTATION_FIELDS.take([words >> shift & 1023 for shift in (20, 10, 0)])
        return smallest_three(fields, words >> 30)


def _bytes(packed: Extent, start: int, stop: int) -> bytes:
    return packed.read(start, stop - start).tobytes()

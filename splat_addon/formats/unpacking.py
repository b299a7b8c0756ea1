"""Unpacks gzip and Zstandard streams while their first bytes are already being decoded."""

import zlib
from collections.abc import Iterator
from importlib import import_module
from threading import Lock
from types import ModuleType

import numpy as np

from ..cloud.progress import advance
from ..errors import SplatFileError
from .extent import BLOCK_BYTES, Bytes, Extent, cut_off
from .limits import check_unpacked

GZIP = b"\x1f\x8b"
MAX_TAIL_BYTES = 16 << 20


class Unpacked:
    """The first `size` bytes of a stream. Whichever thread needs more of them unpacks more."""

    def __init__(self, chunks: Iterator[bytes], size: int) -> None:
        check_unpacked(size)
        self._buffer = np.empty(size, np.uint8)
        self._steps = self._fill(chunks)
        self._filled = 0
        self._lock = Lock()
        self._failure: BaseException | None = None
        self._tail = bytearray()

    def read(self, start: int, stop: int) -> Bytes:
        while self._filled < stop:
            advance(0)
            with self._lock:
                if self._filled < stop:
                    self._step()
        return self._buffer[start:stop]

    def tail(self) -> bytes:
        """What the stream holds after those bytes."""
        self.read(0, len(self._buffer))
        return bytes(self._tail)

    def _step(self) -> None:
        if self._failure:
            raise self._failure
        try:
            self._filled = next(self._steps)
        except BaseException as failure:
            self._failure = failure
            raise

    def _fill(self, chunks: Iterator[bytes]) -> Iterator[int]:
        """The last step comes only once the stream has ended, and so has passed its checksum."""
        size, filled = len(self._buffer), 0
        for chunk in chunks:
            kept = min(len(chunk), size - filled)
            self._buffer[filled : filled + kept] = np.frombuffer(chunk, np.uint8, kept)
            self._tail += chunk[kept:]
            filled += kept
            if len(self._tail) > MAX_TAIL_BYTES:
                raise SplatFileError("It unpacks to far more data than its header declares.")
            if filled < size:
                yield filled
        if filled < size:
            raise cut_off(size, filled, "Its unpacked data")
        yield size


def zlib_ng() -> ModuleType:
    """Twice as fast as Python's zlib, and loaded only once a file needs it."""
    return import_module("zlib_ng.zlib_ng")


def gzip_chunks(packed: Extent) -> Iterator[bytes]:
    inflater = zlib_ng().decompressobj(wbits=31)
    try:
        for block in packed.blocks():
            while block:
                yield inflater.decompress(block, 2 * BLOCK_BYTES)
                if inflater.eof:
                    return
                block = inflater.unconsumed_tail
    except zlib_ng().error as error:
        raise _damaged() from error
    raise SplatFileError(
        f"It is cut off: its compressed data breaks off after {packed.size:,} bytes. "
        "Copy or export it again."
    )


def gzip_head(packed: bytes, size: int) -> bytes:
    """The first bytes that a gzip stream unpacks to, or none if it is no such stream."""
    try:
        return zlib.decompressobj(wbits=31).decompress(packed, size)
    except zlib.error:
        return b""


def zstandard_chunks(packed: Extent) -> Iterator[bytes]:
    # Not at the top, so that Blender starts without loading it.
    import zstandard

    try:
        yield from zstandard.ZstdDecompressor().read_to_iter(
            packed.read().data, BLOCK_BYTES, BLOCK_BYTES
        )
    except zstandard.ZstdError as error:
        raise _damaged() from error


def _damaged() -> SplatFileError:
    return SplatFileError("Its compressed data is damaged. Copy or export it again.")

"""Unpacks gzip and Zstandard streams while their first bytes are already being decoded."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from importlib import import_module
from threading import Condition
from types import ModuleType

import numpy as np

from ...cloud import Bytes
from ...cloud.progress import advance
from ...errors import SplatFileError
from ..extent import BLOCK_BYTES, Extent, cut_off
from ..limits import check_unpacked

GZIP = b"\x1f\x8b"
MAX_TAIL_BYTES = 16 << 20


class Unpacked:
    """A stream of at least `size` bytes. Whichever thread needs more of it unpacks more."""

    def __init__(self, chunks: Iterator[bytes], size: int) -> None:
        check_unpacked(size)
        self._source, self._size = filter(None, chunks), size
        self._chunks: list[Bytes] = []
        self._edges = [0]
        self._ready = 0
        # With a plain lock, a thread would go on waiting for it after its own bytes had come.
        self._changed = Condition()
        self._is_busy = False
        self._failure: BaseException | None = None

    def read(self, start: int, stop: int) -> Bytes:
        self._wait_for(stop)
        edges = self._edges
        return np.concatenate(
            [
                self._chunks[index][max(start - edges[index], 0) : stop - edges[index]]
                for index in range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
            ]
        )

    def tail(self) -> bytes:
        """What the stream holds after `size`."""
        self._wait_for(self._size)
        return self.read(self._size - 1, self._edges[-1]).tobytes()[1:]

    def _wait_for(self, stop: int) -> None:
        while self._takes_turn(stop):
            try:
                advance(0)
                self._unpack_more()
            except BaseException as failure:
                self._failure = failure
                raise
            finally:
                with self._changed:
                    self._is_busy = False
                    self._changed.notify_all()

    def _takes_turn(self, stop: int) -> bool:
        """Waits until the bytes are there, or until it is for this thread to unpack."""
        with self._changed:
            self._changed.wait_for(lambda: self._ready >= stop or not self._is_busy)
            if self._ready >= stop:
                return False
            if self._failure:
                raise self._failure
            self._is_busy = True
            return True

    def _unpack_more(self) -> None:
        """The last bytes count only once the stream has ended, and so has passed its checksum."""
        if chunk := next(self._source, None):
            self._chunks.append(np.frombuffer(chunk, np.uint8))
            self._edges.append(self._edges[-1] + len(chunk))
        filled = self._edges[-1]
        if filled > self._size + MAX_TAIL_BYTES:
            raise SplatFileError("It unpacks to far more data than its header declares.")
        if not chunk and filled < self._size:
            raise cut_off(self._size, filled, "Its unpacked data")
        self._ready = min(filled, self._size - 1) if chunk else filled


def zlib_ng() -> ModuleType:
    """Twice as fast as Python's zlib, and loaded only once a file needs it."""
    return import_module("zlib_ng.zlib_ng")


def gzip_chunks(packed: Extent) -> Iterator[bytes]:
    library = zlib_ng()
    inflater = library.decompressobj(wbits=31)
    # What the last chunk holds is decoded only afterwards, so a small file gets small ones.
    size = min(max(packed.size // 16, BLOCK_BYTES // 8), BLOCK_BYTES)
    try:
        for block in packed.blocks(size):
            while block:
                yield inflater.decompress(block, 2 * size)
                if inflater.eof:
                    return
                block = inflater.unconsumed_tail
    except library.error as error:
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

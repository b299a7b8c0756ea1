"""A stretch of bytes that several threads read, a piece at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..cloud import Bytes
from ..errors import SplatFileError

BLOCK_BYTES = 1 << 20
CHANGED = "It changed while it was being read. Try again."


@dataclass(frozen=True)
class Extent:
    source: Path | bytes
    start: int
    size: int
    name: str = "It"
    """What errors call it."""

    @classmethod
    def of(cls, source: Path | bytes, name: str = "It") -> Self:
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        return cls(source, 0, size, name)

    def part(self, start: int, size: int) -> Self:
        if start + size > self.size:
            raise cut_off(start + size, self.size, self.name)
        return replace(self, start=self.start + start, size=size)

    def read(self, start: int = 0, size: int | None = None) -> Bytes:
        part = self.part(start, self.size - start if size is None else size)
        if isinstance(self.source, bytes):
            return np.frombuffer(self.source, np.uint8, part.size, part.start)
        # Not mapped: a mapped file that shrinks, or whose drive goes away, ends the process.
        buffer = np.empty(part.size, np.uint8)
        with self.source.open("rb") as file:
            file.seek(part.start)
            if file.readinto(buffer.data) < part.size:
                raise SplatFileError(CHANGED)
        return buffer

    def records(self, dtype: np.dtype[np.void], rows: slice) -> NDArray[np.void]:
        size = dtype.itemsize
        return self.read(rows.start * size, (rows.stop - rows.start) * size).view(dtype)

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        for start in range(0, self.size, size):
            yield self.read(start, min(size, self.size - start)).tobytes()


@contextmanager
def unchanged(path: Path) -> Iterator[None]:
    """Pieces of a file that a trainer saves anew meanwhile would make a mixture of two scans."""
    before = path.stat()
    yield
    after = path.stat()
    if path.is_file() and (before.st_size, before.st_mtime) != (after.st_size, after.st_mtime):
        raise SplatFileError(CHANGED)


def cut_off(needed: int, found: int, name: str = "It") -> SplatFileError:
    return SplatFileError(
        f"{name} is cut off: {needed:,} bytes are called for, and it has {found:,}. "
        "Copy or export it again."
    )

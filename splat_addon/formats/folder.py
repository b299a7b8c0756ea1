"""The files of a scan that has several, on disk or in a zip."""

import json
import posixpath
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import IO, Any, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ..errors import SplatFileError
from .limits import MAX_INDEX_BYTES, MAX_UNPACKED_BYTES, check_unpacked

ZIP_MAGIC = b"PK\3\4"
ZIP_ERRORS = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)


class Archive(ZipFile):
    @cached_property
    def names(self) -> dict[str, str]:
        """Each file's plain path, and its stored name. Some Windows tools store backslashes."""
        return {posixpath.normpath(name.replace("\\", "/")): name for name in self.namelist()}


@dataclass(frozen=True)
class Member:
    """A file at or below `root`. Nothing that a scan names can lead out of that."""

    root: Path | Archive
    name: str

    def beside(self, reference: str) -> Self:
        """The file that this one refers to, by a path relative to its folder."""
        folder = posixpath.dirname(self.name)
        name = posixpath.normpath(posixpath.join(folder, reference.replace("\\", "/")))
        outside = name.split("/")[0] == ".." or PureWindowsPath(name).anchor
        if outside or not name.isprintable() or self._links_out(name):
            raise SplatFileError(f"It refers to {reference!r}, which is outside the scan's folder.")
        return replace(self, name=name)

    def unbundled(self, name: str) -> Self:
        """The file of that name within this one if this is a zip, and otherwise this one."""
        with self.open() as file:
            if file.read(len(ZIP_MAGIC)) != ZIP_MAGIC:
                return self
        with self._blamed():
            return replace(self, root=Archive(BytesIO(self.read())), name=name)

    def _links_out(self, name: str) -> bool:
        root = self.root
        return isinstance(root, Path) and not (root / name).resolve().is_relative_to(root.resolve())

    def read(self, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        """`limit` is for a file in an archive, which may be far larger than the archive."""
        with self.open(limit) as file:
            # Given no size, a zip's member is unpacked past the end that it declares.
            return file.read(self.size())

    def size(self) -> int:
        """In bytes, once unpacked."""
        with self._blamed():
            if isinstance(self.root, Archive):
                return self.root.getinfo(self.root.names[self.name]).file_size
            # Reading a pipe or a device might never end.
            if not (self.root / self.name).is_file():
                raise FileNotFoundError
            return (self.root / self.name).stat().st_size

    @contextmanager
    def open(self, limit: int = MAX_UNPACKED_BYTES) -> Iterator[IO[bytes]]:
        root, size = self.root, self.size()
        if isinstance(root, Archive):
            check_unpacked(size, limit, f"Its file {self.name}")
            # The other methods unpack without bound.
            if root.getinfo(root.names[self.name]).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise SplatFileError("The zip is compressed in an unusual way. Unpack it first.")
        with (
            self._blamed(),
            (
                root.open(root.names[self.name])
                if isinstance(root, Archive)
                else (root / self.name).open("rb")
            ) as file,
        ):
            yield file

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, KeyError) as error:
            raise SplatFileError(
                f"Its file {self.name} is missing. Copy or download the whole scan again."
            ) from error
        except (OSError, *ZIP_ERRORS) as error:
            raise SplatFileError(f"Its file {self.name} cannot be read: {error}.") from error

    def json(self) -> Any:
        try:
            return json.loads(self.read(MAX_INDEX_BYTES))
        except (ValueError, RecursionError) as error:
            raise SplatFileError(f"{self.name} is not valid JSON: {error}.") from error

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Blames this JSON file for the errors that come of taking it apart."""
        try:
            yield
        except KeyError as error:
            raise SplatFileError(f"{self.name} lacks the entry {error}.") from error
        except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
            raise SplatFileError(f"{self.name} has an entry that is not valid: {error}.") from error


def whole_number(value: object) -> int:
    """A count or an index from JSON."""
    if not isinstance(value, int | float) or value != int(value) or not 0 <= value < 2**53:
        raise ValueError(f"{value!r:.40} is not a count")
    return int(value)

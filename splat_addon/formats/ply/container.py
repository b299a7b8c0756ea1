"""The PLY container: a text header, then the rows of each element, as text or packed."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...cloud.threads import in_parallel
from ...errors import SplatFileError
from ..encoding import lean_slabs
from ..extent import Extent, cut_off
from ..probe import Probe
from .text import TextRows

type Rows = NDArray[np.void]
type Table = Callable[[slice], Rows]
"""Gives some rows of one element as a structured array. Threads may share it."""

MAX_HEADER_BYTES = 1 << 20
BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
TYPE_NAMES = {
    "i1": ("char", "int8"),
    "u1": ("uchar", "uint8"),
    "i2": ("short", "int16"),
    "u2": ("ushort", "uint16"),
    "i4": ("int", "int32"),
    "u4": ("uint", "uint32"),
    "f4": ("float", "float32"),
    "f8": ("double", "float64"),
}
TYPES = {name: code for code, names in TYPE_NAMES.items() for name in names}


@dataclass
class Element:
    count: int
    columns: dict[str, str] = field(default_factory=dict)
    """The NumPy type of each property; for a list, that of its items."""
    lists: dict[str, str] = field(default_factory=dict)
    """The type of each list property's length."""

    def require(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self.columns]:
            noun = "property" if len(missing) == 1 else "properties"
            raise SplatFileError(f"It lacks the {noun} {', '.join(missing)}. Export it again.")

    @property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype(list(self.columns.items()))


def is_ply(probe: Probe) -> bool:
    return bool(re.match(rb"ply[ \t]*\r?\n", probe.text))


class PlyFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.encoding = ""
        self.comments: list[str] = []
        self.elements: dict[str, Element] = {}
        self._size = path.stat().st_size
        with path.open("rb") as file:
            last_line = self._read_header(file)
            self._start = file.tell()
        # One more line end after the data is harmless.
        self._overlong = self._surplus() > 2
        if self._overlong and last_line.endswith(b"\r\n"):
            raise SplatFileError(
                "It was copied as text, which changed the line-end bytes in its binary data. "
                "Copy the original again, as binary."
            )

    @property
    def compressed(self) -> bool:
        return "packed_position" in self.elements.get("vertex", Element(0)).columns

    @property
    def notices(self) -> list[str]:
        """Of a text file, these are known once it has been read."""
        notice = "The file holds more data than its header declares. The rest was not read."
        return [notice] * self._overlong

    def table(self, name: str) -> Table:
        """The rows of an element, which the file is known to hold in full once this returns."""
        element = self.elements[name]
        if element.lists:
            raise SplatFileError(f"Its {name} element has a list property, which no splat has.")
        before = list(self.elements.values())[: list(self.elements).index(name)]
        with self.path.open("rb") as file:
            file.seek(self._start)
            if self.encoding == "ascii":
                text = TextRows(
                    self.path, file, sum(other.count for other in before), element.count
                )
                if name == list(self.elements)[-1]:
                    self._overlong = any(line.strip(b" \t\r\n\0\x1a") for line in file)
                return partial(text.read, element.dtype)
            start = self._start
            for other in before:
                start = self._end_of(other, start, file)
            end = self._end_of(element, start, file)
        return partial(Extent.of(self.path).part(start, end - start).records, element.dtype)

    def _surplus(self) -> int:
        """How many bytes follow the last element of a binary file without lists."""
        elements = self.elements.values()
        if self.encoding == "ascii" or any(each.lists and each.count for each in elements):
            return 0
        return self._size - self._start - sum(e.count * e.dtype.itemsize for e in elements)

    def _read_header(self, file: BinaryIO) -> bytes:
        file.readline()
        while (line := file.readline(MAX_HEADER_BYTES)).strip() != b"end_header":
            if not line.endswith(b"\n") or file.tell() > MAX_HEADER_BYTES:
                raise SplatFileError("Its PLY header never ends. Copy or export it again.")
            self._declare(line.decode(errors="replace").split())
        if not self.encoding:
            raise SplatFileError("Its PLY header has no format line.")
        return line

    def _declare(self, words: list[str]) -> None:
        last = next(reversed(self.elements.values()), None)
        order = BYTE_ORDERS.get(self.encoding, "=")
        match words:
            case [] | ["obj_info", *_]:
                pass
            case ["comment", *text]:
                self.comments.append(" ".join(text))
            case ["format", encoding, _] if encoding in BYTE_ORDERS and not last:
                self.encoding = encoding
            case ["element", name, count] if count.isdecimal() and len(count) < 20:
                if name in self.elements:
                    raise SplatFileError(f"Its PLY header has two elements named {name!r}.")
                self.elements[name] = Element(int(count))
            case ["property", *_, name] if last and name in last.columns:
                raise SplatFileError(f"Its PLY header has two properties named {name!r}.")
            case ["property", kind, name] if last and kind in TYPES:
                last.columns[name] = order + TYPES[kind]
            case ["property", "list", length, kind, name] if (
                last and kind in TYPES and TYPES.get(length, "f")[0] != "f"
            ):
                last.columns[name] = order + TYPES[kind]
                last.lists[name] = order + TYPES[length].replace("i", "u")
            case _:
                line = " ".join(words)[:60]
                raise SplatFileError(f"Its PLY header has a line that is not valid: {line!r}.")

    def _end_of(self, element: Element, start: int, file: BinaryIO) -> int:
        if not element.lists:
            return self._within(start + element.count * element.dtype.itemsize)
        for _ in range(element.count):
            for name, code in element.columns.items():
                items = 1
                if name in element.lists:
                    length = np.dtype(element.lists[name])
                    file.seek(start)
                    start = self._within(start + length.itemsize)
                    items = int(np.frombuffer(file.read(length.itemsize), length)[0])
                start = self._within(start + items * np.dtype(code).itemsize)
        return start

    def _within(self, end: int) -> int:
        if end > self._size:
            raise cut_off(end, self._size)
        return end


def write_ply(
    path: Path, comments: Sequence[str], elements: Mapping[str, tuple[Element, Table]]
) -> None:
    """A little-endian file, whose rows are asked for a slab at a time, in threads."""
    header = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    for name, (element, _) in elements.items():
        header.append(f"element {name} {element.count}")
        header += [f"property {TYPE_NAMES[code[1:]][0]} {n}" for n, code in element.columns.items()]
    lock = Lock()

    def put(table: Table, start: int, slab: slice) -> None:
        rows = table(slab)
        with lock:
            file.seek(start + slab.start * rows.itemsize)
            file.write(rows.view(np.uint8).data)

    with path.open("wb") as file:
        start, jobs = file.write("\n".join([*header, "end_header\n"]).encode()), []
        for element, table in elements.values():
            jobs += [partial(put, table, start, slab) for slab in lean_slabs(element.count)]
            start += element.count * element.dtype.itemsize
        in_parallel(lambda job: job(), jobs)

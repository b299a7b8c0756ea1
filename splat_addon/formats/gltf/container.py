"""The container of glTF and GLB: its JSON, its buffers and their accessors."""

import json
import struct
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from ...errors import SplatFileError
from ..extent import Extent
from ..folder import Member, whole_number

MAGIC = b"glTF"
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


@dataclass(frozen=True)
class Accessor:
    count: int
    stored: Callable[[slice], NDArray[Any]]
    """Some rows, as (n, width) in the file's own type."""
    normalized: bool = False

    def __call__(self, rows: slice) -> NDArray[np.float32]:
        stored = self.stored(rows)
        if self.normalized and stored.dtype.kind != "f":
            return np.maximum(stored.astype(np.float32) / np.iinfo(stored.dtype).max, -1)
        return stored.astype(np.float32, copy=False)

    def whole(self) -> NDArray[Any]:
        return self.stored(slice(0, self.count))

    def picked(self, indices: NDArray[Any]) -> "Accessor":
        return replace(self, count=len(indices), stored=self.whole()[indices].__getitem__)


class GltfFile:
    """Whoever takes `json` apart, here or outside, does so within `member.checked()`."""

    def __init__(self, path: Path) -> None:
        self.member = Member(path.parent, path.name)
        self._folder = path.parent
        self._buffers: dict[int, Extent] = {}
        self._binary: Extent | None = None
        data = Extent.of(path)
        self.json = self._open_glb(data) if data.read(0, 4).data == MAGIC else self.member.json()

    def _open_glb(self, data: Extent) -> Any:
        version, size, text_size = struct.unpack("<3I", data.read(4, 12))
        if version != 2:
            raise SplatFileError(f"It is GLB version {version}, and only 2 can be read.")
        data, start = data.part(0, size), 20 + text_size
        if start + 8 <= size:
            binary_size, kind = struct.unpack("<I4s", data.read(start, 8))
            self._binary = data.part(start + 8, binary_size) if kind == b"BIN\0" else None
        try:
            return json.loads(data.read(20, text_size).tobytes().rstrip(b"\0"))
        except (ValueError, RecursionError) as error:
            raise SplatFileError(f"Its JSON chunk is not valid: {error}.") from error

    def item(self, kind: str, index: object) -> Any:
        return self.json[kind][whole_number(index)]

    def view(self, index: object) -> Extent:
        view = self.item("bufferViews", index)
        refuse_compression(view)
        buffer = whole_number(view["buffer"])
        if buffer not in self._buffers:
            self._buffers[buffer] = self._open_buffer(self.item("buffers", buffer).get("uri"))
        start, size = whole_number(view.get("byteOffset", 0)), whole_number(view["byteLength"])
        return self._buffers[buffer].part(start, size)

    def _open_buffer(self, uri: str | None) -> Extent:
        if uri is None:
            if not self._binary:
                raise SplatFileError("It has no binary chunk, and one of its buffers has no file.")
            return replace(self._binary, name="Its binary chunk")
        if uri.startswith("data:"):
            return Extent.of(b64decode(uri.partition(",")[2]), "One of its buffers")
        if urlsplit(uri).scheme:
            raise SplatFileError(f"It refers to {uri!r:.200}, which is outside the scan's folder.")
        member = self.member.beside(unquote(uri))
        return Extent(self._folder / member.name, 0, member.size(), f"Its file {member.name}")

    def accessor(self, index: object, *widths: int) -> Accessor:
        entry = self.item("accessors", index)
        count, width = whole_number(entry["count"]), WIDTHS.get(entry["type"], 0)
        if width not in widths:
            raise ValueError(f"accessor {index} has the wrong type")
        dtype = _dtype(entry)
        if "bufferView" in entry:
            accessor = self._strided(entry, count, width, dtype)
        else:
            accessor = Accessor(count, np.broadcast_to(dtype.type(), (count, width)).__getitem__)
        if sparse := entry.get("sparse"):
            changed, indices = whole_number(sparse["count"]), sparse["indices"]
            where = self._strided(indices, changed, 1, _dtype(indices)).whole()[:, 0]
            values = self._strided(sparse["values"], changed, width, dtype).whole()
            accessor = _overlaid(accessor, where, values)
        return replace(accessor, normalized=bool(entry.get("normalized")))

    def _strided(self, entry: Any, count: int, width: int, dtype: np.dtype[Any]) -> Accessor:
        size = width * dtype.itemsize
        stride = whole_number(self.item("bufferViews", entry["bufferView"]).get("byteStride", 0))
        stride = stride or size
        if stride < size:
            raise ValueError("a byteStride is shorter than its element")
        view = replace(self.view(entry["bufferView"]), name="One of its buffer views")
        start = whole_number(entry.get("byteOffset", 0))
        data = view.part(start, max(stride * (count - 1) + size, 0))

        def stored(rows: slice) -> NDArray[Any]:
            length = rows.stop - rows.start
            block = data.read(rows.start * stride, max(stride * (length - 1) + size, 0))
            return np.ndarray((length, width), dtype, block, 0, (stride, dtype.itemsize))

        return Accessor(count, stored)


def refuse_compression(entry: Any) -> None:
    for name in entry.get("extensions", {}):
        if name.endswith(("meshopt_compression", "draco_mesh_compression")):
            raise SplatFileError(f"It is packed with {name!r:.60}. Export it again without that.")


def _dtype(entry: Any) -> np.dtype[Any]:
    if entry["componentType"] not in COMPONENTS:
        raise ValueError(f"{entry['componentType']!r:.20} is no component type")
    return np.dtype(COMPONENTS[entry["componentType"]])


def _overlaid(base: Accessor, where: NDArray[Any], values: NDArray[Any]) -> Accessor:
    """With the rows at `where` replaced by `values`."""
    where = where.astype(np.int64)
    if (np.diff(where) <= 0).any():
        raise ValueError("sparse indices must increase")

    def stored(rows: slice) -> NDArray[Any]:
        block, inside = (
            base.stored(rows).copy(),
            slice(*where.searchsorted([rows.start, rows.stop])),
        )
        block[where[inside] - rows.start] = values[inside]
        return block

    return replace(base, stored=stored)

"""Opens copies of a file's layers, so that the library never follows a path that a file names."""

import codecs
import shutil
import sys
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, Usd

from ...errors import SplatFileError
from ..folder import ZIP_ERRORS, ZIP_MAGIC, Archive, Member
from ..limits import check_unpacked
from .child import SUFFIXES

MAX_LAYERS = 10_000
SPLATLESS = (".mtlx", ".abc")
# What the library may take: a fixed share, and more for each byte of the layers.
BASE_BYTES, BYTES_PER_BYTE = 2 << 30, 16
BASE_SECONDS, BYTES_PER_SECOND = 30, 1 << 20


class Layers:
    """Every layer that a file leads to, each made to refer to the copies of the others."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.notices: set[str] = set()
        self._folder, self._size = folder, 0
        self._copies: dict[Member, str] = {}
        self._pending: list[tuple[Member, str]] = []
        # The library keeps a layer, and our changes to it, only while someone holds it.
        self._layers: list[Any] = []
        self._copy(Member(path.parent, path.name))
        while self._pending:
            self._open(*self._pending.pop())

    def stage(self) -> Any:
        return Usd.Stage.Open(self._layers[0], Usd.Stage.LoadAll)

    def _copy(self, member: Member, packaged: bool = False) -> str:
        if member in self._copies:
            return self._copies[member]
        if len(self._copies) >= MAX_LAYERS:
            raise SplatFileError(f"It has more than {MAX_LAYERS:,} layers, the limit.")
        # As .usd, a layer is read by its content.
        copy = self._folder / f"layer{len(self._copies)}.usd"
        self._copies[member] = copy.as_posix()
        self._size += member.size()
        check_unpacked(self._size * isinstance(member.root, Archive))
        with member.open() as source, copy.open("wb") as target:
            head = source.read(8).removeprefix(codecs.BOM_UTF8)
            target.write(head)
            shutil.copyfileobj(source, target, 1 << 20)
        if head.startswith(ZIP_MAGIC) and not packaged:
            self._copies[member] = self._copy(_first_in_package(member, copy), packaged=True)
        else:
            self._pending.append((member, self._copies[member]))
        return self._copies[member]

    def _open(self, member: Member, copy: str) -> None:
        _restrain(self._size)
        try:
            layer = Sdf.Layer.FindOrOpen(copy)
        except Tf.ErrorException as error:
            cause = cause_of(error).replace(f"{copy}:", "line ").replace(copy, member.name)
            raise SplatFileError(f"{member.name} is damaged or cut off: {cause[:120]}.") from error
        if not layer:
            raise SplatFileError(f"{member.name} is damaged, or is no USD layer.")
        self._layers.append(layer)
        for reference in filter(None, layer.GetCompositionAssetDependencies()):
            layer.UpdateCompositionAssetDependency(reference, self._follow(member, reference))
        if set(layer.GetCompositionAssetDependencies()) - {"", *self._copies.values()}:
            raise SplatFileError(f"{member.name} has a reference that cannot be followed safely.")
        layer.Traverse(Sdf.Path.absoluteRootPath, lambda path: self._drop_clips(layer, path))

    def _follow(self, member: Member, reference: str) -> str:
        """What the reference becomes. Nothing removes it."""
        target = member.beside(reference)
        if target.name.lower().endswith(SUFFIXES):
            return self._copy(target)
        if not target.name.lower().endswith(SPLATLESS):
            self.notices.add(f"Its reference to {reference!r:.100} was not followed.")
        return ""

    def _drop_clips(self, layer: Any, path: Any) -> None:
        """Value clips name further files, by patterns too."""
        if (prim := layer.GetPrimAtPath(path)) and prim.HasInfo("clips"):
            prim.ClearInfo("clips")
            self.notices.add("Its value clips were not read.")


def cause_of(error: Any) -> str:
    """The first of the complaints in a Tf.ErrorException, on one line."""
    try:
        return " ".join(error.args[0].commentary.split()).rstrip(".")
    except UnicodeDecodeError:
        return "it holds bytes that are not text"


def _first_in_package(member: Member, copy: Path) -> Member:
    try:
        archive = Archive(copy)
        return Member(archive, next(iter(archive.names)))
    except (*ZIP_ERRORS, StopIteration) as error:
        raise SplatFileError(f"{member.name} is damaged or cut off. Copy it again.") from error


def _restrain(size: int) -> None:
    """Has the system end this process if a few bytes make the library loop or swell."""
    if sys.platform == "linux":
        import resource

        # Libraries reserve memory for each core, and that much counts already.
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        wanted = {
            resource.RLIMIT_DATA: held + BASE_BYTES + BYTES_PER_BYTE * size,
            resource.RLIMIT_CPU: BASE_SECONDS + size // BYTES_PER_SECOND,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in wanted.items():
            most = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if most < 0 else min(limit, most), most))

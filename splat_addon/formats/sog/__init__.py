"""Finds the SOG or the streamed SOG in a folder, in a zip or at a JSON file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ...cloud import Cloud
from ...cloud.axes import PLY
from ...errors import SplatFileError
from ..folder import Archive, Member
from ..format import Contents, Format, ReadOptions
from ..probe import Probe
from ..turning import turning_first
from . import writing
from .reading import Sog
from .streamed import StreamedSog

INDEXES = ("lod-meta.json", "meta.json")


def matches(probe: Probe) -> bool:
    return (
        probe.path.is_dir()
        or _index_among(probe.zip_names) is not None
        or bool(probe.json.keys() & {"means", "tree", "filenames"})
    )


def read(path: Path, options: ReadOptions) -> Cloud:
    with _opened(path) as source:
        if isinstance(source, StreamedSog):
            return source.read(options.level, options.axes or PLY)
        return source.read(options.axes or PLY)


def read_environment(path: Path, options: ReadOptions) -> Cloud | None:
    with _opened(path) as source:
        if isinstance(source, StreamedSog):
            return source.read_environment(options.axes or PLY)
        return None


def describe(path: Path) -> Contents:
    with _opened(path) as source:
        if isinstance(source, StreamedSog):
            return Contents("streamed SOG", source.counts)
        return Contents(f"SOG {source.version}")


@contextmanager
def _opened(path: Path) -> Iterator[Sog | StreamedSog]:
    if path.is_dir():
        if not (index := _index_among(file.name for file in path.iterdir())):
            raise SplatFileError("The folder holds no SOG: it has no meta.json. Open a scan in it.")
        yield _indexed(Member(path, index))
    elif index := _index_among(Probe(path).zip_names):
        with Archive(path) as archive:
            yield _indexed(Member(archive, index))
    else:
        yield _indexed(Member(path.parent, path.name))


def _index_among(names: Iterable[str]) -> str | None:
    """The outermost index. Zipping a folder puts it one level down, and macOS adds __MACOSX."""
    paths = [path for path in map(PurePosixPath, names) if "__MACOSX" not in path.parts]
    for index in INDEXES:
        found = sorted((len(path.parts), str(path)) for path in paths if path.name.lower() == index)
        if len(found) > 1 and found[0][0] == found[1][0]:
            raise SplatFileError("The zip holds several scans. Unpack it and open one of them.")
        if found:
            return found[0][1]
    return None


def _indexed(member: Member) -> Sog | StreamedSog:
    match meta := member.json():
        case {"tree": _} | {"filenames": _}:
            return StreamedSog(member, meta)
        case {"means": _}:
            return Sog(member)
    raise SplatFileError(f"{member.name} is not the index of a SOG: it has no `means` or `tree`.")


FORMAT = Format(
    key="SOG",
    name="SOG",
    suffixes=(".sog", ".json", ".zip"),
    matches=matches,
    read=read,
    describe=describe,
    read_environment=read_environment,
    write=turning_first(writing.write),
    write_suffixes=(".sog",),
    keeps=frozenset({"antialiased"}),
)

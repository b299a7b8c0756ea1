"""Reads and writes splat scans. Every failure is a SplatFileError that names the file."""

from pathlib import Path

from ..cloud import Cloud
from ..cloud.axes import ply_from
from ..cloud.progress import part
from ..cloud.threads import sparing_memory
from ..errors import SplatFileError
from . import gltf, ksplat, ply, sog, splat, spz, usd
from .blame import AnyPath, blaming
from .drafts import check_target, drafting
from .extent import unchanged
from .fitting import fitted
from .format import Contents, Format, ReadOptions
from .recognize import recognize

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "Contents",
    "Format",
    "describe",
    "read",
    "read_environment",
    "read_with_environment",
    "write",
    "writer_for",
]

FORMATS: tuple[Format, ...] = (
    ply.FORMAT,
    ply.COMPRESSED,
    usd.FORMAT,
    sog.FORMAT,
    spz.FORMAT,
    gltf.FORMAT,
    ksplat.FORMAT,
    splat.FORMAT,
)
"""A file is read by the first that knows it."""

SUFFIXES = tuple(
    dict.fromkeys(Path(f"_{suffix}").suffix for format in FORMATS for suffix in format.suffixes)
)
"""What to offer in a file browser. `read` itself goes by content."""


def read(path: AnyPath, level: int = 0, axes: str | None = None) -> Cloud:
    """The scan in a file of any of the FORMATS, in the axes of a PLY.

    A SOG may be given as its zip, its folder or its JSON file. Of a streamed one this reads one
    `level`, 0 being the finest, without the environment. Other scans have only level 0.
    `axes`, such as "RFU", are those that the file is stored in, whatever it or its format says.
    """
    with blaming(path), unchanged(Path(path)):
        format = recognize(Path(path), FORMATS)
        if level and not _contents(format, Path(path)).levels:
            raise SplatFileError(f"It has no level {level}: only a streamed SOG has levels.")
        return format.read(Path(path), ReadOptions(level, _checked(axes)))


def read_environment(path: AnyPath, axes: str | None = None) -> Cloud | None:
    """The sky and far ground that a streamed SOG shows around every level, if it has them."""
    with blaming(path):
        reader = recognize(Path(path), FORMATS).read_environment
        return reader(Path(path), ReadOptions(axes=_checked(axes))) if reader else None


def read_with_environment(
    path: AnyPath, level: int = 0, environment: bool = True, axes: str | None = None
) -> tuple[Cloud, Cloud | None]:
    """Any scan and its sky. Only a streamed SOG heeds `level` and `environment`."""
    with blaming(path), unchanged(Path(path)):
        format, options = recognize(Path(path), FORMATS), ReadOptions(level, _checked(axes))
        with part(0, 0.97):
            cloud = format.read(Path(path), options)
        with part(0.97, 1):
            reader = format.read_environment if environment else None
            return cloud, reader(Path(path), options) if reader else None


def describe(path: AnyPath) -> Contents:
    """What the scan's header says, without decoding a splat."""
    with blaming(path):
        return _contents(recognize(Path(path), FORMATS), Path(path))


def write(path: AnyPath, cloud: Cloud, axes: str | None = None) -> tuple[str, ...]:
    """Writes the format that the name ends in, and gives what it could not hold, as sentences.

    A file already at `path` is replaced only by a complete one. `axes` are those to store the
    splats in, in place of the format's own.
    """
    format = writer_for(path)
    assert format.write
    with blaming(path), drafting(Path(path)) as draft, sparing_memory(len(cloud)):
        axes = _checked(axes) or format.axes
        with part(0, 0.05):
            cloud, losses = fitted(cloud, format, axes)
        with part(0.05, 1):
            losses += format.write(draft, cloud, axes)
    return tuple(losses)


def writer_for(path: AnyPath) -> Format:
    """The format that `write` would use. Refuses a path that it could not write."""
    written = {suffix: format for format in FORMATS for suffix in format.write_suffixes}
    with blaming(path):
        fitting = [suffix for suffix in written if Path(path).name.lower().endswith(suffix)]
        if not fitting:
            raise SplatFileError(f"The name must end in one of {', '.join(written)}.")
        check_target(Path(path))
    return written[max(fitting, key=len)]


def _contents(format: Format, path: Path) -> Contents:
    return format.describe(path) if format.describe else Contents(format.name)


def _checked(axes: str | None) -> str | None:
    if not axes:
        return None
    ply_from(axes)
    return axes.upper()

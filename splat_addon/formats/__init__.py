"""Reads and writes splat scans. Every failure is a SplatFileError that names the file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..cloud import Cloud
from ..errors import SplatFileError
from . import compressed_ply, ply
from .ply_file import PlyFile
from .recognize import recognize
from .sog import Sog
from .streamed_sog import StreamedSog

__all__ = [
    "SUFFIXES",
    "Contents",
    "describe",
    "read",
    "read_environment",
    "read_with_environment",
    "write",
]

SUFFIXES = (".ply", ".sog", ".json", ".zip")
"""What to offer in a file browser. `read` itself goes by content."""

type AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Contents:
    format: str
    levels: dict[int, int] = field(default_factory=dict)
    """The number of splats in each level of a streamed SOG."""


def read(path: AnyPath, level: int = 0) -> Cloud:
    """The scan in a PLY, a compressed PLY, a SOG or a streamed SOG.

    A SOG may be given as its zip, its folder or its JSON file. Of a streamed one this reads one
    `level`, 0 being the finest, without the environment. Other scans have only level 0.
    """
    with _blaming(path), recognize(Path(path)) as source:
        if isinstance(source, StreamedSog):
            return source.read(level)
        if level:
            raise SplatFileError(f"It has no level {level}: only a streamed SOG has levels.")
        if isinstance(source, Sog):
            return source.read()
        return _read_ply(source)


def read_environment(path: AnyPath) -> Cloud | None:
    """The sky and far ground that a streamed SOG shows around every level, if it has them."""
    with _blaming(path), recognize(Path(path)) as source:
        return source.read_environment() if isinstance(source, StreamedSog) else None


def read_with_environment(
    path: AnyPath, level: int = 0, environment: bool = True
) -> tuple[Cloud, Cloud | None]:
    """Any scan and its sky. The options are for a streamed SOG, and other files ignore them."""
    if not describe(path).levels:
        return read(path), None
    return read(path, level), read_environment(path) if environment else None


def describe(path: AnyPath) -> Contents:
    """What the scan's header says, without decoding a splat."""
    with _blaming(path), recognize(Path(path)) as source:
        if isinstance(source, PlyFile):
            return Contents("compressed PLY" if compressed_ply.is_compressed(source) else "PLY")
        if isinstance(source, Sog):
            return Contents(f"SOG {source.version}")
        return Contents("streamed SOG", source.counts)


def write(path: AnyPath, cloud: Cloud) -> None:
    """Writes a standard PLY. A file already at `path` is replaced only by a complete one."""
    with _blaming(path):
        name = Path(path).name.lower()
        if not name.endswith(".ply") or name.endswith(".compressed.ply"):
            raise SplatFileError("Only standard PLY can be written. Name the file *.ply.")
        target = Path(path).resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                ply.write(file, cloud)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _read_ply(source: PlyFile) -> Cloud:
    cloud = (compressed_ply.read if compressed_ply.is_compressed(source) else ply.read)(source)
    if source.overlong:
        notice = "The file holds more data than its header declares. The rest was not read."
        return replace(cloud, notices=(*cloud.notices, notice))
    return cloud


@contextmanager
def _blaming(path: AnyPath) -> Iterator[None]:
    name = os.fspath(path)
    try:
        # Values that overflow are found afterwards, as broken splats.
        with np.errstate(all="ignore"):
            yield
    except SplatFileError as error:
        raise SplatFileError(f"{name}: {error}") from error
    except OSError as error:
        raise SplatFileError(f"{name}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise SplatFileError(f"{name}: There is not enough memory for it.") from error

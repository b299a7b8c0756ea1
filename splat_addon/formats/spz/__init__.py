"""Niantic's SPZ, versions 1 to 4: six quantised arrays, packed with gzip or Zstandard."""

from pathlib import Path

from ...cloud import Cloud
from ..decoding import decode
from ..extent import Extent
from ..format import Contents, Format, ReadOptions
from ..probe import Probe
from .layout import AXES, MAGIC
from .reading import Spz
from .unpacking import gzip_head
from .writing import write


def _matches(probe: Probe) -> bool:
    return MAGIC in (probe.head[:4], gzip_head(probe.head, 4))


def _read(path: Path, options: ReadOptions) -> Cloud:
    spz = Spz(Extent.of(path))
    axes = options.axes or spz.axes()
    return decode([(spz.decode, range(spz.count))], spz.sh_degree, spz.antialiased, axes)


FORMAT = Format(
    key="SPZ",
    name="SPZ",
    suffixes=(".spz",),
    matches=_matches,
    read=_read,
    describe=lambda path: Contents(f"SPZ {Spz(Extent.of(path)).version}"),
    write=write,
    axes=AXES,
    keeps=frozenset({"antialiased"}),
)

"""PLY: the trainer's, and PlayCanvas's compressed one."""

from ..format import Contents, Format
from ..turning import turning_first
from . import compressed, reading, writing
from .container import PlyFile, is_ply

FORMAT = Format(
    key="PLY",
    name="PLY",
    suffixes=(".ply",),
    matches=lambda probe: is_ply(probe) and not PlyFile(probe.path).compressed,
    read=reading.read,
    write=turning_first(writing.write),
    keeps=frozenset({"antialiased", "extras", "offset"}),
)

COMPRESSED = Format(
    key="COMPRESSED_PLY",
    name="Compressed PLY",
    suffixes=(".compressed.ply",),
    matches=lambda probe: is_ply(probe) and PlyFile(probe.path).compressed,
    read=compressed.read,
    describe=lambda _: Contents("compressed PLY"),
    write=turning_first(compressed.write),
    keeps=frozenset({"antialiased"}),
)

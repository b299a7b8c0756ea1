"""What reading and writing SPZ agree on."""

from struct import Struct

MAGIC = b"NGSP"
HEADER = Struct("<4s2I4B")
"""Magic, version, count, SH degree, fractional bits of positions, flags, number of streams."""
ANTIALIASED, EXTENDED = 1, 2
AXES = "RUB"
DC_SCALE = 0.15
"""In place of SH_C0, which leaves room for base colours beyond 0…1."""

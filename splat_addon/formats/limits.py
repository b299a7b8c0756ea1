"""What a file may ask for. Readers check this before they take the memory."""

from ..errors import SplatFileError

MAX_SPLATS = 250_000_000
MAX_SOG_SPLATS = 178_000_000
"""Pillow opens no image of many more pixels."""
MAX_UNPACKED_BYTES = 16 << 30
"""Of one compressed stream or member of an archive."""
MAX_INDEX_BYTES = 256 << 20
"""Of a JSON file in an archive."""


def check_count(count: int, limit: int = MAX_SPLATS) -> None:
    if count > limit:
        raise SplatFileError(f"It counts {count:,} splats, and the limit is {limit:,}.")


def check_unpacked(size: int, limit: int = MAX_UNPACKED_BYTES, name: str = "It") -> None:
    if size > limit:
        raise SplatFileError(f"{name} unpacks to {size:,} bytes, and the limit is {limit:,}.")

"""Scans that differ only by the last number in their names: the frames of a sequence."""

import re
from collections.abc import Sequence
from math import gcd
from pathlib import Path

from ..errors import SplatFileError
from .sog import INDEXES

NUMBERED = re.compile(r"(.*\D|)(\d{1,9})(\D*)", re.ASCII | re.DOTALL)
FEWEST_PADDED, FEWEST_UNPADDED = 3, 10
"""The files that it takes to look like frames, with numbers of three digits or more, or less."""


class Pattern:
    """The names that go with one file. A SOG in a folder goes by the folder's name."""

    def __init__(self, path: Path) -> None:
        named = named_part(path)
        match = NUMBERED.fullmatch(named.name)
        if match is None:
            raise SplatFileError(f"{path}: A sequence needs a number, of at most 9 digits.")
        self._folder, self._inner = named.parent, path.relative_to(named)
        self.prefix, digits, self._ending = match.groups()
        self.width = len(digits)

    def path(self, number: int) -> Path:
        return self._folder / f"{self.prefix}{number:0{self.width}}{self._ending}" / self._inner

    def number(self, path: Path) -> int | None:
        """Of a file that is named like the others."""
        match = NUMBERED.fullmatch(named_part(path).name)
        return int(match[2]) if match and self.path(int(match[2])) == path else None

    def siblings(self) -> list[Path]:
        found = ((path, NUMBERED.fullmatch(path.name)) for path in self._folder.glob("*"))
        return [
            path / self._inner
            for path, match in found
            if match and (match[1], match[3]) == (self.prefix, self._ending)
        ]


def named_part(path: Path) -> Path:
    """The file or folder whose name is the scan's."""
    return path.parent if path.name.lower() in INDEXES else path


def find(paths: Sequence[Path]) -> tuple[Path, range, list[Path]]:
    """The first file, the numbers from it to the last, and the first few files that are missing.

    One path stands for all in its folder that are named like it.
    """
    if len(paths) == 1:
        paths = _family(paths[0])
    pattern = Pattern(min(paths, key=lambda path: len(str(path))))
    present = set()
    for path in paths:
        if (number := pattern.number(path)) is None:
            raise SplatFileError(f"{path}: It is not numbered like the sequence's other files.")
        present.add(number)
    first = min(present)
    numbers = range(first, max(present) + 1, gcd(*(n - first for n in present)) or 1)
    gaps = (pattern.path(n) for n in numbers[: len(present) + 100] if n not in present)
    return pattern.path(first), numbers, [path for path in gaps if not path.exists()]


def look_like_frames(paths: Sequence[Path]) -> bool:
    """Unlike scan1, scan2 and scan3, or files that are named by their dates."""
    if len(paths) < FEWEST_PADDED:
        return False
    try:
        first, numbers, _ = find(paths)
    except SplatFileError:
        return False
    enough = Pattern(first).width >= 3 or len(paths) >= FEWEST_UNPADDED
    return enough and 4 * len(paths) >= 3 * len(numbers)


def _family(path: Path) -> list[Path]:
    """Of frame_1, frame_10 and frame_0010, the first two go together."""
    siblings = [path, *Pattern(path).siblings()]
    patterns = sorted(map(Pattern, siblings), key=lambda pattern: pattern.width)
    narrowest = next(pattern for pattern in patterns if pattern.number(path) is not None)
    return [sibling for sibling in siblings if narrowest.number(sibling) is not None]

"""Tells a scan's format by its content, and says what a file is when it cannot be read."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import SplatFileError
from .folder import Member
from .format import Format
from .probe import Probe

MISTAKES = {
    rb"\Z": "The file is empty. Copy or export it again.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the scan. Run `git lfs pull`.",
    rb"(?i)\s*<(!doctype html|html)": "It is a web page, not the scan. Download it again.",
    rb"(?s)RIFF....WEBP": "It is one image of a SOG. Open the meta.json beside it.",
    rb"\0\x05\x16\x07\0\x02": "It is macOS's metadata for the file so named without the `._`.",
    rb"ply\rformat": "It is a PLY whose lines end in CR alone. Save it with LF line ends.",
    rb"\xff\xfep\0l\0y|\xfe\xff\0p\0l\0y": "It is a PLY saved as UTF-16. Save it as UTF-8.",
}


def recognize(path: Path, formats: Sequence[Format]) -> Format:
    """The first of `formats` that knows the file."""
    probe = Probe(path)
    for pattern, message in MISTAKES.items():
        if re.match(pattern, probe.text) and not path.is_dir():
            raise SplatFileError(message)
    for format in formats:
        if format.matches(probe):
            return format
    raise SplatFileError(_what_else(probe, formats))


def _what_else(probe: Probe, formats: Sequence[Format]) -> str:
    if probe.zip_names:
        return "The zip holds no SOG: it has no meta.json. Unpack it first."
    if probe.begins_as_zip:
        return "The zip is damaged or cut off. Copy or download it again."
    if probe.begins_as_json or probe.path.suffix.lower() == ".json":
        Member(probe.path.parent, probe.path.name).json()  # raises if it is not valid
        return "It is not the index of a SOG: it has no `means` or `tree`."
    if probe.head.startswith(b"\x1f\x8b"):
        return "It is compressed with gzip. Unpack it first."
    names = ", ".join(format.name for format in formats)
    return f"It is not a splat scan in any of these formats: {names}."

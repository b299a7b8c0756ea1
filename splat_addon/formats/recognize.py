"""Tells a scan's format by its content, and says what a file is when it cannot be read."""

import codecs
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from ..errors import SplatFileError
from .folder import ZIP_ERRORS, Archive, Member
from .ply_file import PlyFile
from .sog import Sog
from .streamed_sog import StreamedSog

type Source = PlyFile | Sog | StreamedSog

INDEXES = ("lod-meta.json", "meta.json")
HEAD_BYTES = 4096

LATER_SIGNATURES = {b"NGSP": "SPZ", b"glTF": "glTF", b"#usda": "USD", b"PXR-USDC": "USD"}
# These have no signature to go by.
LATER_SUFFIXES = (".splat", ".ksplat")
MISTAKES = {
    rb"\Z": "The file is empty. Copy or export it again.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the scan. Run `git lfs pull`.",
    rb"(?i)\s*<(!doctype html|html)": "It is a web page, not the scan. Download it again.",
    rb"(?s)RIFF....WEBP": "It is one image of a SOG. Open the meta.json beside it.",
    rb"\0\x05\x16\x07": "It is macOS's metadata for the file of the same name without the `._`.",
    rb"ply\r": "It is a PLY whose lines end in CR alone. Save it with LF line ends.",
    rb"\xff\xfep\0l\0y|\xfe\xff\0p\0l\0y": "It is a PLY saved as UTF-16. Save it as UTF-8.",
}


@contextmanager
def recognize(path: Path) -> Iterator[Source]:
    if path.is_dir():
        names = [file.name for file in path.iterdir()]
        yield _indexed(Member(path, _index_among(names, "folder")))
        return
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    if re.match(rb"ply[ \t]*\r?\n", head):
        yield PlyFile(path)
    elif head.startswith((b"PK\3\4", b"PK\5\6")):
        with _open_zip(path) as archive:
            names = list(archive.names)
            if names and names[0].endswith((".usd", ".usda", ".usdc")):
                raise _not_yet("USD")
            yield _indexed(Member(archive, _index_among(names, "zip")))
    elif _is_json(head, path):
        yield _indexed(Member(path.parent, path.name))
    else:
        raise _refusal(head, path)


def _is_json(head: bytes, path: Path) -> bool:
    text = head.decode(json.detect_encoding(head), errors="replace")
    return path.suffix.lower() not in LATER_SUFFIXES and text.lstrip().startswith("{")


def _open_zip(path: Path) -> Archive:
    try:
        return Archive(path)
    except ZIP_ERRORS as error:
        raise SplatFileError("The zip is damaged or cut off. Copy or download it again.") from error


def _index_among(names: list[str], container: str) -> str:
    """The outermost index. Zipping a folder puts it one level down, and macOS adds __MACOSX."""
    paths = [path for path in map(PurePosixPath, names) if "__MACOSX" not in path.parts]
    for index in INDEXES:
        found = sorted((len(path.parts), str(path)) for path in paths if path.name.lower() == index)
        if len(found) > 1 and found[0][0] == found[1][0]:
            raise SplatFileError("The zip holds several scans. Unpack it and open one of them.")
        if found:
            return found[0][1]
    advice = "Open a scan inside it." if container == "folder" else "Unpack it first."
    raise SplatFileError(f"The {container} holds no SOG: it has no meta.json. {advice}")


def _indexed(member: Member) -> Source:
    match member.json():
        case {"tree": _} | {"filenames": _}:
            return StreamedSog(member)
        case {"means": _}:
            return Sog(member)
        case {"asset": {"version": _}}:
            raise _not_yet("glTF")
    raise SplatFileError(f"{member.name} is not the index of a SOG: it has no `means` or `tree`.")


def _refusal(head: bytes, path: Path) -> SplatFileError:
    for pattern, message in MISTAKES.items():
        if re.match(pattern, head):
            return SplatFileError(message)
    if zipped := head.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, 16)
    for signature, name in LATER_SIGNATURES.items():
        if head.startswith(signature):
            return _not_yet(name)
    if path.suffix.lower() in LATER_SUFFIXES:
        return _not_yet(path.suffix.lower())
    if zipped:
        return SplatFileError("It is compressed with gzip. Unpack it first.")
    return SplatFileError("It is not a splat scan in PLY or SOG format.")


def _not_yet(name: str) -> SplatFileError:
    return SplatFileError(
        f"It is in the {name} format, which cannot be read yet. Convert it to PLY or SOG."
    )

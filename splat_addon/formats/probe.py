"""A first look at a file, by which each format tells whether the file is its own."""

import codecs
import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import SplatFileError
from .folder import ZIP_ERRORS, ZIP_MAGIC, Archive, Member

HEAD_BYTES = 4096


class Probe:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.head = b""
        """The first bytes. A folder has none."""
        self.size = 0
        if path.is_dir():
            return
        self.size = path.stat().st_size
        if not path.is_file():
            raise SplatFileError("It is a pipe or a device. Save the scan to a file first.")
        with path.open("rb") as file:
            self.head = file.read(min(self.size, HEAD_BYTES))

    @property
    def text(self) -> bytes:
        """The head, without the mark that Windows editors put before UTF-8."""
        return self.head.removeprefix(codecs.BOM_UTF8)

    @property
    def begins_as_json(self) -> bool:
        text = self.head.decode(json.detect_encoding(self.head), errors="replace")
        return text.lstrip().startswith("{")

    @property
    def begins_as_zip(self) -> bool:
        return self.head.startswith((ZIP_MAGIC, b"PK\5\6"))

    @cached_property
    def json(self) -> dict[str, Any]:
        """Empty unless the file is a JSON object."""
        if self.begins_as_json:
            with suppress(SplatFileError):
                return dict(Member(self.path.parent, self.path.name).json())
        return {}

    @cached_property
    def zip_names(self) -> list[str]:
        """Empty unless the file is a zip."""
        if self.begins_as_zip:
            with suppress(*ZIP_ERRORS), Archive(self.path) as archive:
                return list(archive.names)
        return []

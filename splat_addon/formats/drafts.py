"""Replaces a file only with a complete one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..cloud.progress import advance
from ..errors import SplatFileError


def check_target(path: Path) -> None:
    """Refuses, before any work is done, a place where no file can be put."""
    if not path.parent.is_dir():
        raise SplatFileError(f"There is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise SplatFileError("It is a folder or a device, and not a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise SplatFileError("The file is read-only.")
    if (folder := path.resolve().parent).exists() and not os.access(folder, os.W_OK):
        raise SplatFileError("Its folder is read-only.")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A path with the same name. What is written there moves to `path`, unless the block fails."""
    target = path.resolve()
    with draft_folder(target.parent) as folder:
        draft = folder / path.name
        if target.exists():
            folder.chmod(folder.stat().st_mode & ~0o077)
        yield draft
        advance(1)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Not tempfile's: on Windows a file made in one of those stays closed to other users."""
    folder = parent / f".{secrets.token_hex(8)}.part"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)

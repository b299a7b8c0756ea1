"""Catches what C code prints. Blender tells a shader's compile errors to the console alone."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

STANDARD_OUTPUT = 1


@contextmanager
def captured_console(texts: list[str]) -> Iterator[None]:
    """Appends what was printed to `texts`, in place of showing it."""
    sys.stdout.flush()
    console = os.dup(STANDARD_OUTPUT)
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), STANDARD_OUTPUT)
        try:
            yield
        finally:
            os.dup2(console, STANDARD_OUTPUT)
            os.close(console)
            file.seek(0)
            texts.append(file.read().decode(errors="replace"))

"""Catches what C code prints. Blender tells a shader's compile errors to the console alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

STANDARD_OUTPUT = 1


@contextmanager
def captured_console(texts: list[str]) -> Iterator[None]:
    """Appends what was printed to `texts`, in place of showing it.

    Where there is no console, as under pythonw on Windows, the work is done all the same.
    """
    with ExitStack() as undo:
        with suppress(OSError):
            console = os.dup(STANDARD_OUTPUT)
            undo.callback(os.close, console)
            file = undo.enter_context(tempfile.TemporaryFile())
            undo.callback(lambda: texts.append(file.read().decode(errors="replace")))
            undo.callback(file.seek, 0)
            os.dup2(file.fileno(), STANDARD_OUTPUT)
            undo.callback(os.dup2, console, STANDARD_OUTPUT)
        yield

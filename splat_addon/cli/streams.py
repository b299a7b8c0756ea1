"""Keeps a command's report apart from what Blender and the drivers print."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def chatter_to_stderr() -> Iterator[None]:
    """They write to the process's standard output, past Python, and would spoil JSON."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)

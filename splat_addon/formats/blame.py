"""Turns whatever goes wrong with a file into one line that names it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..errors import SplatError, SplatFileError

type AnyPath = str | os.PathLike[str]


@contextmanager
def blaming(path: AnyPath) -> Iterator[None]:
    name = os.fspath(path)
    try:
        # Values that overflow are found afterwards, as broken splats.
        with np.errstate(all="ignore"):
            yield
    except SplatError as error:
        raise SplatFileError(f"{name}: {_one_line(str(error))}") from error
    except OSError as error:
        raise SplatFileError(f"{name}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise SplatFileError(f"{name}: There is not enough memory for it.") from error


def _one_line(cause: str) -> str:
    """A cause may quote anything that a file holds."""
    if len(cause) > 400:
        cause = f"{cause[:250]}…{cause[-150:]}"
    return "".join(letter if letter.isprintable() else "?" for letter in cause)

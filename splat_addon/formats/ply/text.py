"""The rows of an element in a text PLY, parsed a slab at a time."""

import re
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...cloud.progress import advance
from ...errors import SplatFileError
from ..extent import CHANGED

ROWS_PER_MARK = 1024


class TextRows:
    def __init__(self, path: Path, file: BinaryIO, skip: int, count: int) -> None:
        """Finds `count` rows after the next `skip`, and leaves `file` after the last."""
        self._path = path
        self._marks: list[int] = []
        lines = filter(bytes.strip, file)
        for _ in islice(lines, min(skip, 2**62)):
            pass
        found = 0
        while found < count:
            advance(0)
            self._marks.append(file.tell())
            wanted = min(ROWS_PER_MARK, count - found)
            found += (held := len(list(islice(lines, wanted))))
            if held < wanted:
                raise SplatFileError(
                    f"It is cut off after {found:,} of {count:,} rows. Copy or export it again."
                )

    def read(self, dtype: np.dtype[np.void], rows: slice) -> NDArray[np.void]:
        count = rows.stop - rows.start
        if not count:
            return np.empty(0, dtype)
        mark, skip = divmod(rows.start, ROWS_PER_MARK)
        with self._path.open("rb") as file:
            file.seek(self._marks[mark])
            lines = list(islice(filter(bytes.strip, file), skip, skip + count))
        if len(lines) < count:
            raise SplatFileError(CHANGED)
        try:
            # To NumPy, a line of other white space than ASCII's is no row.
            if not all(line.decode("latin-1").strip() for line in lines):
                raise ValueError("one is blank")
            return np.loadtxt(lines, dtype, ndmin=1, comments=None, encoding="latin-1")
        except ValueError as error:
            cause = str(error).split(";")[0].rstrip(".")
            cause = re.sub(r"(?<=at row )\d+", lambda row: str(int(row[0]) + rows.start), cause)
            raise SplatFileError(f"Its rows of text do not match its header: {cause}.") from error

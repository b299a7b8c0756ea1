"""Changes to a scan that complete one of Blender's operators.

Blender stores its undo step before we hear of the operator. So undo can bring back the unmended
scan, and each mend is kept, to be carried out whenever the splats are as it first found them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any
from zlib import crc32

from .. import attributes, storage
from ..files.applied import applied_to

type Work = Callable[[Any], None]
"""Mends the object that it is given."""


class Mend:
    def __init__(self, data: Any, parts: Sequence[storage.Rows], work: Work) -> None:
        self.work = work
        self._rows = [storage.spread(rows) for rows in parts]
        self._count = storage.count(data)
        self._samples, self._colors = self._sample(data), _checksum(data)

    def is_due(self, data: Any) -> bool:
        return (
            storage.count(data) == self._count
            and self._sample(data) == self._samples
            and _checksum(data) == self._colors
        )

    def _sample(self, data: Any) -> list[object]:
        return [applied_to(data), *(storage.sample(data, rows).tobytes() for rows in self._rows)]


class Mends:
    def __init__(self) -> None:
        self._by_data: defaultdict[int, list[Mend]] = defaultdict(list)

    def add(self, obj: Any, parts: Sequence[storage.Rows], work: Work) -> None:
        """Carries out work that changes these rows. It replaces any that was for the same state."""
        known = self._by_data[obj.data.session_uid]
        known[:] = [mend for mend in known if not mend.is_due(obj.data)]
        known.append(Mend(obj.data, parts, work))
        self.catch_up(obj)

    def catch_up(self, obj: Any) -> None:
        data = obj.data
        known = self._by_data[data.session_uid]
        if data.is_editable and (mend := next((x for x in known if x.is_due(data)), None)):
            mend.work(obj)
            if mend.is_due(data):  # It has changed nothing, and would be due for ever.
                known.remove(mend)

    def clear(self) -> None:
        self._by_data.clear()


mends = Mends()


def _checksum(data: Any) -> int:
    """A crop may fade splats that no sample holds."""
    return crc32(attributes.read(data, storage.BASE).data)

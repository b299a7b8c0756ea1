"""Streamed SOG: a lod-meta.json whose tree names runs of splats in several SOGs, for each level."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...cloud import Cloud
from ...errors import SplatFileError
from ..folder import Member, whole_number
from .reading import Sog, read_runs


class StreamedSog:
    def __init__(self, member: Member, meta: Any) -> None:
        with member.checked():
            if (version := meta.get("version", 1)) != 1:
                raise SplatFileError(
                    f"It is streamed SOG version {version!r:.20}, and only 1 can be read."
                )
            self._model = meta.get("model")
            self._chunks = [member.beside(name) for name in meta["filenames"]]
            environment = meta.get("environment")
            self._environment = member.beside(environment) if environment else None
            self._runs: dict[int, list[tuple[Member, range]]] = {}
            for leaf in _leaves(meta["tree"]):
                for level, run in leaf.items():
                    self._append(whole_number(int(level)), run)

    def _append(self, level: int, run: Any) -> None:
        start, count = whole_number(run["offset"]), whole_number(run["count"])
        if not count:
            return
        chunk, stop = self._chunks[whole_number(run["file"])], start + count
        runs = self._runs.setdefault(level, [])
        # Leaves are small, and mostly follow one another in their chunk.
        if runs and runs[-1][0] == chunk and runs[-1][1].stop == start:
            start = runs.pop()[1].start
        runs.append((chunk, range(start, stop)))

    @property
    def counts(self) -> dict[int, int]:
        """The number of splats in each level."""
        return {
            level: sum(len(run) for _, run in runs) for level, runs in sorted(self._runs.items())
        }

    def read(self, level: int, axes: str) -> Cloud:
        if self._runs and level not in self._runs:
            levels = ", ".join(map(str, self.counts))
            raise SplatFileError(f"It has no level {level}. Its levels are {levels}.")
        runs = self._runs.get(level, [])
        chunks = {member: self._opened(member) for member in dict(runs)}
        taken: Counter[Member] = Counter()
        for member, run in runs:
            taken[member] += len(run)
            if (needed := max(run.stop, taken[member])) > chunks[member].count:
                raise SplatFileError(
                    f"It calls for {needed:,} splats from {member.name}, "
                    f"which has {chunks[member].count:,}."
                )
        return read_runs([(chunks[member], run) for member, run in runs], axes)

    def read_environment(self, axes: str) -> Cloud | None:
        return self._opened(self._environment).read(axes) if self._environment else None

    def _opened(self, member: Member) -> Sog:
        """The index's own word on the model overrides that of its SOGs."""
        sog = Sog(member.unbundled("meta.json"))
        sog.model = self._model or sog.model
        return sog


def _leaves(tree: Any) -> Iterator[Any]:
    """The `lods` of each leaf, depth first."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node.get("lods") or {}
        pending.extend(reversed(node.get("children") or []))

"""Reads the files that a sequence will show next, on a thread, within a bound on memory."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from ...cloud import Cloud
from ...cloud.progress import Watcher, watched
from ...cloud.rows import planes
from .sources import Source

MOST_FILES = 4
MOST_BYTES = 512 << 20
"""That all files ahead may take, judged by the last one. One is always read."""


class ReadAhead:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._ahead: dict[Source, tuple[Future[Cloud], Watcher]] = {}
        self._room = 1

    def __len__(self) -> int:
        return len(self._ahead)

    def take(self, file: Source) -> Cloud:
        """Waits for it, or reads it now. One that failed ahead gets another try."""
        if file not in self._ahead:
            self.expect(())
        future, _ = self._ahead.pop(file, (None, None))
        cloud = future.result() if future and not future.exception() else file.read()
        nbytes = sum(array.nbytes for array in (*planes(cloud), *cloud.extras.values()))
        self._room = min(max(MOST_BYTES // nbytes, 1), MOST_FILES)
        return cloud

    def expect(self, files: Iterable[Source]) -> None:
        """Starts on the first few, and drops all others."""
        wanted = list(dict.fromkeys(files))[: self._room]
        for file in self._ahead.keys() - wanted:
            future, watcher = self._ahead.pop(file)
            future.cancel()
            watcher.cancelled = True
        for file in wanted:
            if file not in self._ahead:
                watcher = Watcher()
                self._ahead[file] = self._thread.submit(watched(watcher)(file.read)), watcher

    def close(self) -> None:
        self.expect(())
        self._thread.shutdown()

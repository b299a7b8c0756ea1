"""Builds the trees of a scene's scans: in the background for viewports, and at once for renders."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import ref

from ...cloud import Cloud
from ...cloud.progress import Cancelled, Watcher, part, shares, watched
from ...cloud.tree import Tree, build_tree
from ...render import SplatData
from ...render.detail import plant
from ...render.devices import Device
from .. import storage

MOST_AT_ONCE = 2_000_000
"""No more scans are read for one job once it has this many splats."""
MOST_WITH_ALL_SH = 20_000_000
"""Larger scans are merged at SH degree 1, which takes two fifths of the memory."""

type Walk = Iterable[tuple[Any, Any, Any]]
"""As `Gatherer.walk` gives it."""


def clouds_of(walk: Walk, wanted: Iterable[SplatData]) -> Iterator[tuple[SplatData, Cloud]]:
    """Reads back, from the scene, what some data was uploaded from."""
    left = set(wanted)
    for entry, _, source in walk:
        if source and (data := source.data) in left:
            left.remove(data)
            degree = 3 if data.count <= MOST_WITH_ALL_SH else 1
            cloud = storage.load_visible(entry.object.data, degree)
            yield data, replace(cloud, antialiased=source.look.antialiased)


class Job:
    """Trees that a thread builds. It sees only arrays, and stops if one of the scans is freed."""

    def __init__(self, device: Device, scans: list[tuple[SplatData, Cloud]]) -> None:
        self.watcher = Watcher()
        self._device = device
        self._trees: list[Tree | None] = []
        drop = partial(_drop, self.watcher, self._trees)
        self._data = [ref(data, drop) for data, _ in scans]
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="splat-tree")
        self._work = self._pool.submit(self._build, [cloud for _, cloud in scans])

    @property
    def is_done(self) -> bool:
        return self._work.done()

    def finish(self) -> None:
        """Waits for the thread, and uploads the trees unless it was cancelled."""
        self._pool.shutdown()
        self._work.result()
        scans = [weak() for weak in self._data]
        for data, tree in zip(scans, self._trees, strict=False):
            if data and not self.watcher.cancelled:
                plant(self._device, data, tree)

    def _build(self, clouds: list[Cloud]) -> None:
        with suppress(Cancelled), watched(self.watcher):
            for cloud, span in zip(clouds, shares(map(len, clouds)), strict=True):
                with part(*span):
                    try:
                        self._trees.append(build_tree(cloud))
                    except MemoryError:
                        self._trees.append(None)


class Nursery:
    """One job at a time, for all viewports."""

    def __init__(self) -> None:
        self._job: Job | None = None

    @property
    def progress(self) -> float | None:
        """None unless trees are being built."""
        return None if self._job is None or self._job.is_done else self._job.watcher.fraction

    def start(self, device: Device, walk: Walk, wanted: list[SplatData]) -> None:
        """On some of the wanted trees, unless it has a job."""
        if self._job:
            return
        scans, count = [], 0
        for data, cloud in clouds_of(walk, wanted):
            scans.append((data, cloud))
            if (count := count + len(cloud)) >= MOST_AT_ONCE:
                break
        if scans:
            self._job = Job(device, scans)
        else:
            for data in wanted:  # or they would be looked for on every redraw
                plant(device, data, None)

    def plant(self) -> None:
        """Uploads the trees that are ready. It needs the GPU's context."""
        if self._job and self._job.is_done:
            job, self._job = self._job, None
            job.finish()

    def cancel(self) -> None:
        if job := self._job:
            self._job, job.watcher.cancelled = None, True
            job.finish()


nursery = Nursery()


def _drop(watcher: Watcher, trees: list[Tree | None], _gone: object) -> None:
    watcher.cancelled = True
    trees.clear()

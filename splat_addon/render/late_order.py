"""A view's order under the CPU sorter, which arrives some frames after it was asked for."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from itertools import count

from .collection import Collection
from .cpu_sort import SortedSlots, start_sort, upload_order
from .devices import Device
from .frame import Frame, is_by_pixel_depth
from .order import Order
from .projection import Projection, project
from .request import Request
from .scratch import Scratch

_versions = count(1)


@dataclass(frozen=True, eq=False)
class Sort:
    """An order that is being made in the background, or is done."""

    version: int
    """A sort that started later has a higher one."""
    request: Request
    future: Future[SortedSlots]

    @property
    def collection(self) -> Collection:
        return self.request.collection

    @property
    def done(self) -> bool:
        return self.future.done()

    def wait(self) -> None:
        wait([self.future])


def begin_sort(scratch: Scratch, request: Request, portable: bool) -> tuple[Sort, Projection]:
    projection = _project(scratch, request.collection, request, portable)
    future = start_sort(scratch.device, projection.unsorted, request.settings.key_bits)
    return Sort(next(_versions), request, future), projection


class LateOrder:
    """Keeps one sort in flight, and the last order that has arrived.

    Requests are not queued. Each frame compares what it wants with what it has, so the newest
    request is the one that is sorted next, and none is lost.
    """

    def __init__(self) -> None:
        self.is_requested = False
        """A sort is wanted, whatever the requests say. It starts after the one in flight."""
        self._made_for: Request | None = None
        self._version = 0
        self._order: Order | None = None
        self._flight: Sort | None = None

    @property
    def sorting(self) -> bool:
        return self._flight is not None and not self._flight.done

    @property
    def has_news(self) -> bool:
        """The next frame will take a finished sort, or start one that was requested."""
        return self._flight.done if self._flight else self.is_requested

    @property
    def has_order(self) -> bool:
        return self._order is not None

    def apply(self, device: Device, sort: Sort) -> bool:
        """Waits for the sort. One that started before that of the present order is passed over."""
        if sort.version <= self._version:
            return False
        self._order = upload_order(device, sort.future.result())
        self._made_for, self._version = sort.request, sort.version
        return True

    def take_finished(self, device: Device) -> None:
        if self._flight and self._flight.done:
            self._land(device)

    def advance(
        self,
        scratch: Scratch,
        request: Request,
        portable: bool,
        auto_sort: bool,
        on_sorted: Callable[[], object] | None,
    ) -> Frame:
        """The best order there is, and the collection that it was made for, as seen now."""
        projection = None
        if self._flight is None and self._needs_sort(scratch, request, auto_sort):
            self.is_requested = False
            self._flight, projection = begin_sort(scratch, request, portable)
            if on_sorted and self.has_order:
                self._flight.future.add_done_callback(lambda _: on_sorted())
        if not self.has_order:
            self._land(scratch.device)  # there is nothing else to show
        assert self._made_for is not None and self._order is not None
        if projection is None or self._made_for.collection is not request.collection:
            projection = _project(scratch, self._made_for.collection, request, portable)
        exact = self._made_for == request and is_by_pixel_depth(request.camera, request.settings)
        return Frame(scratch, projection, self._order, exact)

    def _needs_sort(self, scratch: Scratch, request: Request, auto_sort: bool) -> bool:
        if self._made_for is None or self.is_requested:
            return True
        collection = request.collection
        follows = bool(collection.count) and collection.placement(scratch.device).follows_the_view
        return auto_sort and not request.shares_order_with(self._made_for, follows)

    def _land(self, device: Device) -> None:
        assert self._flight is not None
        sort, self._flight = self._flight, None
        self.apply(device, sort)


def _project(scratch: Scratch, collection: Collection, seen: Request, portable: bool) -> Projection:
    return project(
        scratch, collection, seen.camera, seen.settings, keep_unseen=True, portable=portable
    )

"""A view's order under the CPU sorter, which arrives some frames after it was asked for."""

from concurrent.futures import Future
from dataclasses import dataclass

from .camera import Camera
from .collection import Collection
from .cpu_sort import SortedSlots, start_sort, upload_order
from .order import Order
from .projection import Projection, project
from .scratch import Scratch


@dataclass(frozen=True)
class Request:
    """All that an order depends on."""

    collection: Collection
    revision: int
    camera: Camera
    key_bits: int


class LateOrder:
    """Keeps one sort in flight, and the last order that has arrived.

    Requests are not queued. Each frame compares what it wants with what it has, so the newest
    request is the one that is sorted next, and none is lost.
    """

    def __init__(self) -> None:
        self._arrived: tuple[Request, Order] | None = None
        self._flight: tuple[Request, Future[SortedSlots]] | None = None

    @property
    def sorting(self) -> bool:
        return self._flight is not None and not self._flight[1].done()

    @property
    def finished(self) -> bool:
        """A sort is done, and the next frame will use it."""
        return self._flight is not None and self._flight[1].done()

    def is_for(self, request: Request) -> bool:
        return self._arrived is not None and self._arrived[0] == request

    def advance(
        self, scratch: Scratch, request: Request, portable: bool
    ) -> tuple[Projection, Order]:
        """The best order there is, and the collection that it was made for, as seen now."""

        def project_now(collection: Collection) -> Projection:
            camera, key_bits = request.camera, request.key_bits
            return project(
                scratch, collection, camera, key_bits, keep_unseen=True, portable=portable
            )

        if self.finished:
            self._receive(scratch)
        projection = None
        if self._flight is None and not self.is_for(request):
            projection = project_now(request.collection)
            self._flight = (
                request,
                start_sort(scratch.device, projection.unsorted, request.key_bits),
            )
        # The first order is waited for: there is nothing else to show.
        made_for, order = self._arrived or self._receive(scratch)
        if projection is None or made_for.collection is not request.collection:
            projection = project_now(made_for.collection)
        return projection, order

    def _receive(self, scratch: Scratch) -> tuple[Request, Order]:
        assert self._flight is not None
        (request, sort), self._flight = self._flight, None
        self._arrived = request, upload_order(scratch.device, sort.result())
        return self._arrived

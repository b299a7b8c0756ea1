"""One viewport region or render camera: its pictures, and its order under the CPU sorter."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import ShaderError
from .camera import Camera
from .collection import Collection
from .frame import Frame, exact_frame
from .late_order import LateOrder, Sort, begin_sort
from .picture import Limits, Picture
from .request import Request
from .self_test import condemn, fault
from .settings import Path, Settings

if TYPE_CHECKING:
    from .renderer import Renderer

DEFAULT_SETTINGS = Settings()


class View:
    def __init__(self, renderer: "Renderer") -> None:
        self.collection: Collection | None = None
        """Its own, drawn in place of the one that `draw` is given."""
        self.overrides: dict[str, Any] = {}
        """Its own values for fields of the Settings, `modifiers` among them."""
        self.auto_sort = True
        """Off, a late order changes only by `request_sort` and `apply`."""
        self.on_invalidate: Callable[[], object] | None = None
        """Called when drawing again would show something new, also from a sort's thread."""
        self.path = Path("GPU", "TILES")
        """What drew the last picture."""
        self.frames = 0
        """How many pictures it has really drawn."""
        self.errors: list[str] = []
        """Of the generators and modifiers that the last picture had to leave out."""
        self._renderer = renderer
        self._late = LateOrder()
        self._wanted: tuple[Request, bool] | None = None
        self._pictures: dict[int, Picture] = {}
        self._shown: dict[int, Limits | None] = {}
        """The eyes whose pictures show what is wanted, and their limits."""

    @property
    def sorting(self) -> bool:
        """A CPU sort is running."""
        return self._late.sorting

    @property
    def outdated(self) -> bool:
        """A CPU sort has finished or is requested: draw again."""
        return self._late.has_news

    def draw(
        self,
        collection: Collection,
        camera: Camera,
        settings: Settings = DEFAULT_SETTINGS,
        limits: Limits | None = None,
        wait: bool = True,
    ) -> Picture:
        """The picture, valid until the next call for that eye. Only the work that is new is done.

        Pass `wait=False` in an interactive view. The CPU sorter then draws with its last order, and
        the rasteriser is chosen by measurement.
        """
        request, side = self._request(collection, camera, settings), camera.side
        # A new order waits for the left eye, so that both show the same one.
        if (request, wait) != self._wanted or (self.outdated and not (side and 0 in self._shown)):
            self._forget()
            self._wanted = request, wait
        elif side in self._shown and self._shown[side] is limits:
            return self._pictures[side]

        device = self._renderer.device
        self._shown.pop(side, None)
        with device.lock:
            layout = (camera.size, request.settings.passes)
            if camera.partner is None:
                self._pictures.pop(1, None)
            if side not in self._pictures or self._pictures[side].layout != layout:
                self._pictures[side] = Picture(device, *layout)
            while side not in self._shown:
                try:
                    self._draw(request, self._pictures[side], limits, wait)
                    self._shown[side] = limits
                except ShaderError as error:
                    condemn(device, self.path, request.drawn_with, error)
                    self._forget()
        self.frames += 1
        return self._pictures[side]

    def request_sort(self) -> None:
        """Has the next draw start a CPU sort, or the first after the sort in flight."""
        self._late.is_requested = True
        self._invalidate()

    def sort(
        self, collection: Collection, camera: Camera, settings: Settings = DEFAULT_SETTINGS
    ) -> Sort:
        """Starts a CPU sort, for `apply`."""
        request, renderer = self._request(collection, camera, settings), self._renderer
        with renderer.device.lock:
            portable = renderer.path(replace(request.drawn_with, sorter="CPU")).portable
            scratch = renderer.scratch(self, request)
            return begin_sort(scratch, request, portable)[0]

    def apply(self, sort: Sort) -> bool:
        """Waits for the sort, and has draws that do not `wait` use its order and its collection.

        False, and nothing changes, if the view's order is from a sort that started later.
        """
        with self._renderer.device.lock:
            is_newer = self._late.apply(self._renderer.device, sort)
        if is_newer:
            self._forget()
            self._invalidate()
        return is_newer

    def visible_count(self) -> int:
        """How many splats the last picture drew, until the renderer's next. Waits for the GPU."""
        frame = self._renderer.frames.get(self)
        if frame is None:
            return 0
        with self._renderer.device.lock:
            if self.path.sorter == "GPU":
                return frame.order.read_length()
            return frame.projection.read_visible_count()

    def close(self) -> None:
        """Lets go of its pictures, its order and its collections, as dropping it does."""
        self._renderer.remove(self)
        self._forget()
        self._late, self._wanted, self._pictures, self.collection = LateOrder(), None, {}, None

    def _request(self, collection: Collection, camera: Camera, settings: Settings) -> Request:
        settings = replace(settings, **self.overrides) if self.overrides else settings
        return Request.of(self.collection or collection, camera, settings)

    def _forget(self) -> None:
        self._shown.clear()
        self._renderer.frames.pop(self, None)

    def _invalidate(self) -> None:
        if self.on_invalidate:
            self.on_invalidate()

    def _draw(self, request: Request, picture: Picture, limits: Limits | None, wait: bool) -> None:
        renderer, settings, count = self._renderer, request.drawn_with, request.collection.count
        kept = renderer.frames.get(self)
        frame = kept or self._prepare(request, wait)

        def run(rasterizer: str) -> None:
            frame.rasterize(rasterizer, request.camera, picture, limits)

        if not (wait or kept) and settings.rasterizer == "AUTO" and renderer.race.is_due(count):
            rival = renderer.rival(self.path)
            if renderer.notice is None and fault(renderer.device, rival, settings) is None:
                renderer.race.run(count, rival.rasterizer, run)
        run(self.path.rasterizer)

    def _prepare(self, request: Request, wait: bool) -> Frame:
        renderer, count = self._renderer, request.collection.count
        self.path = path = renderer.path(request.drawn_with, None if wait else count)
        scratch = renderer.scratch(self, request)
        if path.sorter == "CPU" and not wait:
            if not self._shown:  # or else the other eye shows the order that there is
                self._late.take_finished(renderer.device)
            frame = self._late.advance(
                scratch, request, path.portable, self.auto_sort, self.on_invalidate
            )
        else:
            self._late = LateOrder()  # a sort still in flight is stale: nothing will take it
            frame = exact_frame(scratch, request.collection, request.camera, request.settings, path)
        self.errors = list(frame.projection.errors)
        renderer.frames[self] = frame
        return frame

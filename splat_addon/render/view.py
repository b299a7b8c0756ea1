"""One viewport region or render camera: its picture, and its order under the CPU sorter."""

from typing import TYPE_CHECKING

from ..errors import ShaderError
from .camera import Camera
from .collection import Collection
from .frame import project_and_sort, rasterize
from .late_order import LateOrder, Request
from .order import Order
from .picture import Limits, Picture
from .projection import Projection
from .self_test import condemn, fault
from .settings import Path, Settings

if TYPE_CHECKING:
    from .renderer import Renderer

DEFAULT_SETTINGS = Settings()


class View:
    def __init__(self, renderer: "Renderer") -> None:
        self._renderer = renderer
        self._late = LateOrder()
        self._picture: Picture | None = None
        self._shown: tuple[Request, Settings, Limits | None, bool] | None = None
        self._last: tuple[Projection, Order] | None = None
        self.path = Path("GPU", "TILES")
        """What drew the last picture."""
        self.frames = 0
        """How many pictures it has really drawn."""

    @property
    def sorting(self) -> bool:
        """A CPU sort is running."""
        return self._late.sorting

    @property
    def outdated(self) -> bool:
        """A CPU sort has finished: draw again to show it."""
        return self._late.finished

    def draw(
        self,
        collection: Collection,
        camera: Camera,
        settings: Settings = DEFAULT_SETTINGS,
        limits: Limits | None = None,
        wait: bool = True,
    ) -> Picture:
        """The picture, valid until the next call. If nothing has changed, no work is done.

        Pass `wait=False` in an interactive view. The CPU sorter then draws with its last order, and
        the rasteriser is chosen by measurement.
        """
        request = Request(collection, collection.revision, camera, settings.key_bits)
        wanted = (request, settings, limits, wait)
        if self._picture and self._shown == wanted and not self.outdated:
            return self._picture

        device, self._shown = self._renderer.device, None
        with device.lock:
            layout = (camera.size, settings.passes)
            if self._picture is None or self._picture.layout != layout:
                self._picture = Picture(device, *layout)
            while self._shown is None:
                self.path = self._renderer.path(settings, None if wait else collection.count)
                try:
                    self._draw(self._picture, *wanted)
                    self._shown = wanted
                except ShaderError as error:
                    condemn(device, self.path, error)
        self.frames += 1
        return self._picture

    def visible_count(self) -> int:
        """How many splats the last picture drew, until the renderer's next. Waits for the GPU."""
        if self._last is None:
            return 0
        projection, order = self._last
        with self._renderer.device.lock:
            gpu_sorted = self.path.sorter == "GPU"
            return order.read_length() if gpu_sorted else projection.read_visible_count()

    def _draw(
        self,
        picture: Picture,
        request: Request,
        settings: Settings,
        limits: Limits | None,
        wait: bool,
    ) -> None:
        renderer, path, count = self._renderer, self.path, request.collection.count
        self._last = None
        scratch = renderer.scratch(self, count)
        if path.sorter == "CPU" and not wait:
            frame = self._late.advance(scratch, request, path.portable)
            current = self._late.is_for(request)
        else:
            self._late = LateOrder()  # a sort still in flight is stale: nothing will take it
            frame = project_and_sort(
                scratch, request.collection, request.camera, request.key_bits, path
            )
            current = True
        self._last = frame

        def run(rasterizer: str) -> None:
            rasterize(scratch, rasterizer, *frame, picture, limits, current)

        if not wait and settings.rasterizer == "AUTO" and renderer.race.is_due(count):
            rival = renderer.rival(path)
            if renderer.notice is None and fault(renderer.device, rival, settings) is None:
                renderer.race.run(count, rival.rasterizer, run)
        run(path.rasterizer)

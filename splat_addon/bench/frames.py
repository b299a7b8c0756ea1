"""Times whole frames and their passes, with no viewport round them."""

from collections.abc import Callable, Iterator
from functools import partial

from ..render import Camera, Collection, Picture, Renderer, Settings, View
from ..render.bins import fill_bins
from ..render.devices import Device
from ..render.frame import Frame, sort_now
from ..render.projection import project
from ..render.scratch import Scratch
from ..render.settings import Path
from .timing import Method


def time_frames(
    renderer: Renderer,
    collection: Collection,
    cameras: list[Camera],
    settings: Settings,
    method: Method,
) -> tuple[float, View]:
    """Milliseconds for a frame that is projected, sorted and drawn in full, and what drew it."""
    view = renderer.view()
    # Only under the CPU sorter would an interactive view reuse an earlier camera's work.
    wait = renderer.path(settings).sorter == "CPU"
    draw: Callable[[Camera], object] = partial(view.draw, collection, settings=settings, wait=wait)
    return method.milliseconds(draw, cameras, renderer.device.finish), view


def time_passes(
    device: Device,
    collection: Collection,
    cameras: list[Camera],
    settings: Settings,
    path: Path,
    method: Method,
) -> dict[str, float]:
    """Milliseconds that each pass adds to a frame that stops before it."""
    scratch = Scratch(device)
    picture = Picture(device, cameras[0].size, passes=False)

    def passes(camera: Camera) -> Iterator[str]:
        projection = project(scratch, collection, camera, settings, portable=path.portable)
        yield "project"
        order = sort_now(scratch, projection, settings.key_bits, path.sorter)
        yield "sort"
        frame = Frame(scratch, projection, order, in_depth_order=True)
        if path.rasterizer == "TILES":
            frame.bins = fill_bins(scratch, projection, order, camera.size)
            yield "bin"
        frame.rasterize(path.rasterizer, camera, picture)
        yield "draw"

    def stop_after(last: str, camera: Camera) -> bool:
        return last in passes(camera)  # `in` runs the generator no further than that

    times: dict[str, float] = {}
    for last in list(passes(cameras[0])):
        total = method.milliseconds(partial(stop_after, last), cameras, device.finish)
        times[last] = max(total - sum(times.values()), 0)
    return times

"""The passes of a frame, in order."""

from dataclasses import dataclass

from .bins import Bins, fill_bins
from .camera import Camera
from .collection import Collection
from .cpu_sort import start_sort, upload_order
from .gpu_sort import sort_on_gpu
from .order import Order
from .picture import Limits, Picture
from .projection import Projection, project
from .quads import draw_quads
from .scratch import Scratch
from .settings import Path, Settings
from .tiles import draw_tiles


@dataclass
class Frame:
    """Splats projected and in order. It can be rasterised for each eye and under any limits, until
    its scratch memory is used for another."""

    scratch: Scratch
    projection: Projection
    order: Order
    in_depth_order: bool
    """Whether every pixel meets the splats in the order of their depths there."""
    bins: Bins | None = None

    def rasterize(
        self, rasterizer: str, camera: Camera, picture: Picture, limits: Limits | None = None
    ) -> None:
        scratch, projection = self.scratch, self.projection
        if rasterizer == "QUADS":
            draw_quads(scratch, projection, self.order, picture, limits, camera)
            return
        self.bins = self.bins or fill_bins(scratch, projection, self.order, picture.size)
        draw_tiles(
            scratch, projection, self.bins, picture, limits, camera.side, self.in_depth_order
        )


def exact_frame(
    scratch: Scratch, collection: Collection, camera: Camera, settings: Settings, path: Path
) -> Frame:
    """With an order for exactly this camera. Under the CPU sorter, this waits for it."""
    projection = project(scratch, collection, camera, settings, portable=path.portable)
    order = sort_now(scratch, projection, settings.key_bits, path.sorter)
    return Frame(scratch, projection, order, is_by_pixel_depth(camera, settings))


def is_by_pixel_depth(camera: Camera, settings: Settings) -> bool:
    """Whether an exact order is also that of the depths that limits are compared with."""
    return (
        not settings.has_rays_for(camera)
        and settings.order_for(camera) != "DISTANCE"
        and all(eye.axes == camera.axes for eye in camera.eyes)
    )


def sort_now(scratch: Scratch, projection: Projection, key_bits: int, sorter: str) -> Order:
    if sorter == "GPU":
        return sort_on_gpu(scratch, projection.unsorted, key_bits)
    sort = start_sort(scratch.device, projection.unsorted, key_bits)
    return upload_order(scratch.device, sort.result())

"""The passes of a frame, in order."""

from .bins import fill_bins
from .camera import Camera
from .collection import Collection
from .cpu_sort import start_sort, upload_order
from .gpu_sort import sort_on_gpu
from .order import Order
from .picture import Limits, Picture
from .projection import Projection, project
from .quads import draw_quads
from .scratch import Scratch
from .settings import Path
from .tiles import draw_tiles


def project_and_sort(
    scratch: Scratch, collection: Collection, camera: Camera, key_bits: int, path: Path
) -> tuple[Projection, Order]:
    """An order for exactly this camera. With the CPU sorter, this waits for it."""
    projection = project(scratch, collection, camera, key_bits, portable=path.portable)
    return projection, sort_now(scratch, projection, key_bits, path.sorter)


def sort_now(scratch: Scratch, projection: Projection, key_bits: int, sorter: str) -> Order:
    if sorter == "GPU":
        return sort_on_gpu(scratch, projection.unsorted, key_bits)
    sort = start_sort(scratch.device, projection.unsorted, key_bits)
    return upload_order(scratch.device, sort.result())


def rasterize(
    scratch: Scratch,
    rasterizer: str,
    projection: Projection,
    order: Order,
    picture: Picture,
    limits: Limits | None = None,
    order_is_current: bool = True,
) -> None:
    if rasterizer == "QUADS":
        draw_quads(scratch, projection, order, picture, limits)
    else:
        bins = fill_bins(scratch, projection, order, picture.size)
        draw_tiles(scratch, projection, bins, picture, limits, order_is_current)

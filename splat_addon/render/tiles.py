"""The rasteriser that blends tiles in a compute shader."""

from dataclasses import dataclass

from .buckets import deal
from .devices import Buffer
from .order import Order
from .picture import Limits, Picture, limit_bindings
from .projection import TILE, Projection, tiles_per_cell
from .scratch import Scratch

# Room for the bins' lists, beside the list of all splats. Real scans need about 1.2 entries for
# each visible splat; a bin that finds no room is slower, never wrong.
ENTRIES_PER_SPLAT = 1.5
SPARE_ENTRIES = 1 << 22

TILES_PER_DISPATCH = 1 << 14
"""Keeps a dispatch short in large pictures, as drivers reset a GPU that seems to hang."""


@dataclass(frozen=True)
class Bins:
    """See shaders/bins.lib.glsl."""

    lists: Buffer
    entries: Buffer
    per_cell: tuple[int, ...]


def fill_bins(
    scratch: Scratch, projection: Projection, order: Order, size: tuple[int, int]
) -> Bins:
    wanted = int((1 + ENTRIES_PER_SPLAT) * order.most) + min(SPARE_ENTRIES, 256 * order.most)
    capacity = min(wanted, scratch.device.longest_buffer("uvec2"))
    cell = TILE * tiles_per_cell(size)
    bins = Bins(
        lists=scratch.buffer("lists", "uvec2", 256),
        entries=scratch.buffer("entries", "uvec2", capacity),
        per_cell=tuple((16 << 16) // max(-(-pixels // cell), 16) for pixels in size),
    )
    deal(
        scratch,
        "bin",
        order,
        boxes=projection.boxes,
        entries=bins.entries,
        lists=bins.lists,
        u_capacity=capacity,
        u_bins_per_cell=bins.per_cell,
    )
    return bins


def draw_tiles(
    scratch: Scratch,
    projection: Projection,
    bins: Bins,
    picture: Picture,
    limits: Limits | None,
    order_is_current: bool = True,
) -> None:
    columns, rows = (-(-pixels // TILE) for pixels in picture.size)
    step = TILES_PER_DISPATCH // columns
    for first_row in range(0, rows, step):
        scratch.device.dispatch(
            picture.stage("tiles.comp.glsl"),
            (columns, min(step, rows - first_row)),
            lists=bins.lists,
            entries=bins.entries,
            shapes=projection.shapes,
            tints=projection.tints,
            u_size=picture.size,
            u_first_row=first_row,
            u_tiles_per_cell=tiles_per_cell(picture.size),
            u_bins_per_cell=bins.per_cell,
            u_order_is_current=int(order_is_current),
            **limit_bindings(scratch, limits),
            **picture.images,
        )

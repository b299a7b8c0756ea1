"""The rasteriser that blends tiles in a compute shader."""

from dataclasses import dataclass

from .buckets import deal
from .devices import Buffer
from .order import Order
from .picture import Limits, Picture, limit_bindings
from .projection import TILE, Projection, cell_size
from .scratch import Scratch
from .source import stage

# Room for the bins' lists, beside the list of all splats. Real scans need about 1.2 entries for
# each visible splat; a bin that finds no room is slower, never wrong.
ENTRIES_PER_SPLAT = 1.5
SPARE_ENTRIES = 1 << 22

MARKING_GROUPS = 4096
"""Enough to fill any GPU. They share out however many pages of entries there turn out to be."""
TILES_PER_DISPATCH = 1 << 13
"""Keeps a dispatch short in large pictures, as drivers reset a GPU that seems to hang."""


@dataclass(frozen=True)
class Bins:
    """See shaders/bins.lib.glsl."""

    lists: Buffer
    entries: Buffer
    marks: Buffer
    per_cell: tuple[int, ...]


def fill_bins(
    scratch: Scratch, projection: Projection, order: Order, size: tuple[int, int]
) -> Bins:
    wanted = int((1 + ENTRIES_PER_SPLAT) * order.most) + min(SPARE_ENTRIES, 256 * order.most)
    pages = min(wanted, scratch.device.longest_buffer("uvec2")) // 256
    capacity = 256 * pages
    cells = _count_steps(size, cell_size(size))
    bins = Bins(
        lists=scratch.buffer("lists", "uvec2", 257),
        entries=scratch.buffer("entries", "uvec2", capacity),
        marks=scratch.buffer("marks", "uint", capacity),
        per_cell=tuple((16 << 16) // max(count, 16) for count in cells),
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
    scratch.device.dispatch(
        stage("marks.comp.glsl"),
        (max(min(pages, MARKING_GROUPS), 1), 1),
        lists=bins.lists,
        entries=bins.entries,
        marks=bins.marks,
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
    columns, rows = _count_steps(picture.size, TILE)
    step = TILES_PER_DISPATCH // columns
    for first_row in range(0, rows, step):
        scratch.device.dispatch(
            stage("tiles.comp.glsl", defines=picture.defines),
            (columns, min(step, rows - first_row)),
            lists=bins.lists,
            entries=bins.entries,
            marks=bins.marks,
            shapes=projection.shapes,
            tints=projection.tints,
            u_size=picture.size,
            u_first_row=first_row,
            u_tiles_per_cell=_count_steps(cell_size(picture.size), TILE),
            u_bins_per_cell=bins.per_cell,
            u_order_is_current=int(order_is_current),
            **limit_bindings(scratch, limits),
            **picture.images,
        )


def _count_steps(size: tuple[int, ...], step: tuple[int, ...]) -> tuple[int, int]:
    return -(-size[0] // step[0]), -(-size[1] // step[1])

"""Lists the sorted splats by the part of the screen that they touch, for the tile rasteriser."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, prod

from .buckets import deal
from .constants import TILE, cell_size
from .devices import Binding, Buffer, Device
from .order import Order
from .projection import Projection
from .scratch import Scratch
from .source import stage

# Room for the bins' lists, beside the list of all splats. Real scans need about 1.2 to 1.5 entries
# for each visible splat; a bin that finds no room is slower, never wrong.
ENTRIES_PER_SPLAT = 1.5
SPARE_ENTRIES = 1 << 22
"""For large splats. A small scene gets fewer: walking all of it costs little."""

MARKING_GROUPS = 2048
"""Enough to fill any GPU. They share out however many pages of entries there turn out to be."""

# See shaders/segments.lib.glsl.
PARTIAL_TILES = 8192
FEWEST_SEGMENTS = 64
SHORTEST_SEGMENT = 2048
LONGEST_WHOLE_LIST = 16384

type Pair = tuple[int, int]


@dataclass(frozen=True)
class Grid:
    """How a picture is cut into tiles, the tiles into at most 256 × 256 cells, and 16 × 16 bins."""

    tiles: Pair
    tiles_per_cell: Pair
    bins_per_cell: Pair
    """With 16 bits of fraction."""
    tiles_per_bin: Pair
    """At most."""


@lru_cache
def grid_for(size: Pair) -> Grid:
    axes = []
    for pixels, tile, cell in zip(size, TILE, cell_size(size), strict=True):
        bins_per_cell = (16 << 16) // max(ceil(pixels / cell), 16)
        tiles_per_bin = ceil((1 << 16) / bins_per_cell) * cell // tile
        axes.append((ceil(pixels / tile), cell // tile, bins_per_cell, tiles_per_bin))
    return Grid(*zip(axes[0], axes[1], strict=True))


@dataclass(frozen=True)
class Bins:
    """See shaders/bins.lib.glsl and marks.comp.glsl."""

    grid: Grid
    lists: Buffer
    entries: Buffer
    marks: Buffer
    segments: int
    """There are no more than this."""


def fill_bins(scratch: Scratch, projection: Projection, order: Order, size: Pair) -> Bins:
    room = scratch.room_for(order.most)
    wanted = int((1 + ENTRIES_PER_SPLAT) * room) + min(SPARE_ENTRIES, 16 * (room + 4096))
    pages = min(wanted, scratch.device.longest_buffer("uvec2")) // 256
    grid = grid_for(size)
    bins = Bins(
        grid,
        lists=scratch.buffer("lists", "uvec4", 257),
        entries=scratch.buffer("entries", "uvec2", 256 * pages),
        marks=scratch.buffer("marks", "uint", 256 * pages),
        segments=_most_segments(scratch.device, grid, order.most),
    )
    shared: dict[str, Binding] = {
        "lists": bins.lists,
        "entries": bins.entries,
        "u_bins_per_cell": grid.bins_per_cell,
    }
    deal(
        scratch,
        "bin",
        order,
        boxes=projection.boxes,
        u_capacity=256 * pages,
        u_segments=bins.segments,
        **shared,
    )
    groups = max(min(pages, MARKING_GROUPS), 1), 1
    scratch.device.dispatch(stage("marks.comp.glsl"), groups, marks=bins.marks, **shared)
    return bins


def _most_segments(device: Device, grid: Grid, splats: int) -> int:
    """0 leaves every bin whole, which is slower at worst."""
    tiles = prod(grid.tiles_per_bin)
    segments = max(min(PARTIAL_TILES // tiles, splats // SHORTEST_SEGMENT), FEWEST_SEGMENTS)
    fits = segments * tiles * prod(TILE) <= device.longest_buffer("uvec4")
    return segments if splats > LONGEST_WHOLE_LIST and fits else 0

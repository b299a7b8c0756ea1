"""The rasteriser that blends tiles in a compute shader."""

from math import prod

from .bins import Bins
from .constants import TILE
from .picture import Limits, Picture, limit_bindings
from .projection import Projection
from .scratch import Scratch
from .source import stage

TILES_PER_DISPATCH = 1 << 13
"""Keeps a dispatch short in large pictures, as drivers reset a GPU that seems to hang."""


def draw_tiles(
    scratch: Scratch,
    projection: Projection,
    bins: Bins,
    picture: Picture,
    limits: Limits | None,
    eye: int = 0,
    in_depth_order: bool = True,
) -> None:
    grid = bins.grid
    tiles_per_bin = prod(grid.tiles_per_bin)
    partials = scratch.buffer("partials", "uvec4", bins.segments * tiles_per_bin * prod(TILE))

    def blend(groups: tuple[int, int], first_row: int) -> None:
        scratch.device.dispatch(
            stage("tiles.comp.glsl", defines=picture.defines + projection.variant.defines),
            groups,
            lists=bins.lists,
            entries=bins.entries,
            marks=bins.marks,
            partials=partials,
            u_size=picture.size,
            u_first_row=first_row,
            u_tiles_per_cell=grid.tiles_per_cell,
            u_tiles_per_bin=grid.tiles_per_bin,
            u_bins_per_cell=grid.bins_per_cell,
            u_in_depth_order=int(in_depth_order),
            **projection.bindings(eye),
            **limit_bindings(scratch, limits),
            **picture.images,
        )

    if bins.segments:
        blend((tiles_per_bin, bins.segments), first_row=-1)
    columns, rows = grid.tiles
    step = TILES_PER_DISPATCH // columns
    for first_row in range(0, rows, step):
        blend((columns, min(step, rows - first_row)), first_row)

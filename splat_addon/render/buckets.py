"""Deals a list into 256 buckets, in order. The radix sort and the tiles' bins are both this."""

from .devices import Binding
from .devices.base import BLOCK
from .order import Order
from .scratch import Scratch
from .source import stage

BLOCK_DEFINES = (f"BLOCK {BLOCK}u",)


def deal(scratch: Scratch, shaders: str, order: Order, **bindings: Binding) -> None:
    """Runs the pair of shaders whose names begin with `shaders`, and the sums between them."""
    blocks = max(-(-order.most // BLOCK), 1)
    table = 256 * max(-(-scratch.room_for(order.most) // BLOCK), 1)
    bindings.update(
        pairs=order.pairs,
        list_length=order.length,
        counts=scratch.buffer("counts", "uint", table),
        offsets=scratch.buffer("offsets", "uint", table),
        totals=scratch.buffer("totals", "uint", 256),
    )
    for name, groups in (
        (f"{shaders}_count", blocks),
        ("offsets", 256),
        (f"{shaders}_scatter", blocks),
    ):
        shader = stage(f"{name}.comp.glsl", defines=BLOCK_DEFINES)
        scratch.device.dispatch(shader, (groups, 1), **bindings)

"""A stable LSD radix sort in compute shaders, eight bits a pass, with nothing read back."""

from .buckets import deal
from .order import Order
from .scratch import Scratch


def sort_on_gpu(scratch: Scratch, unsorted: Order, key_bits: int) -> Order:
    """Drops the invalid keys and sorts the rest. It overwrites the pairs that it is given."""
    order, spare = unsorted, scratch.buffer("spare pairs", "uvec2", scratch.room_for(unsorted.most))
    for shift in range(0, key_bits, 8):
        length = scratch.buffer(f"length {shift}", "uint", 1)
        deal(
            scratch,
            "radix",
            order,
            sorted=spare,
            sorted_length=length,
            u_shift=shift,
            u_key_bits=key_bits,
        )
        order, spare = Order(spare, length, order.most), order.pairs
    return order

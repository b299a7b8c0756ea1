"""The rasteriser that draws instanced quads. It needs no compute shader."""

from .order import Order
from .picture import Limits, Picture, limit_bindings
from .projection import Projection
from .scratch import Scratch
from .source import stage


def draw_quads(
    scratch: Scratch, projection: Projection, order: Order, picture: Picture, limits: Limits | None
) -> None:
    scratch.device.draw_quads(
        stage("quads.vert.glsl"),
        stage("quads.frag.glsl", defines=picture.defines),
        order.most,
        pairs=order.pairs,
        list_length=order.length,
        boxes=projection.boxes,
        shapes=projection.shapes,
        tints=projection.tints,
        u_size=picture.size,
        **limit_bindings(scratch, limits),
        **picture.images,
    )

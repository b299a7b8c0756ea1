"""The rasteriser that draws instanced quads. It needs no compute shader."""

from .camera import Camera
from .order import Order
from .picture import Limits, Picture, limit_bindings
from .projection import Projection
from .scratch import Scratch
from .source import stage


def draw_quads(
    scratch: Scratch,
    projection: Projection,
    order: Order,
    picture: Picture,
    limits: Limits | None,
    camera: Camera,
) -> None:
    defines = projection.variant.defines
    scratch.device.draw_quads(
        stage("quads.vert.glsl", defines=defines),
        stage("quads.frag.glsl", defines=picture.defines + defines),
        order.most * (2 if camera.period else 1),
        pairs=order.pairs,
        list_length=order.length,
        boxes=projection.boxes,
        **projection.bindings(camera.side),
        **limit_bindings(scratch, limits),
        **picture.images,
    )

"""Lays the splats' picture over what Blender has drawn."""

from dataclasses import dataclass
from typing import Any

import gpu

from ...render import Camera, Limits, Picture, Rectangle
from ...render.devices.blender_state import drawing
from ..cameras import project
from .display import Display, Point
from .programs import ScreenPass
from .readback import Row

NOWHERE = Rectangle(0, 0, 0, 0)
OFF_SCREEN = (-1e4, -1e4)


@dataclass(frozen=True)
class Underlay:
    """What has been read back of Blender's own drawing, and from where."""

    limits: Limits | None = None
    limits_area: Rectangle | None = None
    overlays: gpu.types.GPUTexture | None = None
    overlays_area: Rectangle | None = None


class Show:
    def __init__(self) -> None:
        constants = {
            "depth_terms": "VEC4",
            "limits_area": "IVEC4",
            "overlays_area": "IVEC4",
            "backdrop": "VEC4",
            "markers": "VEC4",
            "active_color": "VEC4",
            "selected_color": "VEC4",
            "options": "VEC4",
        }
        images = ("colors", "passes", "limits", "overlays")
        self._pass = ScreenPass("show", images, constants, depth=True)

    def draw(
        self,
        picture: Picture,
        camera: Camera,
        terms: Row,
        display: Display,
        underlay: Underlay,
        outlines: bool,
    ) -> None:
        images: dict[str, Any] = {
            **picture.images,
            "limits": underlay.limits and underlay.limits.image,
        }
        colors = images["color"].texture
        # Every sampler needs a texture, also one that goes unread.
        textures = {
            name: images[name].texture if images.get(name) else colors
            for name in ("passes", "limits")
        }
        with drawing("ALPHA_PREMULT", "LESS_EQUAL" if display.has_wires else "NONE"):
            self._pass.draw(
                {"colors": colors, "overlays": underlay.overlays or colors, **textures},
                depth_terms=terms,
                limits_area=underlay.limits_area or NOWHERE,
                overlays_area=underlay.overlays_area or NOWHERE,
                backdrop=(*display.backdrop, display.xray or 1),
                markers=(*_pixel(camera, display.cursor), *_pixel(camera, display.origin)),
                active_color=(*display.active_color, 1),
                selected_color=(*display.selected_color, 1),
                options=(display.pixel_size, "passes" in images, outlines, 0),
            )


def _pixel(camera: Camera, point: Point | None) -> tuple[float, float]:
    if point is None:
        return OFF_SCREEN
    x, y, depth = project(camera, point).tolist()
    return (x, y) if camera.orthographic or depth >= camera.near else OFF_SCREEN

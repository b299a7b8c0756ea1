"""One redraw of one region: the splats, hidden by what Blender drew, and shown over it."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import bpy
import gpu

from ...render import Camera, Limits, Renderer
from ..gather import render_settings
from .boxes import Rectangle
from .display import Display
from .mesh_depth import MeshDepth
from .programs import ScreenPass, drawing
from .readback import DepthReader, depth_terms, read_overlays
from .survey import Survey

NOWHERE = Rectangle(0, 0, 0, 0)
SHOW_CONSTANTS = {
    "depth_terms": "VEC4",
    "limits_area": "IVEC4",
    "overlays_area": "IVEC4",
    "backdrop": "VEC4",
    "active_color": "VEC4",
    "selected_color": "VEC4",
    "has_passes": "INT",
    "outline_width": "INT",
}


class Tools:
    """What all regions share. Each part is compiled when it is first needed."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.last_view: int | None = None
        """The id of the view that drew last: the renderer can count only its visible splats."""
        self.renderer = Renderer(device)

    @cached_property
    def depth_reader(self) -> DepthReader:
        return DepthReader(self.device)

    @cached_property
    def show(self) -> ScreenPass:
        images = ("colors", "passes", "limits", "overlays")
        return ScreenPass("show", images, SHOW_CONSTANTS, depth=True)


class Painter:
    def __init__(self, tools: Tools, survey: Survey) -> None:
        self.survey = survey
        self.view = tools.renderer.view()
        self._tools = tools
        self._state: Hashable = None
        self._mesh_depth: MeshDepth | None = None
        self._limits: Limits | None = None
        self._overlays: gpu.types.GPUTexture | None = None
        self._limits_area = self._overlays_area = NOWHERE

    def paint(
        self,
        depsgraph: bpy.types.Depsgraph,
        view: Any,
        projection: Any,
        display: Display,
        space: bpy.types.SpaceView3D | None = None,
    ) -> None:
        """Draws over the bound framebuffer, which holds linear light and the scene's depth."""
        self.survey.refresh(depsgraph, space)
        if not self.survey.collection.count:
            self.view = self._tools.renderer.view()
            return
        target = gpu.state.active_framebuffer_get()
        *_, width, height = gpu.state.viewport_get()
        camera = Camera.from_gl(view, projection, (width, height))
        terms = depth_terms(projection)
        tests_depth = display.overlays and display.xray is None
        outlines = bool(display.outline) and self.survey.has_selected_scan
        settings = render_settings(depsgraph.scene, passes=tests_depth or outlines)
        state = self.survey.state, camera, display, settings
        if state != self._state:
            hiding, outlined = self.survey.boxes.overlaps(camera)
            hiding = hiding if display.xray is None else None
            outlined = outlined if display.outline else None
            if display.has_depth:
                self._mesh_depth = None
            elif hiding:
                self._mesh_depth = self._mesh_depth or MeshDepth()
                self._mesh_depth.refresh(self.survey.state, depsgraph, space)
                self._mesh_depth.draw(target, view, projection)
            self._limits = hiding and self._tools.depth_reader.limits(target, hiding, height, terms)
            self._overlays = outlined and read_overlays(target, outlined, height)
            self._limits_area, self._overlays_area = hiding or NOWHERE, outlined or NOWHERE
            self._state = state
        frames = self.view.frames
        picture = self.view.draw(self.survey.collection, camera, settings, self._limits, wait=False)
        if self.view.frames != frames:
            self._tools.last_view = id(self.view)
        with drawing("ALPHA_PREMULT", "LESS_EQUAL" if tests_depth else "NONE"):
            self._show(picture, display, terms, outlines)

    def visible_count(self) -> int | None:
        """Waits for the GPU. None if another region has drawn since this one."""
        if not self.view.frames:
            return 0
        return self.view.visible_count() if self._tools.last_view == id(self.view) else None

    def _show(self, picture: Any, display: Display, terms: Any, outlines: bool) -> None:
        # Every sampler needs a texture, also one that goes unread.
        colors = picture.color.texture
        passes = picture.images.get("passes")
        active, selected = display.outline or ((0, 0, 0),) * 2
        self._tools.show.draw(
            {
                "colors": colors,
                "passes": passes.texture if passes else colors,
                "limits": self._limits.image.texture if self._limits else colors,
                "overlays": self._overlays or colors,
            },
            depth_terms=terms,
            limits_area=self._limits_area,
            overlays_area=self._overlays_area,
            backdrop=(*display.backdrop, display.xray or 1),
            active_color=(*active, 1),
            selected_color=(*selected, 1),
            has_passes=passes is not None,
            outline_width=round(display.pixel_size) if outlines else 0,
        )

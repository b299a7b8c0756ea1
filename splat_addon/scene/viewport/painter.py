"""One redraw of one region: the splats, hidden by what Blender drew, and shown over it."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import bpy
import gpu

from ...render import Camera, Renderer
from ..gather import render_settings
from .display import Display
from .mesh_depth import MeshDepth
from .readback import DepthReader, Row, depth_terms, read_overlays
from .show import Show, Underlay
from .survey import Survey


class Tools:
    """What all regions share. Each part is compiled when it is first needed."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.renderer = Renderer(device)
        self.last_view: int | None = None
        """The id of the view that drew last: the renderer can count only its visible splats."""

    @cached_property
    def depth_reader(self) -> DepthReader:
        return DepthReader(self.device)

    @cached_property
    def show(self) -> Show:
        return Show()


class Painter:
    def __init__(self, tools: Tools, survey: Survey) -> None:
        self.survey = survey
        self.view = tools.renderer.view()
        self.is_unsure = False
        """Whether the last redraw went by a depth that Blender may have changed since."""
        self.tools = tools
        self._state: Hashable = None
        self._mesh_depth: MeshDepth | None = None
        self._underlay = Underlay()

    def paint(
        self,
        depsgraph: bpy.types.Depsgraph,
        view: Any,
        projection: Any,
        display: Display,
        space: bpy.types.SpaceView3D | None = None,
    ) -> None:
        """Draws over the bound framebuffer, which holds linear light and the scene's depth."""
        survey = self.survey
        survey.refresh(depsgraph, space)
        self.is_unsure = False
        if not survey.collection.count:
            self.view = self.tools.renderer.view()
            return
        *_, width, height = gpu.state.viewport_get()
        camera = Camera.from_gl(view, projection, (width, height))
        terms = depth_terms(projection)
        if (state := (survey.state, camera, display)) != self._state:
            if display.has_depth:
                self._mesh_depth = None
            else:
                self._mesh_depth = self._mesh_depth or MeshDepth()
                self._mesh_depth.refresh(survey.state, depsgraph, space)
                self._mesh_depth.draw(gpu.state.active_framebuffer_get(), view, projection)
            self._underlay, self._state = self._read(camera, terms, display), state
        else:
            self.is_unsure = display.settles and self._underlay.limits is not None

        outlines = display.outlines and survey.has_selected_scan
        settings = render_settings(depsgraph.scene, passes=display.has_wires or outlines)
        frames, limits = self.view.frames, self._underlay.limits
        picture = self.view.draw(survey.collection, camera, settings, limits, wait=False)
        if self.view.frames != frames:
            self.tools.last_view = id(self.view)
        self.tools.show.draw(picture, camera, terms, display, self._underlay, outlines)

    def forget_depth(self) -> None:
        self._state = None

    def visible_count(self) -> int | None:
        """Waits for the GPU. None if another region has drawn since this one."""
        if not self.view.frames:
            return 0
        return self.view.visible_count() if self.tools.last_view == id(self.view) else None

    def _read(self, camera: Camera, terms: Row, display: Display) -> Underlay:
        hiding, outlined = self.survey.boxes.overlaps(camera)
        hiding = hiding if display.xray is None else None
        outlined = outlined if display.outlines else None
        source, height = gpu.state.active_framebuffer_get(), camera.size[1]
        trim = not display.editing
        limits = hiding and self.tools.depth_reader.limits(source, hiding, height, terms, trim)
        overlays = outlined and read_overlays(source, outlined, height)
        return Underlay(limits, hiding, overlays, outlined)

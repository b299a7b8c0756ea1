"""One redraw of one region: the splats, hidden by what Blender drew, and shown over it."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import bpy
import gpu

from ...render import Camera, Rectangle, Renderer
from ..detail.navigator import Navigator, Scene
from ..detail.pace import Pace
from ..settings import scene_settings
from .display import Display
from .mesh_depth import MeshDepth
from .readback import DepthReader, Row, depth_terms, read_overlays
from .show import Show, Underlay
from .sight import Sight
from .survey import Survey


class Tools:
    """What all regions share. Each part is compiled when it is first needed."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.renderer = Renderer(device)
        self.pace = Pace(device)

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
        self.navigator = Navigator(tools.renderer, tools.pace)
        self.is_unsure = False
        """Whether the last redraw went by a depth that Blender may have changed since."""
        self.tools = tools
        self._mesh_depth: MeshDepth | None = None
        self._underlays: dict[int, tuple[Hashable, Underlay]] = {}
        """For each eye, with all that it depends on."""

    def paint(
        self,
        depsgraph: bpy.types.Depsgraph,
        view: Any,
        projection: Any,
        display: Display,
        space: bpy.types.SpaceView3D | None = None,
        sight: Sight | None = None,
    ) -> None:
        """Draws over the bound framebuffer, which holds linear light and the scene's depth."""
        survey = self.survey
        survey.refresh(depsgraph, space)
        self.is_unsure = False
        if not survey.collection.count:
            self.view = self.tools.renderer.view()
            self.navigator.reset()
            return
        *_, width, height = gpu.state.viewport_get()
        flat = Camera.from_gl(view, projection, (width, height))
        sight = sight or Sight(flat)
        camera, terms = sight.camera, depth_terms(projection)
        state = survey.state, camera, display
        known, underlay = self._underlays.get(camera.side, (None, Underlay()))
        if state == known:
            self.is_unsure = display.settles and underlay.limits is not None and not camera.panorama
        elif camera.panorama:  # the depth buffer has the overlays' depth, which is in perspective
            limits = self._meshes(depsgraph, space).limits(camera)
            underlay = Underlay(limits, Rectangle(0, 0, width, height))
        else:
            if display.has_depth:
                self._mesh_depth = None
            else:
                target = gpu.state.active_framebuffer_get()
                self._meshes(depsgraph, space).draw(target, view, projection)
            underlay = self._read(camera, terms, display)
        self._underlays[camera.side] = state, underlay

        outlines = display.outlines and survey.has_selected_scan
        settings = sight.settings(depsgraph.scene, display.has_wires or outlines, space)
        self.tools.renderer.reserve(scene_settings(depsgraph.scene).reserve)
        picture = self.navigator.draw(
            Scene(survey.collection, survey.state, depsgraph, space),
            camera,
            lambda shown: self.view.draw(shown, camera, settings, underlay.limits, wait=False),
        )
        self.tools.show.draw(picture, flat, terms, display, underlay, outlines)

    def forget_depth(self) -> None:
        self._underlays.clear()

    def visible_count(self) -> int | None:
        """Waits for the GPU. None if another region has drawn since this one."""
        if not self.view.frames:
            return 0
        return self.view.visible_count() if self.view in self.tools.renderer.frames else None

    def _meshes(
        self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None
    ) -> MeshDepth:
        self._mesh_depth = self._mesh_depth or MeshDepth()
        self._mesh_depth.refresh(self.survey.state, depsgraph, space)
        return self._mesh_depth

    def _read(self, camera: Camera, terms: Row, display: Display) -> Underlay:
        hiding, outlined = self.survey.boxes.overlaps(camera)
        hiding = hiding if display.xray is None else None
        outlined = outlined if display.outlines else None
        source, height = gpu.state.active_framebuffer_get(), camera.size[1]
        trim = not display.editing
        limits = hiding and self.tools.depth_reader.limits(source, hiding, height, terms, trim)
        overlays = outlined and read_overlays(source, outlined, height)
        return Underlay(limits, hiding, overlays, outlined)

"""Decides, before a render, how little work will do for one view layer."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import gpu

from ..cameras import camera_for_view, is_panoramic
from ..editing import animated_paths
from ..settings import scene_settings
from ..tools.proxies import catchers
from . import survey
from .darkroom import NEUTRAL, can_develop
from .materials import Color, flat_color, has_fog
from .plain import are_plain


class Backdrop(Enum):
    CLEAR = auto()
    """The film is transparent."""
    PICTURE = auto()
    """The engine's picture shows nothing but the world."""
    RENDERED = auto()
    """A helper scene renders the world alone."""


@dataclass(frozen=True)
class Display:
    """The colour management under which scans keep their captured colours."""

    transform: str = NEUTRAL
    look: str = "None"
    exposure: float | None = 0.0
    """None where it is animated."""
    gamma: float | None = 1.0


@dataclass(frozen=True)
class Plan:
    meshes: bool
    """Something may hide splats, so they are cut, and the engine's film is transparent."""
    backdrop: Backdrop | Color
    display: Display
    blurred: bool
    """The edges of meshes may be wide, from depth of field or motion blur."""
    passes: frozenset[str]
    """The node's outputs that are in use."""
    holdouts: bool
    """Some scan may be a holdout."""
    padded: bool
    """Only a border is rendered, and the rest of the frame is empty."""
    fog: bool
    """The world has a volume, which covers pixels that no mesh does."""
    spotty: bool
    """The depth pass may have gaps, where the one ray that made it was scattered by a volume."""
    engine_depth: bool
    """The engine's depth pass is used. Else our own rough one must do."""
    exact: bool
    """The meshes are `plain` and sharp, so our engine cuts the splats at them by itself."""
    shadows: bool
    """A helper scene renders the shadows that meshes cast on the scans' proxies."""

    @property
    def needs_engine(self) -> bool:
        return self.meshes or self.backdrop in (Backdrop.PICTURE, Backdrop.RENDERED)

    @property
    def in_layers(self) -> bool:
        return self.meshes and not self.exact

    @property
    def needs_sums(self) -> bool:
        return self.holdouts or bool(self.passes & {"Splat Depth", "Splat Mask"})

    @property
    def is_direct(self) -> bool:
        """Whether our engine can make the finished picture, and spare the compositor all work."""
        return (
            not (self.needs_engine or self.passes or self.holdouts)
            and self.display == Display(self.display.transform)
            and can_develop(self.display.transform)
        )


def make_plan(
    output: Any, viewer: Any, scene: Any, view_layer: Any, passes: frozenset[str]
) -> Plan:
    """For a view layer of `scene`, in the picture of the scene `output`, as `viewer` shows it."""
    objects = list(survey.rendered_objects(scene, view_layer))
    hiding = list(filter(survey.may_hide_splats, objects))
    meshes = bool(hiding)
    panoramas = [x for x in cameras(scene) if is_panoramic(x, scene.render.engine)]
    backdrop: Backdrop | Color = Backdrop.CLEAR
    if not scene.render.film_transparent:
        # The film is the scene's: meshes in any view layer make it transparent for all.
        others = (x for layer in scene.view_layers for x in survey.rendered_objects(scene, layer))
        textured = (
            Backdrop.RENDERED if any(map(survey.may_hide_splats, others)) else Backdrop.PICTURE
        )
        # Round a fisheye's circle there is no world.
        flat = not any(map(_is_fisheye, panoramas)) and flat_color(scene, view_layer)
        backdrop = flat or textured
    blurred = meshes and (
        has_motion_blur(scene, view_layer)
        or any(has_depth_of_field(scene, camera) for camera in cameras(scene))
    )
    holdouts = any(
        obj.is_holdout
        or obj.holdout_get(view_layer=view_layer)
        or "is_holdout" in animated_paths(obj)
        for obj in objects
        if obj.type != "MESH" or obj.modifiers
    )
    fog = meshes and has_fog(scene, view_layer)
    exact = meshes and not (blurred or fog or panoramas) and are_plain(hiding, scene, view_layer)
    return Plan(
        meshes,
        backdrop,
        _display(viewer, scene),
        blurred,
        passes,
        holdouts,
        padded=output.render.use_border and not output.render.use_crop_to_border,
        fog=fog,
        spotty=meshes and scene.render.engine == "CYCLES",
        engine_depth=meshes and not exact and _has_depth_pass(scene.render.engine),
        exact=exact,
        shadows=meshes and bool(catchers(scene, view_layer)),
    )


def cameras(scene: Any) -> list[Any]:
    found = [scene.camera, *(marker.camera for marker in scene.timeline_markers)]
    views = [view.name for view in scene.render.views]
    return list({camera_for_view(scene, x, view) for x in found if x for view in views})


def has_motion_blur(scene: Any, view_layer: Any) -> bool:
    render = scene.render
    return bool(
        render.use_motion_blur
        and view_layer.use_motion_blur
        and render.engine != "BLENDER_WORKBENCH"
    )


def has_depth_of_field(scene: Any, camera: Any) -> bool:
    allowed = scene.render.engine != "BLENDER_WORKBENCH" or scene.display.shading.use_dof
    allowed &= scene.render.engine == "CYCLES" or not is_panoramic(camera, scene.render.engine)
    return bool(allowed and camera.type == "CAMERA" and camera.data.dof.use_dof)


def _is_fisheye(camera: Any) -> bool:
    return bool(camera.data.panorama_type != "EQUIRECTANGULAR")


def _has_depth_pass(engine: str) -> bool:
    if engine != "BLENDER_EEVEE":
        return engine in ("CYCLES", "BLENDER_WORKBENCH")
    # EEVEE's crashes old versions of Mesa's software Vulkan, which inline a uniform wrongly.
    gpu.init()
    mesa = re.match(r"llvmpipe Mesa (\d+)", gpu.platform.version_get())
    return not (mesa and int(mesa[1]) < 24 and gpu.platform.backend_type_get() == "VULKAN")


def _display(viewer: Any, scene: Any) -> Display:
    settings = viewer.render.image_settings
    overridden = settings.color_management == "OVERRIDE" and not settings.has_linear_colorspace
    view = (settings if overridden else viewer).view_settings
    if scene_settings(scene).as_light or view.view_transform == "False Color":
        return Display()
    if viewer.animation_data is not None and not overridden:
        return Display(view.view_transform, view.look, None, None)
    return Display(view.view_transform, view.look, view.exposure, view.gamma)

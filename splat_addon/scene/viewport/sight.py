"""The camera of a viewport's region: a free view, or a camera's with its panorama or two eyes."""

from dataclasses import dataclass, replace
from functools import cache
from math import dist, sqrt
from typing import Any

import numpy as np

from ...render import Camera, Modifier, Settings, Use, stereo_pair
from ...render.source import glsl
from ..cameras import (
    LEFT,
    RIGHT,
    camera_for_view,
    camera_of,
    check_lens,
    frame_camera,
    is_panoramic,
)
from ..gather import render_settings

ROUNDING = 2.0**-20
"""A generous bound on the relative error of Blender's view matrix."""
WORKBENCH = "BLENDER_WORKBENCH"
SHADING_ENGINES = {"WIREFRAME": WORKBENCH, "SOLID": WORKBENCH, "MATERIAL": "BLENDER_EEVEE"}


@dataclass(frozen=True)
class Sight:
    """What Blender's two matrices do not tell of a region's view."""

    camera: Camera
    obj: Any = None
    """In camera view, the evaluated camera."""
    modifiers: tuple[Use, ...] = ()

    def settings(self, scene: Any, passes: bool, space: Any) -> Settings:
        settings = render_settings(scene, passes, self.obj, space)
        if self.modifiers:
            return replace(settings, modifiers=settings.modifiers + self.modifiers)
        return settings


def sight_of(context: Any, depsgraph: Any, size: tuple[int, int]) -> Sight:
    data, space, scene = context.region_data, context.space_data, context.scene
    camera = Camera.from_gl(data.view_matrix, data.window_matrix, size)
    engine, modifiers = _engine(space, scene), clipping(data, space, scene)
    obj = camera_of(space, scene)
    if data.view_perspective != "CAMERA" or obj is None or obj.type != "CAMERA":
        return Sight(_steadied(camera, _orbit_eye(data)), None, modifiers)

    evaluated = obj.evaluated_get(depsgraph)
    check_lens(evaluated, engine)
    is_turned = getattr(data, "view_camera_roll", 0) or getattr(data, "use_view_flip_x", False)
    if is_panoramic(evaluated, engine) or (scene.render.use_multiview and not is_turned):
        camera = _CameraView(context, depsgraph, obj, engine, camera).camera()
    else:
        camera = _steadied(camera, evaluated.matrix_world.translation)
    return Sight(camera, evaluated, modifiers)


@dataclass(frozen=True)
class _CameraView:
    context: Any
    depsgraph: Any
    obj: Any
    engine: str
    drawn: Camera
    """What Blender draws its overlays with: one eye, and never a panorama."""

    def camera(self) -> Camera:
        space = self.context.space_data
        view = RIGHT if space.stereo_3d_eye == "RIGHT_EYE" else LEFT
        eye, mono = self._whole(view), self._whole(None)
        # Blender keeps to one view if the window cannot show two.
        is_mono = dist(eye.eye, self.drawn.eye) > dist(mono.eye, self.drawn.eye)
        if is_mono or not self.context.scene.render.use_multiview:
            return self._placed(None, None)
        if space.stereo_3d_camera != "S3D":
            return self._placed(view, view)
        return stereo_pair(self._placed(LEFT, view), self._placed(RIGHT, view))[view == RIGHT]

    def _whole(self, view: str | None, engine: str = WORKBENCH) -> Camera:
        scene = self.context.scene
        obj = camera_for_view(scene, self.obj, view).evaluated_get(self.depsgraph)
        size = scene.render.resolution_x, scene.render.resolution_y
        panoramic = is_panoramic(obj, engine)
        return frame_camera(self.depsgraph, obj, scene.render, size, view, panoramic)

    def _placed(self, view: str | None, drawn_view: str | None) -> Camera:
        """The frame's camera, placed in the region as Blender places the frame."""
        data, size = self.context.region_data, self.drawn.size
        render, whole = self.context.scene.render, self._whole(view, self.engine)
        # Rounded, so that the draws of both eyes make the same pair.
        stretch = float(f"{self.drawn.focal[1] / self._whole(drawn_view).focal[1]:.5e}")
        scale = np.array([stretch * render.pixel_aspect_x / render.pixel_aspect_y, stretch])
        zoom = (sqrt(2) + data.view_camera_zoom / 50) ** 2 / 4
        middle = size * (0.5 - 2 * zoom * np.multiply(data.view_camera_offset, (1, -1)))
        center = middle + scale * (whole.center - np.array(whole.size) / 2)
        focal = scale * whole.focal
        return replace(whole, size=size, focal=tuple(focal.tolist()), center=tuple(center.tolist()))


def _engine(space: Any, scene: Any) -> str:
    return SHADING_ENGINES.get(space.shading.type) or str(scene.render.engine)


def clipping(data: Any, space: Any, scene: Any) -> tuple[Use, ...]:
    """For the clipping region of a region's `data`, which only Workbench follows."""
    if not data.use_clip_planes or _engine(space, scene) != WORKBENCH:
        return ()
    planes = zip(("first", "second", "third", "fourth"), data.clip_planes, strict=False)
    return (_clip_modifier()(**{name: tuple(plane) for name, plane in planes}),)


@cache
def _clip_modifier() -> Modifier:
    return Modifier(glsl("viewport/clip.modifier.glsl"), space="WORLD", name="clipping region")


def _orbit_eye(data: Any) -> Any:
    back = np.array(data.view_matrix[2][:3])
    return np.array(data.view_location) + back * data.view_distance


def _steadied(camera: Camera, eye: Any) -> Camera:
    """With this eye, if it is the same but for rounding.

    Far from the origin, the view matrix's single precision shakes the eye as the view turns.
    """
    exact = np.array(eye, float)
    if np.abs(exact - camera.eye).max() > ROUNDING * np.abs(exact).max():
        return camera
    return replace(camera, eye=tuple(exact.tolist()))

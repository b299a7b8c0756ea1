"""The camera of a viewport's region: a free view, or a camera's with its panorama or two eyes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import dist, sqrt
from typing import Any

import numpy as np

from ...render import Camera, Modifier, Use, stereo_pair
from ...render.source import glsl
from .. import cameras
from ..cameras import LEFT, RIGHT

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


def sight_of(context: Any, depsgraph: Any) -> Sight:
    data, space, scene = context.region_data, context.space_data, context.scene
    size = context.region.width, context.region.height
    camera = Camera.from_gl(data.view_matrix, data.window_matrix, size)
    engine = SHADING_ENGINES.get(space.shading.type, scene.render.engine)
    modifiers = _clipping(data) if engine == WORKBENCH else ()
    obj = space.camera if space.use_local_camera else scene.camera
    if data.view_perspective != "CAMERA" or obj is None or obj.type != "CAMERA":
        return Sight(_steadied(camera, _orbit_eye(data)), None, modifiers)
    evaluated = obj.evaluated_get(depsgraph)
    if engine == "CYCLES" or cameras.is_panoramic(evaluated, engine):
        cameras.check_lens(evaluated, engine)

    def through(view: str | None) -> Camera:
        own = cameras.camera_for_view(scene, obj, view).evaluated_get(depsgraph)
        render, panoramic = scene.render, cameras.is_panoramic(own, engine)
        frame = render.resolution_x, render.resolution_y
        whole = cameras.frame_camera(depsgraph, own, render, frame, view, panoramic)
        fitted = cameras.fitted_pixels(own.data, render, frame)
        return _in_region(whole, fitted, own.data, data, size)

    is_turned = getattr(data, "view_camera_roll", 0) or getattr(data, "use_view_flip_x", False)
    if cameras.is_panoramic(evaluated, engine) or (scene.render.use_multiview and not is_turned):
        camera = _eye_in_use(through, camera, space, scene.render)
    else:
        camera = _steadied(camera, evaluated.matrix_world.translation)
    return Sight(camera, evaluated, modifiers)


def _eye_in_use(
    through: Callable[[str | None], Camera], drawn: Camera, space: Any, render: Any
) -> Camera:
    """`drawn` is what Blender draws with. It keeps to one view if the window has no stereo."""
    mono = through(None)
    if not render.use_multiview:
        return mono
    eyes, side = (through(LEFT), through(RIGHT)), space.stereo_3d_eye == "RIGHT_EYE"
    if dist(eyes[side].eye, drawn.eye) > dist(mono.eye, drawn.eye):
        return mono
    return (stereo_pair(*eyes) if space.stereo_3d_camera == "S3D" else eyes)[side]


def _clipping(data: Any) -> tuple[Use, ...]:
    if not data.use_clip_planes:
        return ()
    planes = zip(("first", "second", "third", "fourth"), data.clip_planes, strict=False)
    return (_clip_modifier()(**{name: tuple(plane) for name, plane in planes}),)


@cache
def _clip_modifier() -> Modifier:
    return Modifier(glsl("viewport/clip.modifier.glsl"), space="WORLD", name="clipping region")


def _in_region(
    whole: Camera, fitted: tuple[float, float], lens: Any, data: Any, size: tuple[int, int]
) -> Camera:
    """A frame's camera, placed in the region as Blender places the frame."""
    zoom = (sqrt(2) + data.view_camera_zoom / 50) ** 2 / 4
    side = {"AUTO": max(size), "HORIZONTAL": size[0], "VERTICAL": size[1]}[lens.sensor_fit]
    scale = zoom * side / np.array(fitted)
    middle = size * (0.5 - 2 * zoom * np.multiply(data.view_camera_offset, (1, -1)))
    center = middle + scale * (whole.center - np.array(whole.size) / 2)
    focal = scale * whole.focal
    return replace(whole, size=size, focal=tuple(focal.tolist()), center=tuple(center.tolist()))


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

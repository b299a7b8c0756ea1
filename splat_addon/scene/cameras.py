"""Blender's cameras, with their panoramas and their stereoscopy, as the renderer's Cameras."""

from dataclasses import replace
from math import asin, atan, pi, sin
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import ArrayLike, NDArray

from ..errors import SplatError
from ..render import Camera

PANORAMAS = {
    "EQUIRECTANGULAR": "EQUIRECTANGULAR",
    "FISHEYE_EQUIDISTANT": "EQUIDISTANT",
    "FISHEYE_EQUISOLID": "EQUISOLID",
}
PANORAMIC_ENGINES = ("CYCLES", "BLENDER_EEVEE") if bpy.app.version >= (5, 3, 0) else ("CYCLES",)
"""The others see through a panoramic camera as through a perspective one."""
LEFT, RIGHT = "left", "right"
"""The names of the two views of stereoscopy."""


def camera_of(space: Any, scene: Any) -> Any:
    """The object that a viewport's camera view looks through. Without a viewport, the scene's."""
    return space.camera if space and space.use_local_camera else scene.camera


def is_panoramic(obj: Any, engine: str) -> bool:
    return bool(obj.type == "CAMERA" and obj.data.type == "PANO" and engine in PANORAMIC_ENGINES)


def check_lens(obj: Any, engine: str) -> None:
    if (obj.data.type == "CUSTOM" and engine == "CYCLES") or (
        is_panoramic(obj, engine) and obj.data.panorama_type not in PANORAMAS
    ):
        raise SplatError(
            f"Splats cannot be drawn through the lens of {obj.name}. Choose Perspective, "
            "Orthographic, or a panorama of type Equirectangular, Fisheye Equidistant or Equisolid."
        )


def check_camera(obj: Any, render: Any) -> None:
    """Raises unless splats can be rendered as the scene's engine sees through this object."""
    if obj.type != "CAMERA":
        raise SplatError(f"Splats need a camera, which {obj.name} is not.")
    check_lens(obj, render.engine)
    spherical = obj.data.stereo.use_spherical_stereo and obj.data.type in ("PERSP", "PANO")
    if spherical and render.engine == "CYCLES" and _is_stereo(render):
        raise SplatError(f"Splats cannot be drawn in Spherical Stereo. Turn it off for {obj.name}.")


def camera_for_view(scene: Any, obj: Any, view: str | None) -> Any:
    """In a multi-view scene, the camera whose name has that view's suffix. Otherwise `obj`."""
    render = scene.render
    if not render.use_multiview or _is_stereo(render) or not view or view not in render.views:
        return obj
    suffixes = [x.camera_suffix for x in render.views if obj.name.endswith(x.camera_suffix)]
    if not suffixes:
        return obj
    name = obj.name.removesuffix(max(suffixes, key=len)) + render.views[view].camera_suffix
    return scene.objects.get(name, obj)


def frame_camera(
    depsgraph: Any, obj: Any, render: Any, size: tuple[int, int], view: str | None, panoramic: bool
) -> Camera:
    """Of the whole frame, in one view or none, for an evaluated camera object."""
    data = obj.data
    aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
    projection = obj.calc_matrix_camera(depsgraph, x=size[0], y=size[1], **aspect)
    pose = np.array(obj.matrix_world.normalized(), float)
    shift = 0.0
    if view and _is_stereo(render):
        pose, shift = pose @ _eye_pose(data.stereo, view), _eye_shift(data, view)
    fitted = _fitted_pixels(data, render, size)
    if panoramic:
        lens = _panorama(data, size, fitted, render)
        if data.panorama_type == "EQUIRECTANGULAR":
            # Turned to the frame's middle, the seam lies at its edges or outside it.
            middle = (size[0] / 2 - lens["center"][0]) / lens["focal"][0]
            pose = pose @ _turn(middle)
            lens["center"] = size[0] / 2, lens["center"][1]
    camera = Camera.from_gl(np.linalg.inv(pose), projection, size)
    if not panoramic:
        lens = {"center": (camera.center[0] - shift * fitted[0], camera.center[1])}
    return replace(camera, near=data.clip_start, far=data.clip_end, **lens)


def project(camera: Camera, points: ArrayLike) -> NDArray[np.float64]:
    """(…, 3): the pixel and the depth of (…, 3) points of the world.

    In perspective, what lies before the near plane is placed as if it were on it.
    """
    view = (np.asarray(points, float) - camera.eye) @ np.transpose(camera.axes)
    depths = np.linalg.norm(view, axis=-1) if camera.panorama else view[..., 2].copy()
    if not camera.panorama:
        view[..., :2] += np.multiply.outer(depths / camera.focus - 1, camera.lens_point)
    if not (camera.panorama or camera.orthographic):
        view[..., 2] = np.maximum(depths, camera.near)
    return np.concatenate([camera.pixels(view), depths[..., None]], axis=-1)


def _fitted_pixels(data: Any, render: Any, size: tuple[int, int]) -> tuple[float, float]:
    """How many pixels across, and how many down, are as long as the side that fits the sensor."""
    width, height = size[0] * render.pixel_aspect_x, size[1] * render.pixel_aspect_y
    side = {"AUTO": max(width, height), "HORIZONTAL": width, "VERTICAL": height}[data.sensor_fit]
    return side / render.pixel_aspect_x, side / render.pixel_aspect_y


def _panorama(
    data: Any, size: tuple[int, int], fitted: tuple[float, float], render: Any
) -> dict[str, Any]:
    """As in Cycles, where a shift is a share of the frame's own width or height."""
    (width, height), kind = size, PANORAMAS[data.panorama_type]
    x, y, max_angle = width * (0.5 - data.shift_x), height * (0.5 + data.shift_y), pi
    if kind == "EQUIRECTANGULAR":
        across = data.longitude_min, data.longitude_max
        down = data.latitude_min, data.latitude_max
        if not (across[0] < across[1] and down[0] < down[1]):
            raise SplatError(
                f"The latitude and longitude of {data.name} need a Max that is above their Min."
            )
        focal = width / (across[1] - across[0]), height / (down[1] - down[0])
        x, y = x - focal[0] * sum(across) / 2, y + focal[1] * sum(down) / 2
    elif kind == "EQUIDISTANT":
        focal = width / data.fisheye_fov, height / data.fisheye_fov
        max_angle = min(data.fisheye_fov / 2, pi)
    else:
        upright = data.sensor_fit == "VERTICAL"
        if data.sensor_fit == "AUTO" and render.engine != "CYCLES":
            upright = fitted[0] > width + 0.5  # EEVEE then takes the sensor's height
        sensor = data.sensor_height if upright else data.sensor_width
        focal = fitted[0] * data.fisheye_lens / sensor, fitted[1] * data.fisheye_lens / sensor
        max_angle = 2 * asin(abs(sin(data.fisheye_fov / 4)))
    return {"panorama": kind, "focal": focal, "center": (x, y), "max_angle": max_angle}


def _is_stereo(render: Any) -> bool:
    return bool(render.use_multiview and render.views_format == "STEREO_3D")


def _side(stereo: Any, view: str) -> float:
    """How far right of the camera an eye is, as a share of the distance between the two."""
    return (view == RIGHT) - {"LEFT": 0.0, "CENTER": 0.5, "RIGHT": 1.0}[stereo.pivot]


def _eye_pose(stereo: Any, view: str) -> NDArray[np.float64]:
    """Within the camera's own space, as in Blender's `camera_stereo3d_model_matrix`."""
    side, pose = _side(stereo, view), np.eye(4)
    pose[0, 3] = side * stereo.interocular_distance
    if stereo.convergence_mode != "TOE":
        return pose
    angle = atan(stereo.interocular_distance / 2 / stereo.convergence_distance)
    inwards = _turn(-np.sign(side) * angle)
    turned: NDArray[np.float64] = pose @ inwards
    return turned if stereo.pivot == "CENTER" else inwards @ turned


def _eye_shift(data: Any, view: str) -> float:
    stereo = data.stereo
    if stereo.convergence_mode != "OFFAXIS" or data.type == "PANO":
        return 0
    offset = _side(stereo, view) * stereo.interocular_distance
    return float(-offset / data.sensor_width * data.lens / stereo.convergence_distance)


def _turn(angle: float) -> NDArray[np.float64]:
    """To the right, in Blender's camera space."""
    return np.array(Matrix.Rotation(-angle, 4, "Y"), float)

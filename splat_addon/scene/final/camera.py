"""What a render adds to a camera: its views, its border and its lens."""

from dataclasses import dataclass, replace
from math import dist
from typing import Any

import numpy as np

from ...render import Camera, stereo_pair

LEAST_FOCUS = 1e-5
WIDEST_HEAD = 0.25
LEAST_COSINE = 0.95
"""Cameras further apart than that, or turned further from each other, are not a pair of eyes."""


def paired(cameras: list[Camera], render: Any) -> list[Camera]:
    """The cameras of a render's views, as a stereo pair if they are one."""
    if len(cameras) != 2:
        return cameras
    left, right = cameras
    are_eyes = render.views_format == "STEREO_3D" or (
        (left.panorama, left.orthographic) == (right.panorama, right.orthographic)
        and dist(left.eye, right.eye) <= WIDEST_HEAD
        and np.dot(left.axes[2], right.axes[2]) >= LEAST_COSINE
    )
    return list(stereo_pair(left, right)) if are_eyes else cameras


def within_border(camera: Camera, render: Any) -> Camera:
    if not render.use_border:
        return camera
    width, height = camera.size
    shares = render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y
    # In single precision, to round as Blender does.
    edges = np.array(shares, np.float32) * np.array([width, width, height, height], np.float32)
    left, right, bottom, top = edges.astype(int).tolist()
    return camera.cropped(left, height - top, right - left, top - bottom)


@dataclass(frozen=True)
class Lens:
    """A thin lens."""

    radii: tuple[float, float]
    focus: float
    blades: int
    rotation: float

    @classmethod
    def of(cls, obj: Any, is_open: bool) -> "Lens":
        """A pinhole, unless it `is_open`."""
        data, dof = obj.data, obj.data.dof
        length = 1 if data.type == "ORTHO" else data.lens / 1000
        radius = is_open * length / (2 * max(dof.aperture_fstop, 1e-5))
        radii = radius / dof.aperture_ratio, radius
        return cls(radii, _focus(obj), dof.aperture_blades, dof.aperture_rotation)

    def seen_from(self, camera: Camera, x: float, y: float, softness: float = 0) -> Camera:
        """From that point of the aperture, with a Gaussian blur as wide as that share of it."""
        defocus = self.radii[0] * softness, self.radii[1] * softness
        partner = camera.partner and self.seen_from(camera.partner, x, y, softness)
        return replace(
            camera, lens_point=(x, y), defocus=defocus, focus=self.focus, partner=partner
        )


def _focus(obj: Any) -> float:
    dof = obj.data.dof
    target = dof.focus_object
    if target is None:
        return float(max(dof.focus_distance, LEAST_FOCUS))
    point = target.matrix_world.translation
    if target.pose and (bone := target.pose.bones.get(dof.focus_subtarget)):
        point = target.matrix_world @ bone.head
    axis = obj.matrix_world.col[2].xyz.normalized()
    return float(max(abs(axis.dot(point - obj.matrix_world.translation)), LEAST_FOCUS))

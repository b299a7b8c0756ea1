"""Blender's render camera, with its border and its lens, as the renderer's Camera."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import SplatError
from ...render import Camera

LEAST_FOCUS = 1e-5


def check_camera(obj: Any) -> None:
    if obj.type != "CAMERA" or obj.data.type not in ("PERSP", "ORTHO"):
        raise SplatError(
            f"Splats need a perspective or orthographic camera, unlike {obj.name}. "
            "To render without them, turn off Render Properties > Splats."
        )


def render_camera(depsgraph: Any, obj: Any, render: Any, size: tuple[int, int]) -> Camera:
    """For an evaluated camera object, a scene's render settings and the size of the whole frame."""
    projection = obj.calc_matrix_camera(
        depsgraph,
        x=size[0],
        y=size[1],
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    view = np.linalg.inv(np.array(obj.matrix_world.normalized(), float))
    camera = Camera.from_gl(view, projection, size)
    return replace(camera, near=obj.data.clip_start, far=obj.data.clip_end)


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
    def of(cls, obj: Any) -> "Lens":
        data, dof = obj.data, obj.data.dof
        length = 1 if data.type == "ORTHO" else data.lens / 1000
        radius = length / (2 * max(dof.aperture_fstop, 1e-5))
        radii = radius / dof.aperture_ratio, radius
        return cls(radii, _focus(obj), dof.aperture_blades, dof.aperture_rotation)

    def seen_from(self, camera: Camera, x: float, y: float) -> Camera:
        """The camera at that point of the aperture. What is in focus stays where it is."""
        right, down, forward = np.array(camera.axes)
        (fx, fy), (cx, cy) = camera.focal, camera.center
        eye = tuple((camera.eye + x * right + y * down).tolist())
        if camera.orthographic:
            axes = right + x / self.focus * forward, down + y / self.focus * forward, forward
            return replace(camera, eye=eye, axes=tuple(tuple(row.tolist()) for row in axes))  # type: ignore[arg-type]
        return replace(camera, eye=eye, center=(cx + fx * x / self.focus, cy + fy * y / self.focus))

    def softened(self, camera: Camera, share: float) -> Camera:
        """With a Gaussian blur as wide as that share of the aperture."""
        defocus = self.radii[0] * share, self.radii[1] * share
        return replace(camera, defocus=defocus, focus=self.focus)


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

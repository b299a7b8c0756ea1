"""The camera as the shaders see it: x right, y down, z forward, and pixel centres at +0.5."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import pi, sin
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import SplatError

SENSOR_MM = 36.0
# EWA's Jacobian is taken no further outside the frame than this share of its half width.
JACOBIAN_MARGIN = 0.3

PANORAMAS = ("EQUIRECTANGULAR", "EQUIDISTANT", "EQUISOLID")

type Row = tuple[float, float, float]


class Rectangle(NamedTuple):
    """Pixels, from the top left corner."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Camera:
    """Compares by value, so that a view can tell that it has not moved."""

    axes: tuple[Row, Row, Row]
    """Right, down and forward, in the world."""
    eye: Row
    size: tuple[int, int]
    focal: tuple[float, float]
    """Pixels; if orthographic, pixels per unit; in a panorama, pixels per radian on its axis."""
    center: tuple[float, float]
    """The principal point, in pixels from the top left corner."""
    near: float = 0.1
    far: float = 1e9
    orthographic: bool = False
    frame: tuple[int, int, int, int] | None = None
    """Left, top, width and height of the whole frame, where the picture is a crop of it."""
    defocus: tuple[float, float] = (0.0, 0.0)
    """The lens aperture's radii along x and y, in world units, drawn as a Gaussian blur."""
    focus: float = 1.0
    """The depth that `defocus` leaves sharp."""
    lens_point: tuple[float, float] = (0.0, 0.0)
    """The point of the aperture that the picture is seen from. What lies at `focus` stays put."""
    panorama: str | None = None
    """One of PANORAMAS. All depths are then distances from the eye."""
    max_angle: float = pi
    """A fisheye shows nothing further from its axis."""
    name: str = ""
    """Cameras of one name share a view in `Renderer.view`."""
    partner: "Camera | None" = None
    """The other eye; see `stereo_pair`."""
    side: int = 0
    """1 for a right eye."""

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike,
        lens: float,
        size: tuple[int, int],
        near: float = 0.1,
    ) -> Self:
        """A pinhole camera whose `lens`, in mm, is for a 36 mm sensor across the width."""
        forward = np.asarray(target, float) - np.asarray(eye, float)
        right = np.cross(forward, np.asarray(up, float))
        if not np.linalg.norm(forward) > 0:
            raise SplatError("The camera's eye and target are the same point.")
        if not np.linalg.norm(right) > 1e-9 * np.linalg.norm(forward):
            raise SplatError("The camera looks straight along its up direction: give another.")
        x, y, z = (_row(v / np.linalg.norm(v)) for v in (right, np.cross(forward, right), forward))
        focal = lens / SENSOR_MM * size[0]
        return cls((x, y, z), _row(eye), size, (focal, focal), (size[0] / 2, size[1] / 2), near)

    @classmethod
    def from_gl(cls, view: ArrayLike, projection: ArrayLike, size: tuple[int, int]) -> Self:
        """From Blender's view and projection matrices, 4×4 rows in OpenGL's conventions."""
        view_rows = np.array(view, float)
        (sx, _, ox, tx), (_, sy, oy, ty), (_, _, a, b), (*_, w) = np.array(projection).tolist()
        orthographic = w != 0
        if orthographic:
            shift, near, far = (tx, ty), (b + 1) / a, (b - 1) / a
        else:
            # In float32, `a` rounds to -1 once the far plane is very far.
            shift, near, far = (-ox, -oy), b / (a - 1), b / min(a + 1, -1e-12)
        right, up, back = view_rows[:3, :3]
        half_x, half_y = size[0] / 2, size[1] / 2
        return cls(
            axes=(_row(right), _row(-up), _row(-back)),
            eye=_row(np.linalg.solve(view_rows[:3, :3], -view_rows[:3, 3])),
            size=size,
            focal=(sx * half_x, sy * half_y),
            center=((1 + shift[0]) * half_x, (1 - shift[1]) * half_y),
            near=near,
            far=far,
            orthographic=orthographic,
        )

    def cropped(self, left: int, top: int, width: int, height: int) -> Self:
        """A camera that draws exactly these pixels of this one's picture."""
        x, y, frame_width, frame_height = self.whole_frame
        return replace(
            self,
            size=(width, height),
            center=(self.center[0] - left, self.center[1] - top),
            frame=(x - left, y - top, frame_width, frame_height),
            partner=self.partner and self.partner.cropped(left, top, width, height),
        )

    @property
    def whole_frame(self) -> tuple[int, int, int, int]:
        """As `frame`, also where the picture is all of it."""
        return self.frame or (0, 0, *self.size)

    @property
    def eyes(self) -> tuple["Camera", ...]:
        """The cameras that are projected together, left first. Both of a pair give the same."""
        return (self,) if self.partner is None else self._pair

    @property
    def head(self) -> "Camera":
        """What splats are sorted and coloured for: in stereo, a camera between the eyes."""
        return self if self.partner is None else self._between

    @cached_property
    def _pair(self) -> tuple["Camera", "Camera"]:
        assert self.partner is not None
        alone = replace(self, partner=None, side=0)
        return (self.partner, alone) if self.side else (alone, self.partner)

    @cached_property
    def _between(self) -> "Camera":
        left, right = self.eyes
        x, y, z = left.axes
        if left.axes != right.axes:
            u, _, v = np.linalg.svd(np.add(left.axes, right.axes))
            x, y, z = map(_row, u @ v)
        return replace(left, axes=(x, y, z), eye=_row(np.add(left.eye, right.eye) / 2))

    @property
    def period(self) -> float:
        """The pixels after which an equirectangular picture repeats. 0 for any other."""
        return 2 * pi * self.focal[0] if self.panorama == "EQUIRECTANGULAR" else 0

    @property
    def max_radius(self) -> float:
        """Of a fisheye's circle, in focal lengths."""
        is_equisolid = self.panorama == "EQUISOLID"
        return 2 * sin(min(self.max_angle, pi) / 2) if is_equisolid else self.max_angle

    def pixels(self, points: ArrayLike) -> NDArray[np.float64]:
        """(…, 2): where (…, 3) points of view space lie. In perspective, z must be positive."""
        x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
        if self.panorama == "EQUIRECTANGULAR":
            x, y, z = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z)), np.ones_like(z)
        elif self.panorama:
            angle = np.arctan2(np.hypot(x, y), z)
            radius = 2 * np.sin(angle / 2) if self.panorama == "EQUISOLID" else angle
            x, y, z = x * radius, y * radius, np.maximum(np.hypot(x, y), 1e-300)
        elif self.orthographic:
            z = np.ones_like(z)
        pixels: NDArray[np.float64] = np.stack([x / z, y / z], -1) * self.focal + self.center
        return pixels

    def rays(self) -> NDArray[np.float64]:
        """(height, width, 3): each pixel's ray in view space, as long as a unit of depth.

        If orthographic, x and y are where it starts. Outside a fisheye's circle it is 0.
        """
        rows, columns = np.indices(self.size[::-1]) + 0.5
        x, y = (columns - self.center[0]) / self.focal[0], (rows - self.center[1]) / self.focal[1]
        if not self.panorama:
            return np.stack([x, y, np.ones_like(x)], -1)
        if self.panorama == "EQUIRECTANGULAR":
            return np.stack([np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)], -1)
        radius = angle = np.maximum(np.hypot(x, y), 1e-300)
        if self.panorama == "EQUISOLID":
            angle = 2 * np.arcsin(np.minimum(radius / 2, 1))
        aside = np.sin(angle) / radius
        rays = np.stack([x * aside, y * aside, np.cos(angle)], -1)
        return np.where((radius <= self.max_radius)[..., None], rays, 0)

    @property
    def tangent_limits(self) -> tuple[float, float, float, float]:
        """The least x/z and y/z, then the greatest, at which EWA's Jacobian is taken."""
        x, y, width, height = self.whole_frame
        (cx, cy), (fx, fy) = self.center, self.focal
        margin = JACOBIAN_MARGIN / 2
        return (
            (x - margin * width - cx) / fx,
            (y - margin * height - cy) / fy,
            (x + (1 + margin) * width - cx) / fx,
            (y + (1 + margin) * height - cy) / fy,
        )


def stereo_pair(left: Camera, right: Camera) -> tuple[Camera, Camera]:
    """The same cameras, each knowing the other. A view projects and sorts once for both."""
    kinds = {(eye.size, eye.panorama, eye.orthographic) for eye in (left, right)}
    if len(kinds) > 1:
        raise SplatError("The two eyes differ in size or in their kind of lens.")
    left, right = (replace(eye, partner=None, side=0) for eye in (left, right))
    return replace(left, partner=right), replace(right, partner=left, side=1)


def off_axis_pair(camera: Camera, apart: float, focus: float) -> tuple[Camera, Camera]:
    """Eyes that converge at `focus` by a shift of the frame. A panorama's are parallel."""

    def eye(offset: float) -> Camera:
        shift = 0 if camera.panorama else camera.focal[0] * offset / focus
        place = _row(camera.eye + offset * np.array(camera.axes[0]))
        return replace(camera, eye=place, center=(camera.center[0] + shift, camera.center[1]))

    return stereo_pair(eye(-apart / 2), eye(apart / 2))


def _row(vector: ArrayLike) -> Row:
    x, y, z = np.asarray(vector, float).tolist()
    return x, y, z

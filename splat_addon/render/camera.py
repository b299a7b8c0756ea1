"""The camera as the shaders see it: x right, y down, z forward, and pixel centres at +0.5."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SplatError

SENSOR_MM = 36.0
# EWA's Jacobian is taken no further outside the frame than this share of its half width.
JACOBIAN_MARGIN = 0.3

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
    """Pixels; if orthographic, pixels per unit."""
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
        x, y, frame_width, frame_height = self.frame or (0, 0, *self.size)
        return replace(
            self,
            size=(width, height),
            center=(self.center[0] - left, self.center[1] - top),
            frame=(x - left, y - top, frame_width, frame_height),
        )

    @property
    def tangent_limits(self) -> tuple[float, float, float, float]:
        """The least x/z and y/z, then the greatest, at which EWA's Jacobian is taken."""
        x, y, width, height = self.frame or (0, 0, *self.size)
        (cx, cy), (fx, fy) = self.center, self.focal
        margin = JACOBIAN_MARGIN / 2
        return (
            (x - margin * width - cx) / fx,
            (y - margin * height - cy) / fy,
            (x + (1 + margin) * width - cx) / fx,
            (y + (1 + margin) * height - cy) / fy,
        )


def _row(vector: ArrayLike) -> Row:
    x, y, z = np.asarray(vector, float).tolist()
    return x, y, z

"""A camera as a person describes it: from where, at what, and with which lens."""

from dataclasses import dataclass
from math import atan, cos, hypot, radians, sin

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .camera import SENSOR_MM, Camera


@dataclass(frozen=True)
class Shot:
    eye: ArrayLike
    target: ArrayLike
    up: ArrayLike = (0, -1, 0)
    lens: float = 35
    size: tuple[int, int] = (1920, 1080)
    near: float = 0.1

    def camera(self, degrees: float = 0) -> Camera:
        """With the eye turned this far about `up`, through the target."""
        target, axis = np.asarray(self.target, float), _unit(self.up)
        arm, angle = np.asarray(self.eye, float) - target, radians(degrees)
        along = axis * (axis @ arm)
        eye = target + along + (arm - along) * cos(angle) + np.cross(axis, arm) * sin(angle)
        return Camera.look_at(eye, target, self.up, self.lens, self.size, self.near)


def framing_arm(
    radius: float, up: ArrayLike, lens: float, size: tuple[int, int]
) -> NDArray[np.float64]:
    """From a sphere's middle to an eye, in front and a little above, that sees all of it."""
    axis = _unit(up)
    back = np.array([0, 0, -1] if abs(axis[2]) < 0.9 else [0, -1, 0])
    half_angle = atan(SENSOR_MM / 2 / lens * min(size) / size[0])
    return _unit(_unit(back - axis * (axis @ back)) + 0.35 * axis) * (radius / sin(half_angle))


def _unit(vector: ArrayLike) -> NDArray[np.float64]:
    floats: NDArray[np.float64] = np.asarray(vector, np.float64)
    return floats / (hypot(*floats) or 1.0)

"""Chooses the lens points and shutter times whose sharp pictures add up to a blurred one."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cloud.cloud import Floats
from ...render import Camera, Collection, Use
from ..cameras import project
from .camera import Lens

type Points = NDArray[np.float64]

PROBES = 48
"""The blur is measured on a grid of this many pixels squared."""
MOST_MOVERS = 64
PIXELS_PER_TIME = 1.5
"""A sharp splat is no thinner than this, so samples of a streak may lie as far apart."""
AREA_PER_POINT = 2.0
"""In square pixels of the circle of confusion."""
FEWEST_POINTS = 6
SHARP = 0.25
"""A circle of confusion below this radius, in pixels, is drawn in one go, as a Gaussian."""
GOLDEN = (sqrt(5) - 1) / 2
OPENS_AT = {"START": 0.0, "CENTER": -0.5, "END": -1.0}


@dataclass(frozen=True)
class Pose:
    """Where the camera and each instance are at one time."""

    camera: Camera
    matrices: dict[object, Points]
    uses: list[tuple[Use, ...]]
    """Each instance's crops and effects, with their values."""

    @classmethod
    def of(cls, camera: Camera, collection: Collection) -> "Pose":
        matrices: dict[object, Points] = {
            instance: instance.matrix for _, instance in collection.pairs
        }
        return cls(camera, matrices, [instance.look.uses for _, instance in collection.pairs])


def _is_same(first: Pose, second: Pose) -> bool:
    before, after = (np.array(list(pose.matrices.values())) for pose in (first, second))
    return first.camera == second.camera and np.array_equal(before, after)


def probe(camera: Camera, sums: Floats) -> Points:
    """(n, 4) points of the world that the picture shows, from its weighted sums."""
    steps = np.array(camera.size) / PROBES
    columns, rows = (((np.arange(PROBES) + 0.5) * step).astype(int) for step in steps)
    grid = sums[np.ix_(rows, columns)]
    lens: Any = {"focal": camera.focal / steps, "center": camera.center / steps}
    shown = grid[..., 3] > 0.01
    view = replace(camera, size=(PROBES, PROBES), **lens).rays()[shown]
    view[:, 2 if camera.orthographic else 0 :] *= grid[shown, :1] / grid[shown, 3:]
    return np.column_stack([view @ camera.axes + camera.eye, np.ones(len(view))])


def times_needed(points: Points, now: Pose, others: list[Pose]) -> float:
    """Every probed point is moved as each instance moves, since any of them may own it."""
    if any(pose.uses != now.uses for pose in others):  # a function may move splats any distance
        return np.inf
    if not len(points):  # there is no telling what may sweep through an empty picture
        return 0 if all(_is_same(now, pose) for pose in others) else np.inf
    travel = 0.0
    for pose in others:
        shared = [key for key in now.matrices if key in pose.matrices]
        shared.sort(key=lambda key: -np.abs(pose.matrices[key] - now.matrices[key]).sum())
        if len(shared) < len(now.matrices):  # its points are edited over time
            return np.inf
        motions = [pose.matrices[key] @ np.linalg.pinv(now.matrices[key]) for key in shared]
        travel += max(
            (
                _travel(now.camera, points, pose.camera, points @ motion.T)
                for motion in motions[:MOST_MOVERS] + motions[-1:]
            ),
            default=0,
        )
    return travel / PIXELS_PER_TIME


def points_needed(points: Points, camera: Camera, lens: Lens, factor: float) -> float:
    """`factor` is the greatest by which a scan widens the aperture."""
    rim = lens.seen_from(camera, *lens.radii)
    radius = factor * _travel(camera, points, rim, points) / sqrt(2)
    return 0 if radius < SHARP else max(FEWEST_POINTS, np.pi * radius**2 / AREA_PER_POINT)


def lens_camera(camera: Camera, lens: Lens, index: int, count: int) -> Camera:
    """One of `count` cameras, each slightly blurred so that they run together."""
    if count < 3 or camera.panorama:  # each ray of a panorama has an aperture of its own
        return lens.seen_from(camera, 0, 0, softness=1)
    softness = 0.5 / count
    x, y = _aperture(lens.blades, lens.rotation, count)[index] * lens.radii * sqrt(1 - softness)
    return lens.seen_from(camera, x, y, sqrt(softness))


def shutter_times(render: Any, count: int) -> list[float]:
    """In frames from the current one, each standing for the same share of the light."""
    edges = np.linspace(0, 1, 257)
    mapping = render.motion_blur_shutter_curve
    mapping.initialize()
    light = np.array([mapping.evaluate(mapping.curves[0], x) for x in edges[1:] - 1 / 512])
    totals = np.cumsum([0, *light.clip(1e-6)])
    shares = np.interp((np.arange(count) + 0.5) / count, totals / totals[-1], edges)
    return [shutter_time(render, share) for share in shares]


def shutter_time(render: Any, share: float) -> float:
    return float((OPENS_AT[render.motion_blur_position] + share) * render.motion_blur_shutter)


@lru_cache(maxsize=1)
def _aperture(blades: int, rotation: float, count: int) -> Points:
    """(count, 2) points, right and down, with exactly the mean and spread of the unit aperture."""
    # Shuffled, or the middle of the aperture would see only the start of the shutter.
    order = np.random.default_rng(0).permutation(count)
    turns = order * GOLDEN % 1
    rims, variance = np.exp(2j * np.pi * turns), 1 / 4
    if blades >= 3:
        sides, along = np.divmod(turns * blades, 1)
        starts, ends = (np.exp(2j * np.pi * (sides + step) / blades) for step in (0, 1))
        rims = (starts + along * (ends - starts)) * np.exp(1j * rotation)
        variance = (2 + np.cos(2 * np.pi / blades)) / 12
    spots = rims * np.sqrt((order + 0.5) / count)
    points = np.column_stack([spots.real, -spots.imag])
    left, _, right = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    whitened: Points = left @ right * sqrt(count * variance)
    return whitened


def _travel(before: Camera, starts: Points, after: Camera, ends: Points) -> float:
    """A length in pixels that few of the points exceed."""
    across, down, _ = (project(after, ends[:, :3]) - project(before, starts[:, :3])).T
    if before.period:
        across = (across + before.period / 2) % before.period - before.period / 2
    return float(np.quantile(np.hypot(across, down), 0.98)) if len(starts) else 0.0

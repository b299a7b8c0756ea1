"""Times each projection, stereo and a panorama against a plain EWA frame."""

from dataclasses import replace
from math import pi

from ..render import Camera, Collection, Renderer, Settings
from ..render.camera import off_axis_pair
from ..render.methods import PROJECTIONS
from .frames import time_frames
from .timing import Method

EYE_SHARE = 1 / 30
"""The eyes lie this share of the way to the target apart, as stereographers advise."""


def time_methods(
    renderer: Renderer,
    collection: Collection,
    cameras: list[Camera],
    distance: float,
    settings: Settings,
    method: Method,
) -> dict[str, float]:
    """Milliseconds for a frame, in stereo for both eyes. `distance` is that to the target."""

    def frame(seen_by: list[Camera], projection: str) -> float:
        chosen = replace(settings, projection=projection)
        return time_frames(renderer, collection, seen_by, chosen, method)[0]

    times = {name.lower(): frame(cameras, name) for name in PROJECTIONS}
    eyes = [
        eye for camera in cameras for eye in off_axis_pair(camera, EYE_SHARE * distance, distance)
    ]
    times["stereo"] = 2 * frame(eyes, "EWA")
    times["panorama"] = frame(list(map(_all_round, cameras)), "EWA")
    return times


def _all_round(camera: Camera) -> Camera:
    width, height = camera.size
    return replace(camera, panorama="EQUIRECTANGULAR", focal=(width / (2 * pi), height / pi))

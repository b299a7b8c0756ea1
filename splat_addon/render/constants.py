"""A frame's cameras and settings, as shaders/constants.lib.glsl and camera.lib.glsl read them."""

from math import e, log2, sqrt

import numpy as np

from ..cloud import Floats
from .camera import PANORAMAS, Camera, Row
from .devices.base import CONSTANT_ROWS
from .placement import Placement
from .settings import Settings

TILE = (32, 16)
"""Pixels; see shaders/batch.lib.glsl."""
LEAST_FALLOFF = 1e-3
_ORDERS = ("DEPTH", "DISTANCE", "SIGNED_DEPTH")


def cell_size(size: tuple[int, int]) -> tuple[int, ...]:
    """In pixels: as many whole tiles as it takes for a box to count the cells in one byte."""
    return tuple(tile * -(-pixels // (256 * tile)) for pixels, tile in zip(size, TILE, strict=True))


def frame_rows(camera: Camera, settings: Settings, placement: Placement | None) -> Floats:
    head = camera.head
    x, y, z = np.array(head.eye, np.float32).tolist()
    rounded = x, y, z
    falloff = max(settings.falloff, LEAST_FALLOFF)
    key_range = _key_range(head, placement) if head.orthographic and placement else (0, 0)
    values: list[float] = [
        *_interleaved(head, rounded),
        *_difference(head.eye, rounded),
        _ORDERS.index(settings.order_for(camera)),
        *(*key_range, settings.sh_degree, bool(camera.panorama) and settings.projection == "EWA"),
        *(settings.blur, settings.defocus, settings.sort_guard, sqrt(falloff)),
        log2(max(settings.least_alpha, 1e-9)),
        *(settings.max_deviation**2 * falloff * log2(e) / 2, 0, 0),
    ]
    for eye in camera.eyes:
        lens = 2 + PANORAMAS.index(eye.panorama) if eye.panorama else eye.orthographic
        values += (
            *_interleaved(eye, _difference(eye.eye, head.eye)),
            *(*eye.focal, *eye.center, *eye.tangent_limits),
            *(*eye.size, eye.near, eye.far),
            *(*eye.defocus, eye.focus, lens),
            *((0, 0) if eye.panorama else eye.lens_point),
            *(*cell_size(eye.size), eye.max_angle, eye.period, eye.max_radius, 0),
        )
    rows = np.zeros(4 * CONSTANT_ROWS, np.float32)
    rows[: len(values)] = values
    return rows


def _interleaved(camera: Camera, place: Row) -> tuple[float, ...]:
    right, down, ahead = camera.axes
    return *right, place[0], *down, place[1], *ahead, place[2]


def _difference(a: Row, b: Row) -> Row:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def _key_range(camera: Camera, placement: Placement) -> tuple[float, float]:
    """Orthographic keys span the clip planes, or the splats where those take up less."""
    middle = float(np.dot(camera.axes[2], placement.bounds[0] - camera.eye))
    half = float(np.dot(np.abs(camera.axes[2]), placement.bounds[1]))
    # A flat scan, seen face on, may get its depth from a modifier.
    half = max(half, 1e-3 * float(placement.bounds[1].max()))
    front, back = max(camera.near, middle - half), min(camera.far, middle + half)
    return (front + back) / 2, 2 / max(back - front, 1e-20)

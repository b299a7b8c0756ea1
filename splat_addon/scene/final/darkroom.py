"""Brings pictures from the splats' device to Blender. Every other trip through the CPU is saved."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import bpy
import numpy as np

from ...cloud.cloud import Floats
from ...render.devices import Device, Image
from ...render.devices.base import CONSTANT_ROWS
from ...render.image_pass import image_pass
from .materials import Color

NEUTRAL = "Standard"
STEPS = 64
"""Of the table of a view transform, along each axis."""


def read(device: Device, picture: Image) -> Floats:
    """Bottom row first."""
    last_row = picture.size[1] - 1
    return image_pass(
        device, "final/flip", picture.size, picture=picture, u_last_row=last_row
    ).read()


def can_develop(transform: str) -> bool:
    space = bpy.data.colorspace.working_space
    return _is_srgb(transform, space) or _processors(transform, space) is not None


def develop(device: Device, splats: Image, backdrop: Color | None, transform: str) -> Floats:
    """The finished picture, over a scene-linear backdrop or none, for a view that `can_develop`."""
    space = bpy.data.colorspace.working_space
    light = np.array(backdrop or (0, 0, 0), np.float32)
    table, steps = splats, 0
    if _is_srgb(transform, space):
        curve = 1.055 * light.clip(0) ** (1 / 2.4) - 0.055
        shown = np.where(light < 0.0031308, 12.92 * light, curve)
    else:
        shown = _processors(transform, space)[0].applyRGB(light.tolist())
        table, steps = device.image((STEPS**2, STEPS), "RGBA32F", _table(transform, space)), STEPS
    rows = np.zeros((CONSTANT_ROWS, 4), np.float32)
    if backdrop:
        rows[:2] = (*shown, 1), (*light, 1)
    constants = device.constants()
    constants.update(rows)
    return image_pass(
        device,
        "final/develop",
        splats.size,
        picture=splats,
        backdrop=constants,
        table=table,
        u_steps=steps,
        u_last_row=splats.size[1] - 1,
    ).read()


def _is_srgb(transform: str, space: str) -> bool:
    return (transform, space) == (NEUTRAL, "Linear Rec.709")


@cache
def _processors(transform: str, space: str) -> Any:
    """To an sRGB display and back; None in builds of Blender without OpenColorIO's bindings."""
    bpy.utils.expose_bundled_modules()
    if find_spec("PyOpenColorIO") is None:
        return None
    ocio = import_module("PyOpenColorIO")
    config = ocio.GetCurrentConfig()
    if transform not in config.getViews("sRGB"):
        return None
    ways = ocio.TRANSFORM_DIR_FORWARD, ocio.TRANSFORM_DIR_INVERSE
    return [
        config.getProcessor(space, "sRGB", transform, way).getDefaultCPUProcessor() for way in ways
    ]


@cache
def _table(transform: str, space: str) -> Floats:
    green, blue, red = np.indices((STEPS,) * 3, np.float32) / (STEPS - 1)
    colors: Floats = np.stack([red, green, blue, np.ones_like(red)], axis=-1)
    _processors(transform, space)[1].applyRGBA(colors)
    return np.copysign(np.sqrt(np.abs(colors)), colors, out=colors)

"""Turns splats and a rough raster of the meshes into the passes that `occlusion` composites.

The engine's depth decides what hides a splat. The raster only says where to cut the layers, and
stands in where that depth misleads: at glass, half-transparent panes and holdouts.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...cloud.cloud import Floats
from ...render import Camera
from ...render.devices import Device, Image
from ...render.devices.blender import blender_device
from ...render.image_pass import image_pass
from ...render.layers import FAR, Layers
from . import passes
from .darkroom import read
from .materials import HOLDOUT, Surface
from .raster import Placed, depths, rasterise

REFLECTANCE = 0.08
"""Of the two faces of a pane of glass, seen squarely."""


@dataclass
class Meshes:
    """Arrays of (height, width), top row first. Depths are FAR where there is nothing."""

    surface: Floats
    glass: Floats | None = None
    passed: Floats | None = None
    """(height, width, 4): what glass multiplies the splats behind it by."""
    pane: Floats | None = None
    """Stands in for the engine's depth, where that has none."""
    has_cut_outs: bool = False
    """The engine may give their faint parts no depth, and then `surface` is the last resort."""
    holdout: Floats | None = None
    holdout_cover: Floats | None = None


def survey_meshes(placed: list[Placed], camera: Camera, engine_depth: bool) -> Meshes:
    solid = [item for item in placed if item[0].surface.clear <= 0]
    has_cut_outs = any(piece.surface.cut_out for piece, _ in solid)
    meshes = Meshes(depths(solid, camera), has_cut_outs=has_cut_outs)
    if any(piece.surface.holdout for piece, _ in solid):
        _add_holdouts(meshes, solid, camera)
    if clear := [item for item in placed if item[0].surface.clear > 0]:
        _add_clear(meshes, clear, camera)
    if not engine_depth:
        meshes.pane = np.minimum(meshes.surface, FAR if meshes.glass is None else meshes.glass)
    return meshes


def _add_holdouts(meshes: Meshes, solid: list[Placed], camera: Camera) -> None:
    depth, _, index = rasterise(solid, camera, [Surface(), HOLDOUT], scale=2)
    blocks = len(meshes.surface), 2, -1, 2
    meshes.holdout_cover = soften(index).reshape(blocks).mean(axis=(1, 3))
    meshes.holdout = np.where(index > 0, depth, FAR).reshape(blocks).min(axis=(1, 3))


def _add_clear(meshes: Meshes, clear: list[Placed], camera: Camera) -> None:
    surfaces = list(dict.fromkeys(piece.surface for piece, _ in clear))
    depth, facing, index = rasterise(clear, camera, surfaces)
    table = np.array([(*kind.tint, kind.clear, kind.refracts) for kind in surfaces], np.float32)
    table[:, :3] = table[:, :3].clip(0, 1) ** (1 / 2.2)  # splats are display-encoded
    found = table[index.astype(int)]
    refracts, shown = found[..., 4] > 0, depth < meshes.surface
    # Over the world, a pane's alpha says all. Over a mesh, it can only be taken for glass.
    glazed = shown & (refracts | (meshes.surface < FAR))
    found[..., 3] *= 1 - refracts * (REFLECTANCE + (1 - REFLECTANCE) * (1 - facing.clip(0, 1)) ** 4)
    found[..., :3] *= found[..., 3:4]
    meshes.passed = soften(np.where(glazed[..., None], found[..., :4], np.float32(1)))
    meshes.glass = widen(np.where(glazed, depth, FAR))
    meshes.pane = np.where(shown & ~glazed, depth, FAR)
    meshes.surface = np.minimum(meshes.surface, meshes.pane)


def layer_passes(device: Device, meshes: Meshes, layers: Layers) -> Iterator[tuple[str, Floats]]:
    """Bottom row first."""
    first, second, third, _ = (front.color for front in layers.fronts)
    starts, ends = layers.spans()
    for name, image in {passes.STARTS: starts, passes.ENDS: ends, passes.FRONTS[0]: first}.items():
        yield name, read(device, image)
    before, behind = read(device, second), read(device, third)
    through = None
    if meshes.glass is not None and meshes.passed is not None:
        # The third layer lies between the glass and the next mesh: what passes moves before both.
        glazed = (meshes.glass < meshes.surface)[::-1, :, None]
        moved = (behind - before) * meshes.passed[::-1]
        behind, through = np.where(glazed, before + moved, behind), (moved * glazed)[::-1, :, 3]
    yield from zip(passes.FRONTS[1:], (before, behind), strict=True)

    holdout, pane = (x if x is None else _height(x) for x in (meshes.holdout, meshes.pane))
    if meshes.has_cut_outs:
        last_resort = -_height(widen(meshes.surface))
        pane = last_resort if pane is None else np.where(pane > 0, pane, last_resort)
    channels = [holdout, pane, meshes.holdout_cover, through]
    if any(channel is not None for channel in channels):
        empty = np.zeros_like(meshes.surface)
        yield passes.STAND_INS, np.stack([empty if x is None else x for x in channels], -1)[::-1]


def _height(depth: Floats) -> Floats:
    """Exactly 0 where there is nothing."""
    heights: Floats = np.log2(np.float32(FAR) / depth)
    return heights


def bounds(device: Device, surface: Image) -> list[Image]:
    """The least and the greatest depth that each pixel shows, and the share of the greatest."""
    size = surface.size
    if device is not blender_device():
        surface = device.image(size, "R32F", surface.read())
    last = size[0] - 1, size[1] - 1, 0, 0
    filled = image_pass(device, "final/fill", size, surface=surface, u_last=last)
    return [
        image_pass(device, "final/bounds", size, surface=filled, u_last=last, u_part=part)
        for part in range(3)
    ]


def soften(image: Floats) -> Floats:
    return _filter(image, lambda before, here, after: (before + after) / 4 + here / 2)


def widen(depth: Floats) -> Floats:
    """By two pixels, as far as the engine's pixel filter may take a surface."""
    for _ in range(2):
        depth = _filter(depth, lambda *three: reduce(np.minimum, three))
    return depth


def _filter(image: Floats, combine: Callable[..., Floats]) -> Floats:
    """Combines each pixel with its two neighbours, down and then across."""
    for _ in range(2):
        padded = np.concatenate([image[:1], image, image[-1:]])
        image = combine(padded[:-2], image, padded[2:]).swapaxes(0, 1)
    return image

"""Turns splats and a rough raster of the meshes into the passes that `occlusion` composites.

The engine's depth decides what hides a splat. The raster only says where to cut the layers, and
stands in where that depth misleads: at glass, half-transparent panes and holdouts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...cloud.cloud import Floats
from ...render import Camera
from ...render.layers import FAR, Cuts, Drawn, spans
from . import passes
from .materials import Surface
from .raster import Placed, rasterise

REFLECTANCE = 0.08
"""Of the two faces of a pane of glass, seen squarely."""
BEFORE_GLASS = 0.98
THINNEST = 1e-4
"""Of a layer, in log₂ depth."""


@dataclass(frozen=True)
class Meshes:
    """Arrays of (height, width), top row first. Depths are FAR where there is nothing."""

    surface: Floats
    glass: Floats
    passed: Floats
    """(height, width, 4): what glass multiplies the splats behind it by."""
    pane: Floats
    """Stands in for the engine's depth, where that has none."""
    holdout: Floats
    holdout_cover: Floats


def survey_meshes(placed: list[Placed], camera: Camera, engine_depth: bool) -> Meshes:
    surfaces = list(dict.fromkeys([Surface(), *(piece.surface for piece, _ in placed)]))
    solid = [item for item in placed if item[0].surface.clear <= 0]
    clear = [item for item in placed if item[0].surface.clear > 0]
    surface = np.ascontiguousarray(rasterise(solid, camera, surfaces)[..., 0])
    glass = pane = holdout = np.full_like(surface, FAR)
    passed, cover = np.ones((1, 1, 4), np.float32), np.zeros_like(surface)

    if any(kind.holdout for kind in surfaces):
        fine = rasterise(solid, camera, surfaces, scale=2)
        held = np.take([kind.holdout for kind in surfaces], fine[..., 2].astype(int))
        blocks = len(surface), 2, -1, 2
        cover = soften(held.astype(np.float32)).reshape(blocks).mean(axis=(1, 3))
        holdout = np.where(held, fine[..., 0], FAR).reshape(blocks).min(axis=(1, 3))

    if clear:
        depth, facing, index = np.moveaxis(rasterise(clear, camera, surfaces), -1, 0)
        table = np.array([(*kind.tint, kind.clear, kind.refracts) for kind in surfaces], np.float32)
        table[:, :3] = table[:, :3].clip(0, 1) ** (1 / 2.2)  # splats are display-encoded
        found = table[index.astype(int)]
        refracts = found[..., 4] > 0
        # Over the world, a pane's alpha says all. Over a mesh, it can only be taken for glass.
        glazed = (depth < surface) & (refracts | (surface < FAR))
        reflected = refracts * (REFLECTANCE + (1 - REFLECTANCE) * (1 - facing.clip(0, 1)) ** 4)
        found[..., 3] *= 1 - reflected
        found[..., :3] *= found[..., 3:4]
        passed = soften(np.where(glazed[..., None], found[..., :4], np.float32(1)))
        glass = widen(np.where(glazed, depth, FAR))
        pane = np.where((depth < surface) & ~glazed, depth, FAR)
        surface = np.minimum(surface, pane)
    if not engine_depth:
        pane = np.minimum(surface, glass)
    return Meshes(surface, glass, passed, pane, holdout, cover)


def layer_passes(meshes: Meshes, cuts: Cuts, fronts: list[Drawn]) -> dict[str, Floats]:
    starts, ends = spans(cuts, fronts)
    first, second, third, _ = (front.color for front in fronts)
    through = np.zeros_like(meshes.surface)
    glazed = (meshes.glass < meshes.surface)[..., None]
    if glazed.any():
        # The third layer lies between the glass and the next mesh: what passes moves before both.
        moved = (third - second) * meshes.passed
        third = np.where(glazed, second + moved, third)
        through = moved[..., 3] * glazed[..., 0]
        limit = np.where(glazed, meshes.glass[..., None] * BEFORE_GLASS, FAR)
        for depths in (starts, ends):
            np.minimum(depths[..., :3], limit, out=depths[..., :3])
    starts, ends = (np.log2(np.maximum(depths, 1e-9)) for depths in (starts, ends))
    stand_ins = np.log2(meshes.holdout), np.log2(meshes.pane), meshes.holdout_cover, through
    return dict(zip(passes.FRONTS, (first, second, third), strict=True)) | {
        passes.STARTS: np.minimum(starts, ends - THINNEST),
        passes.ENDS: ends,
        passes.STAND_INS: np.stack(stand_ins, axis=-1),
    }


def soften(image: Floats) -> Floats:
    return _filter(image, lambda before, here, after: (before + after) / 4 + here / 2)


def widen(depths: Floats) -> Floats:
    """By two pixels, as far as the engine's pixel filter may take a surface."""
    for _ in range(2):
        depths = _filter(depths, lambda *three: reduce(np.minimum, three))
    return depths


def _filter(image: Floats, combine: Callable[..., Floats]) -> Floats:
    """Combines each pixel with its two neighbours, down and then across."""
    for _ in range(2):
        padded = np.concatenate([image[:1], image, image[-1:]])
        image = combine(padded[:-2], image, padded[2:]).swapaxes(0, 1)
    return image

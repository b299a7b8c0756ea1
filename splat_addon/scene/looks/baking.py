"""Bakes how a scan looks into a Cloud, for an export."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...cloud import Cloud
from ...cloud.crop import without_transparent
from ...cloud.progress import in_turn, part
from ...cloud.rows import blank, copy_into, take, window
from ...cloud.threads import slabs
from ...render import Look, bake
from ...render.devices.blender import blender_device
from ..final import main_thread
from .recipe import Recipe, check_effects

SLICE = 1 << 16
"""Splats that are baked at a time, in about a twentieth of a second."""


def start_baking(stored: Cloud, recipe: Recipe, matrix_world: ArrayLike) -> Callable[[], Cloud]:
    """Refuses faulty effects, and returns the work, for any thread."""
    check_effects(recipe.errors)
    for use in filter(None, (recipe.generator, *recipe.effects)):
        use.function.check(blender_device())
    return partial(_baked, stored, recipe, np.array(matrix_world))


def _baked(stored: Cloud, recipe: Recipe, matrix: ArrayLike) -> Cloud:
    if recipe.generator is not None:
        with part(0, 0.3):
            made = _in_slices(blank(recipe.count, 0), matrix, Look(generator=recipe.generator))
            stored = without_transparent(made)
    with part(0.3, 0.4):
        cloud = replace(recipe.applied(stored, matrix), antialiased=recipe.look.antialiased)
    if recipe.effects:
        with part(0.4, 1):
            cloud = _in_slices(cloud, matrix, Look(modifiers=recipe.effects))
    return cloud if cloud.opacities is stored.opacities else without_transparent(cloud)


def _in_slices(cloud: Cloud, matrix: ArrayLike, look: Look) -> Cloud:
    """Blender's GPU is the main thread's, which serves the window between two slices."""
    baked = take(cloud, np.arange(len(cloud)))

    def bake_slice(rows: slice) -> None:
        made = main_thread.result_of(lambda: bake(blender_device(), cloud, matrix, look, rows=rows))
        copy_into(window(baked, rows), made)

    in_turn(bake_slice, slabs(len(cloud), SLICE))
    return baked

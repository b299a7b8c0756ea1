"""Bakes how a scan looks into a Cloud, for an export."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...cloud import Cloud
from ...cloud.crop import without_transparent
from ...cloud.rows import blank
from ...render import Look, bake
from ...render.devices.blender import blender_device
from .. import storage
from .recipe import Recipe, check_effects, recipe_of


def shown_cloud(obj: Any, matrix_world: ArrayLike, depsgraph: Any, owner: Any = None) -> Cloud:
    """The splats of an evaluated scan or instance as they are drawn, in their own space.

    Its crops, grade, SH degree and effects are baked in, but nothing that is the scene's or a
    view's. A scan with none of these comes back as it is stored.
    """
    return start_baking(storage.load(obj.data), recipe_of(obj, depsgraph, owner), matrix_world)()


def start_baking(stored: Cloud, recipe: Recipe, matrix_world: ArrayLike) -> Callable[[], Cloud]:
    """Does what needs Blender's GPU, and returns the rest of the work, for any thread."""
    check_effects(recipe.errors)
    matrix = np.array(matrix_world)
    if recipe.generator is not None:
        look = Look(generator=recipe.generator)
        stored = without_transparent(bake(blender_device(), blank(recipe.count, 0), matrix, look))
    if not recipe.effects:
        return partial(_finished, stored, recipe, matrix)
    look = Look(modifiers=recipe.effects)
    cloud = bake(blender_device(), recipe.applied(stored, matrix), matrix, look)
    return partial(without_transparent, replace(cloud, antialiased=recipe.look.antialiased))


def _finished(stored: Cloud, recipe: Recipe, matrix: ArrayLike) -> Cloud:
    cloud = replace(recipe.applied(stored, matrix), antialiased=recipe.look.antialiased)
    return cloud if cloud.opacities is stored.opacities else without_transparent(cloud)

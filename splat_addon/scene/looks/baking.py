"""Bakes how a scan looks into a Cloud, for an export."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...cloud import Cloud
from ...cloud.crop import without_transparent
from ...cloud.rows import blank
from ...errors import ModifierError
from ...render import Look, Use, bake
from ...render.devices.blender import blender_device
from .. import storage
from .recipe import recipe_of


def shown_cloud(obj: Any, matrix_world: ArrayLike, depsgraph: Any, owner: Any = None) -> Cloud:
    """The splats of an evaluated scan or instance as they are drawn, in their own space.

    Its crops, grade, SH degree and effects are baked in, but nothing that is the scene's or a
    view's. A scan with none of these comes back as it is stored.
    """
    recipe, matrix = recipe_of(obj, depsgraph, owner), np.array(matrix_world)
    errors = list(recipe.errors)
    if recipe.generator is None:
        stored = storage.load(obj.data)
    elif _compiles(recipe.generator, errors):
        look = Look(generator=recipe.generator)
        stored = bake(blender_device(), blank(recipe.count, 0), matrix, look)
    else:
        stored = blank(0, 0)
    cloud = recipe.applied(stored, matrix)
    if effects := tuple(use for use in recipe.effects if _compiles(use, errors)):
        cloud = bake(blender_device(), cloud, matrix, Look(modifiers=effects))
    notices = (*cloud.notices, *(f"An effect is left out. {error}" for error in errors))
    cloud = replace(cloud, antialiased=recipe.look.antialiased, notices=notices)
    is_whole = recipe.generator is None and cloud.opacities is stored.opacities
    return cloud if is_whole else without_transparent(cloud)


def _compiles(use: Use, errors: list[str]) -> bool:
    try:
        use.function.check(blender_device())
    except ModifierError as error:
        errors.append(str(error))
        return False
    return True

"""Reads a scan for a tool, whose work then needs no Blender."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...cloud import Array, Cloud
from ...cloud.select import visible_sample
from ...cloud.transform import transformed
from ...errors import SplatError
from .. import storage
from ..looks.recipe import Recipe, recipe_of


@dataclass(frozen=True)
class Scan:
    """What another thread needs of an object."""

    name: str
    cloud: Cloud
    recipe: Recipe
    matrix: Array

    def shown(self) -> Cloud:
        """Graded, and with cropped splats transparent."""
        return self.recipe.applied(self.cloud, self.matrix)

    def in_world(self, most: int) -> Cloud:
        """An even sample of the splats that show."""
        return transformed(visible_sample(self.shown(), most), self.matrix)

    def ungraded(self) -> "Scan":
        return replace(self, recipe=replace(self.recipe, grades=()))


def read_scan(obj: Any, depsgraph: Any, stored: bool = False) -> Scan:
    """After its modifiers, or with `stored` before them."""
    evaluated = obj.evaluated_get(depsgraph)
    data, matrix = (obj if stored else evaluated).data, np.array(evaluated.matrix_world, float)
    if not storage.holds_splats(data):
        raise SplatError(f"The modifiers of {obj.name} leave it no splats of its own.")
    if not np.linalg.det(matrix):
        raise SplatError(f"{obj.name} has a scale of 0.")
    return Scan(obj.name, storage.load_visible(data, 0), recipe_of(evaluated, depsgraph), matrix)

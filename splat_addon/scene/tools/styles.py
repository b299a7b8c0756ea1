"""The settings that scans may differ in when they are joined, and baking those that do."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ...cloud import Array, Cloud, Indices
from ...cloud.crop import Crop
from ...cloud.grade import NEUTRAL, Grade
from ...cloud.rows import take
from ...render import Look
from ..editing import animated_paths
from ..looks.crops import crops_of
from ..looks.recipe import Recipe
from ..settings import object_settings


@dataclass(frozen=True)
class Style:
    """It holds nothing of Blender's, and so outlives its object."""

    grade: Grade
    sh_degree: int
    crops: frozenset[Crop]
    """In the world."""
    shapes: frozenset[int]
    """The uids of the crops' empties."""


def style_of(obj: Any) -> Style:
    settings = object_settings(obj)
    shapes = frozenset(crop.object.session_uid for crop in settings.crops if crop.object)
    return Style(settings.grade, settings.sh_degree, frozenset(crops_of(obj)), shapes)


class Differences(NamedTuple):
    """Which settings one object cannot keep live for all its parts."""

    grade: bool
    sh_degree: bool
    crops: bool

    @classmethod
    def among(cls, styles: Iterable[Style]) -> "Differences":
        columns = zip(*((x.grade, x.sh_degree, x.crops) for x in styles), strict=True)
        return cls(*(len(set(values)) > 1 for values in columns))

    def baked(self, cloud: Cloud, style: Style, matrix_world: Array) -> tuple[Cloud, Indices]:
        """A part with these settings baked in, and its rows that its crops have left."""
        recipe = Recipe(
            Look(style.sh_degree) if self.sh_degree else Look(),
            world_crops=tuple(style.crops) if self.crops else (),
            grades=(style.grade,) if self.grade else (),
        )
        shown = recipe.applied(cloud, matrix_world)
        rows = np.flatnonzero((shown.opacities > 0) | (not recipe.world_crops))
        return take(shown, rows) if len(rows) < len(shown) else shown, rows

    def are_animated(self, obj: Any) -> bool:
        """If so, `reset` would not last."""
        names = [*asdict(NEUTRAL)] * self.grade + ["sh_degree"] * self.sh_degree
        return bool(animated_paths(obj) & {f"splats.{name}" for name in names})

    def reset(self, obj: Any) -> None:
        """For the object that has taken the baked parts."""
        settings = object_settings(obj)
        if self.grade:
            settings.grade = NEUTRAL
        if self.sh_degree:
            settings.sh_degree = 3
        if self.crops:
            for crop in settings.crops:
                crop.object = None

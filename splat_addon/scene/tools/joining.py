"""Makes one scan of several, which looks as they did together."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...cloud import Cloud
from ...cloud.grade import NEUTRAL
from ...cloud.neighbours import Indices
from ...cloud.progress import part, shares
from ...cloud.quaternions import Array
from ...cloud.rows import joined, take
from ...cloud.transform import transformed
from ...errors import SplatError
from .. import attributes, storage
from ..editing import animated_paths, check_rewritable
from ..final.hider import hiders
from ..looks.crops import entries_of
from ..looks.recipe import Recipe, is_generated, recipe_of
from ..settings import object_settings
from .applying import replace_splats
from .styles import style_of


@dataclass(frozen=True, eq=False)
class Part:
    cloud: Cloud
    recipe: Recipe
    """Only what is to be baked."""
    matrix: Array


class Join:
    """Into the first scan. A setting that all share stays live, and any other is baked."""

    def __init__(self, scans: list[Any], depsgraph: Any) -> None:
        self._scans = scans
        self._bakes_grade, self._bakes_degree, self._bakes_crops = (
            len(set(values)) > 1 for values in zip(*map(style_of, scans), strict=True)
        )
        self._check()
        evaluated = [scan.evaluated_get(depsgraph) for scan in scans]
        recipes = [recipe_of(scan, depsgraph) for scan in evaluated]
        self._parts = list(map(self._part, evaluated, recipes))
        self._notices: tuple[str, ...] = ()
        if any(recipe.effects for recipe in recipes):
            self._notices = (f"The effects of {scans[0].name} now act on all, and no others.",)

    def work(self) -> tuple[Cloud, list[Indices]]:
        """On any thread: the splats, and the rows of each scan that are among them."""
        into, rows = np.linalg.inv(self._parts[0].matrix), []
        clouds: list[Cloud] = []
        *spans, last = shares([1] * (len(self._parts) + 1))
        for each, span in zip(self._parts, spans, strict=True):
            with part(*span):
                cloud = each.recipe.applied(each.cloud, each.matrix)
                rows.append(np.flatnonzero((cloud.opacities > 0) | (not self._bakes_crops)))
                cloud = take(cloud, rows[-1]) if len(rows[-1]) < len(cloud) else cloud
                clouds.append(transformed(cloud, into @ each.matrix) if clouds else cloud)
        with part(*last):
            whole = joined(clouds)
        return replace(whole, notices=whole.notices + self._notices), rows

    def finish(self, cloud: Cloud, rows: list[Indices]) -> None:
        target, *others = self._scans
        fields = {field for scan in self._scans for field in storage.other_fields(scan.data)}
        columns = {
            field: [
                attributes.read(x.data, field)[y] for x, y in zip(self._scans, rows, strict=True)
            ]
            for field in fields
        }
        replace_splats(target, cloud)
        for field, values in columns.items():
            attributes.write(target.data, field, np.concatenate(values))
        shapes = {x.object for scan in self._scans for x in object_settings(scan).crops if x.object}
        self._reset(object_settings(target), cloud)
        _absorb(target, others)
        for shape in shapes:
            if object_settings(shape).crop_id and not (entries_of(shape) or shape.children):
                bpy.data.objects.remove(shape)

    def _check(self) -> None:
        check_rewritable(*self._scans)
        baked = [f"splats.{name}" for name in asdict(NEUTRAL)] * self._bakes_grade
        baked += ["splats.sh_degree"] * self._bakes_degree
        target = self._scans[0]
        if animated_paths(target) & set(baked):
            raise SplatError(
                f"The look of {target.name} is animated, and the others' is not the same."
            )
        if not target.matrix_world.determinant():
            raise SplatError(f"{target.name} has a scale of 0.")
        for scan in self._scans:
            if len(scan.modifiers) > len(hiders(scan)):
                raise SplatError(f"{scan.name} has modifiers. Apply or remove them first.")
            if is_generated(scan):
                raise SplatError(f"The splats of {scan.name} are generated, and cannot be joined.")

    def _part(self, evaluated: Any, recipe: Recipe) -> Part:
        cloud = replace(storage.load(evaluated.original.data), antialiased=recipe.look.antialiased)
        baked = replace(
            recipe,
            look=recipe.look if self._bakes_degree else replace(recipe.look, sh_degree=3),
            grades=recipe.grades * self._bakes_grade,
            crops=recipe.crops * self._bakes_crops,
        )
        return Part(cloud, baked, np.array(evaluated.matrix_world))

    def _reset(self, settings: Any, cloud: Cloud) -> None:
        settings.antialiased = cloud.antialiased
        if self._bakes_grade:
            settings.grade = NEUTRAL
        if self._bakes_degree:
            settings.sh_degree = 3
        if self._bakes_crops:
            for crop in settings.crops:
                crop.object = None


def _absorb(target: Any, others: list[Any]) -> None:
    """Deletes objects. What they carried stays where it is, as a child of `target`."""
    for other in others:
        for child in other.children:
            _hand_over(child, None if target in (child, *child.children_recursive) else target)
    data = {other.data for other in others}
    bpy.data.batch_remove(others)
    bpy.data.batch_remove([each for each in data if not each.users])


def _hand_over(child: Any, parent: Any) -> None:
    frame = child.parent.matrix_world @ child.matrix_parent_inverse
    child.parent = parent
    if parent:
        child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ frame
    else:
        child.matrix_basis = frame @ child.matrix_basis

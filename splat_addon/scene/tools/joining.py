"""Makes one scan of several, which looks as they did together."""

from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...cloud import Array, Cloud, Indices
from ...cloud.progress import part, shares
from ...cloud.rows import joined
from ...cloud.transform import transformed
from ...errors import SplatError
from .. import attributes, storage
from ..editing import check_rewritable
from ..final.hider import hiders
from ..looks.crops import entries_of
from ..looks.recipe import is_generated, recipe_of
from ..settings import object_settings
from .applying import replace_splats
from .styles import Differences, Style, style_of


class Part(NamedTuple):
    cloud: Cloud
    style: Style
    matrix: Array


class Join:
    """Into the first scan. A setting that all share stays live, and any other is baked."""

    def __init__(self, scans: list[Any], depsgraph: Any) -> None:
        self._scans = scans
        self._differences = Differences.among(map(style_of, scans))
        self._check()
        self._parts = list(map(_part, scans))
        recipes = [recipe_of(scan.evaluated_get(depsgraph), depsgraph) for scan in scans]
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
                cloud, kept = self._differences.baked(*each)
                rows.append(kept)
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
        object_settings(target).antialiased = cloud.antialiased
        self._differences.reset(target)
        _absorb(target, others)
        for shape in shapes:
            if object_settings(shape).crop_id and not (entries_of(shape) or shape.children):
                bpy.data.objects.remove(shape)

    def _check(self) -> None:
        check_rewritable(*self._scans)
        target = self._scans[0]
        if self._differences.are_animated(target):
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


def _part(scan: Any) -> Part:
    cloud = replace(storage.load(scan.data), antialiased=object_settings(scan).antialiased)
    return Part(cloud, style_of(scan), np.array(scan.matrix_world))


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

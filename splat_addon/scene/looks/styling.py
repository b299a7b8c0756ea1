"""How one depsgraph's scans are drawn: their recipes, and what the scene and the view add."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import bpy

from ...render import Blank, Look, SplatData, Use
from ...render.effects import uses
from ...render.effects.library import VIEWS
from ..cache import REACH, Claim, Upload
from ..changes import changes
from ..settings import is_enabled, object_settings, scene_settings
from ..visibility import is_holdout
from . import scripts
from .attached import attached_to
from .crops import note_deleted_crops
from .highlights import highlights_of
from .recipe import Recipe, bulk_of, read_recipe, seconds, values_of

ANYWHERE = 1e18
"""The reach of splats that a function may take anywhere. Infinity times a matrix would be NaN."""

_bulks: WeakKeyDictionary[Upload, uses.Box] = WeakKeyDictionary()
_blanks: WeakValueDictionary[int, Blank] = WeakValueDictionary()
_numbers_in_render: dict[int, int] = {}


@dataclass(frozen=True)
class Styled:
    """What all instances of one geometry, under one visible object, have in common."""

    claim: Claim
    data: SplatData | Blank
    """The claim's, or a Blank for a generator."""
    look: Look
    reach: float
    """How far its splats can show outside the box around the stored centres."""
    errors: tuple[str, ...]
    """The recipe's."""


class Stylist:
    """Lasts for one walk. `scene` is the user's, which a helper's depsgraph does not have."""

    def __init__(self, depsgraph: Any, scene: Any, space: Any) -> None:
        self.depsgraph, self.scene, self._space = depsgraph, scene, space
        self._settings = scene_settings(scene)

    def style(self, obj: Any, owner: Any, claim: Claim) -> Styled:
        depsgraph, upload = self.depsgraph, claim.upload
        scan = obj.original.evaluated_get(depsgraph)
        recipe = read_recipe(obj, owner, depsgraph, lambda: _bulk(upload, obj.data))
        look, tints = recipe.drawn(), []
        if self._settings.view_mode == "SCANS":
            number = self._numbers.get(scan.original.session_uid, len(self._numbers))
            tints.append(uses.tinting_by_number(number))
        if depsgraph.mode == "RENDER":
            mask = object_settings(scan).mask or object_settings(owner).mask
            holdout = obj.is_holdout or is_holdout(owner, depsgraph)
        else:
            # The viewport outlines its mask.
            mask, holdout = owner.original.select_get(view_layer=depsgraph.view_layer), False
            tints += highlights_of(obj, self._space)
            self._follow(scan, owner, recipe)
        look = replace(look, mask=mask, holdout=holdout, modifiers=(*look.modifiers, *tints))
        if recipe.generator is not None:
            data = _blanks.setdefault(recipe.count, Blank(recipe.count))
            return Styled(claim, data, look, ANYWHERE, recipe.errors)
        return Styled(claim, upload.data, look, self._reach(upload, recipe), recipe.errors)

    def _reach(self, upload: Upload, recipe: Recipe) -> float:
        if (
            recipe.effects
            or attached_to(self.scene).modifiers
            or attached_to(self._space).modifiers
        ):
            return ANYWHERE
        # A splat that falls off less than a Gaussian shows further out.
        flatness = self._settings.max_deviation / REACH if self._settings.falloff < 1 else 1
        return upload.reach * recipe.size * flatness

    def _follow(self, scan: Any, owner: Any, recipe: Recipe) -> None:
        """Has the viewport look again at changes that the depsgraph does not pass on."""
        frame = self.depsgraph.scene.frame_current_final if recipe.is_timed else None
        for holder in {scan.original, owner.original}:
            settings = object_settings(holder)
            changes.rely(holder, [crop.object for crop in settings.crops if crop.object], frame)
            if settings.effects.script.text:
                scripts.follow(holder)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return _numbers_in_render if self.depsgraph.mode == "RENDER" else _scan_numbers()


def prepare_render() -> None:
    """On the main thread. It notes what a render's Stylist cannot find in the depsgraph."""
    note_deleted_crops()
    _numbers_in_render.clear()
    _numbers_in_render.update(_scan_numbers())


def view_modifiers(scene: Any, space: Any) -> tuple[Use, ...]:
    """Those that act on all splats of a scene, or of one of its viewports."""
    modifiers = attached_to(scene).modifiers + attached_to(space).modifiers
    settings = scene_settings(scene)
    if view := VIEWS.get(settings.view_mode.lower()):
        values = values_of(view, getattr(settings.views, view.name))
        return (*modifiers, uses.using(view, values, seconds(scene)))
    return modifiers


def _scan_numbers() -> dict[int, int]:
    """By uid. Scans are counted by name, which is the same in every viewport and render."""
    scans = (obj for obj in bpy.data.objects if obj.users and is_enabled(obj))
    return {obj.session_uid: number for number, obj in enumerate(scans)}


def _bulk(upload: Upload, data: Any) -> uses.Box:
    if upload not in _bulks:
        _bulks[upload] = bulk_of(data)
    return _bulks[upload]

"""What an object's settings do to its splats, read once for the shader and for an export alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import prod
from typing import Any

from numpy.typing import ArrayLike

from ...cloud import Cloud
from ...cloud.crop import Crop, bulk_box, faded, seen_from
from ...cloud.grade import NEUTRAL, Grade, graded
from ...cloud.rows import cut_to_degree
from ...errors import ModifierError
from ...render import Look, Use
from ...render.effects import uses
from ...render.effects.library import EFFECTS, GENERATORS, Effect
from .. import attributes, storage
from ..settings import object_settings
from .attached import attached_to
from .crops import crops_of

type Values = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """In the order of the work. It holds nothing of Blender's."""

    look: Look
    """The settings that are neither modifiers nor part of a Grade."""
    generator: Use | None = None
    count: int = 0
    """Of the splats that the generator makes."""
    crops: tuple[Crop, ...] = ()
    """In the scan's own space."""
    world_crops: tuple[Crop, ...] = ()
    grades: tuple[Grade, ...] = ()
    effects: tuple[Use, ...] = ()
    """Modifiers with their values. They may take splats anywhere."""
    is_timed: bool = False
    """Whether it changes with the frame even without keyframes."""
    errors: tuple[str, ...] = ()
    """Of the effects that are left out, since their uniforms are faulty."""

    @property
    def size(self) -> float:
        return prod(grade.size for grade in self.grades)

    def drawn(self) -> Look:
        """With a modifier only for what is in use."""
        spaces = {"OBJECT": self.crops, "WORLD": self.world_crops}
        modifiers = (
            *(uses.cropping(crops, space) for space, crops in spaces.items() if crops),
            *(uses.grading(x) for x in self.grades if x.changes_color or x.size != 1),
            *self.effects,
        )
        opacity = prod(grade.opacity for grade in self.grades)
        return replace(self.look, opacity=opacity, generator=self.generator, modifiers=modifiers)

    def applied(self, cloud: Cloud, matrix_world: ArrayLike) -> Cloud:
        """All but the generator and the effects, on any thread. Cropped splats turn transparent."""
        if cloud.sh_degree > self.look.sh_degree:
            cloud = cut_to_degree(cloud, self.look.sh_degree)
        cloud = faded(faded(cloud, self.crops), seen_from(self.world_crops, matrix_world))
        for grade in self.grades:
            cloud = graded(cloud, grade)
        return cloud


def recipe_of(obj: Any, depsgraph: Any, owner: Any = None) -> Recipe:
    """Of an evaluated scan, or of an instance's object with the object that instances it."""
    return read_recipe(obj, owner or obj, depsgraph, cache(partial(bulk_of, obj.data)))


def read_recipe(obj: Any, owner: Any, depsgraph: Any, bulk: Callable[[], uses.Box]) -> Recipe:
    """For evaluated splats, which are an instance unless `owner` is `obj`.

    An instance looks as its scan does, and then takes the settings of the object that instances
    it. `bulk` is called only if an effect needs it.
    """
    # An instance's object is a temporary copy: settings first made on it would never be freed.
    scan = obj.original.evaluated_get(depsgraph)
    holders = [scan] if scan.original == owner.original else [scan, owner]
    # The splats that an object's own nodes instance lie all over its space.
    is_instancer = obj != owner
    in_own_space = len(holders) == 2 or not is_instancer
    generator, count, effects, is_timed, errors = None, 0, [], False, []
    for holder in holders:
        for effect, values, number in _switched_on(holder):
            is_timed |= "time" in effect.supplied
            try:
                use = uses.using(effect, values, seconds(depsgraph.scene), bulk)
            except ModifierError as error:
                errors.append(str(error))
                continue
            if effect.generates:
                generator, count = use, number
            else:
                effects.append(use)
        attached = attached_to(holder)
        effects += attached.modifiers
        if attached.generator is not None:
            generator, count = attached.generator, attached.count
    settings = object_settings(scan)
    grades = (object_settings(holder).grade for holder in holders)
    return Recipe(
        Look(settings.sh_degree, antialiased=settings.antialiased, **settings.overrides),
        generator,
        count,
        crops_of(scan, depsgraph, scan.matrix_world) if in_own_space else (),
        crops_of(owner, depsgraph) if is_instancer else (),
        tuple(grade for grade in grades if grade != NEUTRAL),
        tuple(effects),
        is_timed,
        tuple(errors),
    )


def check_effects(errors: Sequence[str]) -> None:
    """Only the viewport goes on without a faulty effect, since its text may be half typed."""
    if errors:
        raise ModifierError(f"Mend this effect, or turn it off. {errors[0]}")


def is_generated(obj: Any) -> bool:
    """Whether a generator's splats are drawn in place of those that the object stores."""
    switched_on = any(effect.generates for effect, _, _ in _switched_on(obj))
    return switched_on or attached_to(obj).generator is not None


def bulk_of(data: Any) -> uses.Box:
    return bulk_box(attributes.read(data, storage.POSITION))


def seconds(scene: Any) -> float:
    return float(scene.frame_current_final * scene.render.fps_base / scene.render.fps)


def values_of(effect: Effect, group: Any) -> Values:
    """Of a shipped effect's controls."""
    values = {control.name: getattr(group, control.name) for control in effect.controls}
    return {name: x if isinstance(x, int | float) else x[:] for name, x in values.items()}


def _switched_on(obj: Any) -> Iterator[tuple[Effect, Values, int]]:
    """Each effect, its values, and its count if it is a generator."""
    groups = object_settings(obj).effects
    for name, effect in (GENERATORS | EFFECTS).items():
        if (group := getattr(groups, name)).enabled:
            yield effect, values_of(effect, group), group.count if effect.generates else 0
    script = groups.script
    if script.enabled and (own := script.effect):
        values = {control.name: script.value_of(control) for control in own.controls}
        yield own, {name: x for name, x in values.items() if x is not None}, script.count

"""`object.splats.effects` and `scene.splats.views`: a group for each effect, made from its GLSL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy import props

from ...render.effects.library import COUNT, EFFECTS, GENERATORS, VIEWS, Effect
from ...render.effects.parameters import Parameter
from .common import FIXED, LIVE, OVERRIDABLE, number_for

SUBTYPES = {"color": "COLOR_GAMMA", "direction": "XYZ", "distance": "DISTANCE", "angle": "ANGLE"}
VECTOR_KINDS = ("color", "direction")
LONGEST_NAME = 63
"""In bytes, of a custom property. A uniform with a longer one keeps its default."""


def appearance(control: Parameter) -> dict[str, Any]:
    """What `bpy.props` and a custom property's UI both take."""
    limits = {"min": control.least, "max": control.most}
    kind = (
        control.kind if (np.size(control.default) > 2) == (control.kind in VECTOR_KINDS) else None
    )
    if kind == "color":
        limits = {"min": 0, "soft_max": 1}
    found = {name: value for name, value in limits.items() if value is not None}
    if isinstance(control.default, int):
        return {**found, "default": control.default, "description": control.description}
    is_vector = isinstance(control.default, tuple)
    plain = "FACTOR" if len(found) == 2 and not is_vector else "NONE"
    subtype = SUBTYPES[kind] if kind else plain
    style = {"subtype": subtype, "precision": 3, "step": 1}
    return {**found, **style, "default": control.default, "description": control.description}


def _property(control: Parameter) -> Any:
    options = {"name": control.label, **appearance(control), **LIVE}
    if isinstance(control.default, tuple):
        return props.FloatVectorProperty(size=len(control.default), **options)
    whole = isinstance(control.default, int)
    return props.IntProperty(**options) if whole else props.FloatProperty(**options)


def _group(name: str, properties: Mapping[str, Any]) -> type:
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": dict(properties)})


def _effect_group(effect: Effect, **others: Any) -> type:
    controls = {control.name: _property(control) for control in effect.controls}
    return _group(f"SplatEffect_{effect.name}", controls | others)


def _holder(name: str, groups: Mapping[str, type]) -> type:
    pointers = {
        key: props.PointerProperty(type=group, override=OVERRIDABLE)
        for key, group in groups.items()
    }
    return _group(name, pointers)


def _switch(effect: Effect) -> Any:
    return props.BoolProperty(name=effect.label, description=effect.description, **LIVE)


def _count() -> Any:
    return props.IntProperty(name=COUNT.label, soft_max=100_000, **appearance(COUNT), **LIVE)


def _text_chosen(script: Any, _context: Any) -> None:
    script.add_controls()


class SplatUniforms(bpy.types.PropertyGroup):
    """Holds a custom property for each control of a script."""


class SplatScript(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        enabled: bool
        text: Any
        space: str
        count: int
        uniforms: Any
    else:
        enabled: props.BoolProperty(
            name="GLSL", description="Modify or generate splats with your own function", **LIVE
        )
        text: props.PointerProperty(
            name="Text",
            description="GLSL with a `modify` or a `generate` function. Edits show as you type",
            type=bpy.types.Text,
            update=_text_chosen,
            override=OVERRIDABLE,
        )
        space: props.EnumProperty(
            name="Space",
            description="The space in which the function sees positions and shapes",
            items=[
                ("OBJECT", "Object", "The scan's own, which moves with it", 0),
                ("WORLD", "World", "The scene's", 1),
                ("VIEW", "View", "The camera's: X right, Y down and Z forward", 2),
            ],
            **FIXED,
        )
        count: _count()
        uniforms: props.PointerProperty(type=SplatUniforms, override=OVERRIDABLE)

    @property
    def effect(self) -> Effect | None:
        # The depsgraph's copy of a text does not follow typing.
        text = self.text and self.text.original
        return text and Effect.of(text.name, text.as_string(), self.space)

    def value_of(self, control: Parameter) -> Any:
        """None if there is no such value, or if it was made for a uniform of another type."""
        value = self.uniforms.get(control.name)
        if isinstance(control.default, tuple):
            fits = hasattr(value, "to_list") and len(value) == len(control.default)
            return tuple(value) if fits else None
        return value if type(value) is type(control.default) else None

    def add_controls(self) -> None:
        """Values stay when their uniform goes, since it may be only half retyped."""
        for control in effect.controls if (effect := self.effect) else ():
            if len(control.name.encode()) > LONGEST_NAME:
                continue
            if self.value_of(control) is None:
                self.uniforms.pop(control.name, None)
                self.uniforms[control.name] = control.default
            self.uniforms.id_properties_ui(control.name).update(**appearance(control))


_GROUPS = {
    **{
        name: _effect_group(each, enabled=_switch(each), count=_count())
        for name, each in GENERATORS.items()
    },
    **{name: _effect_group(each, enabled=_switch(each)) for name, each in EFFECTS.items()},
    "script": SplatScript,
}
_VIEW_GROUPS = {name: _effect_group(each) for name, each in VIEWS.items()}

SplatEffects = _holder("SplatEffects", _GROUPS)
SplatViews = _holder("SplatViews", _VIEW_GROUPS)
CLASSES = (SplatUniforms, *_GROUPS.values(), *_VIEW_GROUPS.values(), SplatEffects, SplatViews)

VIEW_MODES = [
    ("COLOR", "Color", "Show the scans in their own colours", 0),
    ("SCANS", "Scans", "Tint each scan a colour of its own, which shows seams and overlaps", 1),
    *((x.name.upper(), x.label, x.description, number_for(x.name)) for x in VIEWS.values()),
]

"""The controls of effects, which their GLSL names."""

from typing import Any

from ..render.effects.library import EFFECTS, GENERATORS, Effect
from ..scene.looks import scripts
from .layouts import message, properties


def draw_controls(layout: Any, effect: Effect, group: Any) -> None:
    properties(layout, group, (control.name for control in effect.controls))


def draw_generators(layout: Any, groups: Any) -> None:
    for name, effect in GENERATORS.items():
        if (group := getattr(groups, name)).enabled:
            properties(layout, group, ["count"])
            draw_controls(layout, effect, group)


def draw_effects(layout: Any, context: Any, settings: Any) -> None:
    for name, effect in EFFECTS.items():
        group = getattr(settings.effects, name)
        if body := _switched(layout, name, group):
            draw_controls(body, effect, group)
    if body := _switched(layout, "script", settings.effects.script):
        _draw_script(body, context, settings.effects.script)


def _switched(layout: Any, name: str, group: Any) -> Any:
    """The body of a subpanel with the effect's switch in its header, or None while it is closed."""
    header, body = layout.panel(f"splats_effect_{name}", default_closed=True)
    header.prop(group, "enabled")
    if body:
        body.active = group.enabled
    return body


def _draw_script(layout: Any, context: Any, script: Any) -> None:
    layout.template_ID(script, "text", new="splat.new_script", open="text.open")
    if (effect := script.effect) is None:
        return
    column = properties(layout, script, ["count" if effect.generates else "space"])
    for control in effect.controls:
        if script.value_of(control) is not None:
            column.prop(script.uniforms, f'["{control.name}"]', text=control.label)
    if error := scripts.error_of(effect):
        message(layout, context, error, alert=True)

"""The Level of Detail section of the scene's panel."""

from typing import Any

from ..scene.settings import scene_settings
from .layouts import properties, section


def level_of_detail(layout: Any, scene: Any) -> None:
    if body := section(layout, "Level of Detail"):
        settings = scene_settings(scene).detail
        names = ("mode", "budget") if settings.mode == "BUDGET" else ("mode",)
        column = properties(body, settings, names)
        column.use_property_decorate = False
        row = column.row(align=True, heading="Limit Renders")
        row.prop(settings, "use_render", text="")
        value = row.row()
        value.active = settings.use_render
        value.prop(settings, "render_budget", text="")

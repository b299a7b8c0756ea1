"""The Level of Detail section of the scene's panel."""

from typing import Any

from ..scene.settings import scene_settings
from .layouts import properties, section, switched


def level_of_detail(layout: Any, scene: Any) -> None:
    if body := section(layout, "Level of Detail"):
        settings = scene_settings(scene).detail
        names = ("mode", "budget") if settings.mode == "BUDGET" else ("mode",)
        column = properties(body, settings, names)
        column.use_property_decorate = False
        switched(column, "Limit Renders", settings, "use_render", "render_budget")

"""Pieces that several panels are made of."""

import textwrap
from collections.abc import Iterable
from typing import Any

from ..scene.settings import overrides

CHARACTER_WIDTH = 7
"""In pixels at a UI scale of 1, roughly."""


class InProperties:
    bl_label = "Splats"
    bl_space_type: Any = "PROPERTIES"
    bl_region_type: Any = "WINDOW"


class InSidebar:
    bl_category = "Splats"
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"


def properties(layout: Any, group: Any, names: Iterable[str]) -> Any:
    column = layout.column()
    column.use_property_split = True
    for name in names:
        column.prop(group, name)
    return column


def section(layout: Any, label: str, closed: bool = True) -> Any:
    """The body of a subpanel, or None while it is closed."""
    header, body = layout.panel(f"splats_{label}", default_closed=closed)
    header.label(text=label)
    return body


def overriding(layout: Any, settings: Any) -> None:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in overrides.NAMES:
        heading = settings.bl_rna.properties[name].name
        switched(column, heading, settings, f"use_{name}", name).prop_decorator(settings, name)


def switched(layout: Any, heading: str, settings: Any, switch: str, name: str) -> Any:
    """A row with a checkbox, and the value that it puts to use."""
    row = layout.row(align=True, heading=heading)
    row.prop(settings, switch, text="")
    value = row.row()
    value.active = getattr(settings, switch)
    value.prop(settings, name, text="")
    return row


def table(layout: Any, rows: dict[str, object]) -> None:
    column = layout.column(align=True)
    for name, value in rows.items():
        split = column.split(factor=0.4)
        label = split.row()
        label.alignment = "RIGHT"
        label.label(text=name)
        split.label(text=str(value))


def message(layout: Any, context: Any, text: str, alert: bool = False) -> None:
    scale = CHARACTER_WIDTH * (context.preferences.system.ui_scale or 1)
    box = layout.box().column(align=True)
    box.alert = alert
    for line in textwrap.wrap(text, max(int(context.region.width / scale) - 6, 10)):
        box.label(text=line)

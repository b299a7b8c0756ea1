"""The controls of crops, seen from a scan or from the empty that crops."""

from typing import Any

from ..scene.looks.crops import entries_of


def draw_add_crop(layout: Any) -> None:
    row = layout.row(align=True)
    row.operator("splat.add_crop", text="Add Box", icon="CUBE").shape = "BOX"
    row.operator("splat.add_crop", text="Add Sphere", icon="SPHERE").shape = "SPHERE"


def draw_crops(layout: Any, settings: Any) -> None:
    for entry in settings.crops:
        if entry.exists:
            box = layout.box()
            row = box.row(align=True)
            row.prop(entry, "enabled", text="")
            row.prop(entry, "object", text="")
            _draw_entry(box, entry)


def draw_shape(layout: Any, shape: Any) -> None:
    layout.label(text="Move, rotate and scale it: G, R, S", icon="INFO")
    row = layout.row(align=True)
    row.prop_enum(shape, "empty_display_type", "CUBE", text="Box")
    row.prop_enum(shape, "empty_display_type", "SPHERE")
    for entry in entries_of(shape):
        box = layout.box()
        box.prop(entry, "enabled", text=entry.id_data.name, translate=False)
        _draw_entry(box, entry)


def _draw_entry(layout: Any, entry: Any) -> None:
    column = layout.column()
    column.use_property_split, column.active = True, entry.enabled
    column.row().prop(entry, "keep", expand=True)
    column.prop(entry, "softness")

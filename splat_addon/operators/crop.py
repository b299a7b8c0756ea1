"""Adds crops to scans."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from ..scene.editing import select_only
from ..scene.hooks import add_classes, viewport_of
from ..scene.looks import crops
from ..scene.settings.crops import KEEP_ITEMS, SOFTNESS
from ..scene.visibility import may_show_splats
from .reporting import attempt

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class _Cropping:
    bl_options: Any = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        keep: str
        softness: float
    else:
        keep: EnumProperty(name="Keep", description="Which side stays", items=KEEP_ITEMS)
        softness: FloatProperty(
            name="Soft Edge", description=SOFTNESS, min=0, max=1, subtype="FACTOR"
        )


class SPLAT_OT_add_crop(_Cropping, bpy.types.Operator):
    """Hide a part of the selected scans by a shape that you can move, scale and animate"""

    bl_idname = "splat.add_crop"
    bl_label = "Add Crop"

    if TYPE_CHECKING:
        shape: str
    else:
        shape: EnumProperty(
            name="Shape",
            description="The shape that crops",
            items=[("BOX", "Box", "A box"), ("SPHERE", "Sphere", "A sphere or an ellipsoid")],
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a scan, in Object Mode")
        return context.mode == "OBJECT" and bool(_scans(context))

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: self._add(context))

    def _add(self, context: Any) -> None:
        sphere, inside = self.shape == "SPHERE", self.keep == "INSIDE"
        shape = crops.add_crop(_scans(context), None, sphere, inside, self.softness)
        if (space := viewport_of(context)) and space.local_view:
            context.view_layer.update()
            shape.local_view_set(space, True)
        select_only(context, [shape])


class SPLAT_OT_use_crop(_Cropping, bpy.types.Operator):
    """Crop the selected scans by the selected empties"""

    bl_idname = "splat.use_crop"
    bl_label = "Crop by Selected"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a scan and an empty")
        return bool(_shapes(context) and _scans(context))

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        chosen, inside = (_scans(context), _shapes(context)), self.keep == "INSIDE"
        return attempt(self, lambda: crops.use_crops(*chosen, inside, self.softness))


def _scans(context: Any) -> list[Any]:
    """The active one first. With only a crop selected, they are the scans that it crops."""
    active = context.object
    chosen = dict.fromkeys(filter(None, [active, *context.selected_objects]))
    scans = list(filter(may_show_splats, chosen))
    return scans or ([entry.id_data for entry in crops.entries_of(active)] if active else [])


def _shapes(context: Any) -> list[Any]:
    return [x for x in context.selected_objects if x.type == "EMPTY" and not x.instance_collection]


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_add_crop, SPLAT_OT_use_crop)

"""Selects splats by their values. From Object Mode, each of these goes into Edit Mode."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty

from ..cloud import Mask
from ..cloud.select import by_color, sizes
from ..scene.editing import check_editable, is_scan, one_per_data, selected_scans
from ..scene.hooks import add_classes
from ..scene.tools.reading import Scan, read_scan
from ..scene.tools.selection import select
from .background import BackgroundOperator
from .tool import OnScan

SIDES = [
    ("BELOW", "Below", "Select the splats that have less"),
    ("ABOVE", "Above", "Select the splats that have as much or more"),
]
SIDE = "Which side of the threshold to select"


class Selecting(OnScan):
    """A mix-in for a BackgroundOperator whose work returns a mask for each of `scans`."""

    modes = ("OBJECT", "EDIT_POINTCLOUD")

    if TYPE_CHECKING:
        mode: str
        report: Any
    else:
        mode: EnumProperty(
            name="Mode",
            description="What becomes of the selection so far",
            items=[
                ("SET", "Set", "Replace it"),
                ("ADD", "Extend", "Add to it"),
                ("SUB", "Subtract", "Take away from it"),
                ("AND", "Intersect", "Keep only what is in both"),
            ],
            options={"SKIP_SAVE"},
        )

    def scans(self, context: Any) -> list[Any]:
        others = selected_scans(context) if context.mode == "OBJECT" else context.objects_in_mode
        scans = one_per_data(filter(is_scan, (*others, context.active_object)))
        check_editable(*(scan.data for scan in scans))
        return scans

    def each(self, context: Any, test: Callable[[Scan], Mask]) -> Callable[[], list[Mask]]:
        depsgraph = context.evaluated_depsgraph_get()
        scans = [read_scan(scan, depsgraph, stored=True) for scan in self.scans(context)]
        return lambda: list(map(test, scans))

    def apply(self, context: Any, result: list[Mask]) -> None:
        pairs = zip(self.scans(context), result, strict=True)
        if context.mode == "OBJECT":
            bpy.ops.object.mode_set(mode="EDIT")
        count = sum(select(scan.data, mask, self.mode) for scan, mask in pairs)
        self.report({"INFO"}, f"{count:,} splats are selected.")


class SPLAT_OT_select_by_opacity(Selecting, BackgroundOperator):
    """Select the splats that are fainter, or more opaque, than a threshold"""

    bl_idname = "splat.select_by_opacity"
    bl_label = "Select by Opacity"

    if TYPE_CHECKING:
        side: str
        opacity: float
    else:
        side: EnumProperty(name="Side", description=SIDE, items=SIDES)
        opacity: FloatProperty(
            name="Opacity",
            description="The threshold, for each splat's own opacity",
            default=0.05,
            min=0,
            max=1,
            subtype="FACTOR",
        )

    def prepare(self, context: Any) -> Callable[[], list[Mask]]:
        side, opacity = self.side, self.opacity
        return self.each(context, lambda scan: _on_side(side, opacity, scan.cloud.opacities))


class SPLAT_OT_select_by_size(Selecting, BackgroundOperator):
    """Select the splats that are longer, or shorter, than a threshold"""

    bl_idname = "splat.select_by_size"
    bl_label = "Select by Size"

    if TYPE_CHECKING:
        side: str
        size: float
    else:
        side: EnumProperty(name="Side", description=SIDE, items=SIDES, default="ABOVE")
        size: FloatProperty(
            name="Size",
            description="The threshold, for twice a splat's longest standard deviation in the "
            "world. It starts at the largest hundredth of the splats",
            min=0,
            step=0.1,
            precision=4,
            subtype="DISTANCE",
            options={"SKIP_SAVE"},
        )

    def prepare(self, context: Any) -> Callable[[], list[Mask]]:
        if not self.properties.is_property_set("size"):
            active = read_scan(context.active_object, context.evaluated_depsgraph_get(), True)
            self.size = float(np.nanquantile(np.append(_world_sizes(active), 0), 0.99))
        side, size = self.side, self.size
        return self.each(context, lambda scan: _on_side(side, size, _world_sizes(scan)))


class SPLAT_OT_select_by_color(Selecting, BackgroundOperator):
    """Select the splats that are near a colour"""

    bl_idname = "splat.select_by_color"
    bl_label = "Select by Color"

    if TYPE_CHECKING:
        color: tuple[float, float, float]
        tolerance: float
    else:
        color: FloatVectorProperty(
            name="Color",
            description="As it is displayed, with the scan's grade",
            default=(1, 1, 1),
            min=0,
            max=1,
            subtype="COLOR_GAMMA",
        )
        tolerance: FloatProperty(
            name="Tolerance",
            description="How far red, green and blue may each be from the colour",
            default=0.15,
            min=0,
            max=1,
            subtype="FACTOR",
        )

    def prepare(self, context: Any) -> Callable[[], list[Mask]]:
        near = partial(by_color, color=self.color[:], tolerance=self.tolerance)
        return self.each(context, lambda scan: near(scan.shown()))


def _on_side(side: str, threshold: float, values: Any) -> Mask:
    mask: Mask = values < threshold if side == "BELOW" else values >= threshold
    return mask


def _world_sizes(scan: Scan) -> Any:
    return sizes(scan.cloud) * np.cbrt(abs(np.linalg.det(scan.matrix[:3, :3])))


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_select_by_opacity, SPLAT_OT_select_by_size, SPLAT_OT_select_by_color)

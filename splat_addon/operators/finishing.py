"""Apply, Join and the proxy."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import BoolProperty, IntProperty

from ..cloud import Cloud
from ..cloud.progress import in_turn
from ..cloud.proxy import FINEST, Shell, proxy
from ..cloud.transform import transformed
from ..errors import SplatError
from ..scene import storage
from ..scene.hooks import add_classes
from ..scene.tools.applying import basis_without, matrix_to_bake, take_baked
from ..scene.tools.joining import Join
from ..scene.tools.proxies import set_proxy
from ..scene.tools.reading import read_scan
from .background import BackgroundOperator
from .tool import OnScan, chosen_scans


class SPLAT_OT_apply_transform(OnScan, BackgroundOperator):
    """Bake the selected scans' transforms into their splats' positions, shapes and colours"""

    bl_idname = "splat.apply_transform"
    bl_label = "Apply Transform"

    if TYPE_CHECKING:
        location: bool
        rotation: bool
        scale: bool
    else:
        location: BoolProperty(name="Location", description="Bake the location", default=True)
        rotation: BoolProperty(name="Rotation", description="Bake the rotation", default=True)
        scale: BoolProperty(name="Scale", description="Bake the scale", default=True)

    def prepare(self, context: Any) -> Callable[[], list[Cloud]]:
        self._bases = {
            scan: basis_without(scan, self.location, self.rotation, self.scale)
            for scan in chosen_scans(context)
        }
        matrices = [np.array(matrix_to_bake(*pair)) for pair in self._bases.items()]
        clouds = [storage.load(scan.data) for scan in self._bases]
        return lambda: in_turn(transformed, clouds, matrices)

    def apply(self, _context: Any, result: list[Cloud]) -> None:
        for (scan, basis), cloud in zip(self._bases.items(), result, strict=True):
            take_baked(scan, cloud, basis)
        self.warn({notice for cloud in result for notice in cloud.notices})


class SPLAT_OT_join(OnScan, BackgroundOperator):
    """Join the selected scans into the active one. Grades and crops that differ are baked in"""

    bl_idname = "splat.join"
    bl_label = "Join Scans"

    def prepare(self, context: Any) -> Callable[[], Any]:
        if len(scans := chosen_scans(context)) < 2:
            raise SplatError("Select at least two scans to join.")
        self._join = Join(scans, context.evaluated_depsgraph_get())
        return self._join.work

    def apply(self, _context: Any, result: Any) -> None:
        cloud, rows = result
        self._join.finish(cloud, rows)
        # The redo panel keeps this operator, which must not keep the splats.
        del self._join
        self.warn(cloud.notices)


class SPLAT_OT_add_proxy(OnScan, BackgroundOperator):
    """Build an unseen mesh on each selected scan, for shadows, snapping and collisions"""

    bl_idname = "splat.add_proxy"
    bl_label = "Catch Shadows"

    if TYPE_CHECKING:
        resolution: int
    else:
        resolution: IntProperty(
            name="Resolution",
            description="How many faces lie along the scan's longest side. 0 goes by its number of "
            "splats",
            min=0,
            max=FINEST,
        )

    def prepare(self, context: Any) -> Callable[[], list[Shell]]:
        depsgraph, resolution = context.evaluated_depsgraph_get(), self.resolution
        scans = [read_scan(scan, depsgraph) for scan in chosen_scans(context)]
        return lambda: in_turn(lambda scan: proxy(scan.shown(), resolution), scans)

    def apply(self, context: Any, result: list[Shell]) -> None:
        for scan, shell in zip(chosen_scans(context), result, strict=True):
            set_proxy(scan, shell)
        faces = sum(len(shell.quads) for shell in result)
        self.report({"INFO"}, f"Built a proxy of {faces:,} faces. Shadows show in final renders.")


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_apply_transform, SPLAT_OT_join, SPLAT_OT_add_proxy)

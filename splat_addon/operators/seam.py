"""Match Color and Blend Seam, for scans that are aligned."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty

from ..cloud import Floats
from ..cloud.grade import Grade
from ..cloud.progress import part
from ..cloud.seam import WIDTH, matching_grades, seam_shares
from ..errors import PoorFitError
from ..scene.editing import check_editable, check_rewritable, selected_scans
from ..scene.hooks import add_classes
from ..scene.settings import object_settings
from ..scene.tools import seams
from ..scene.tools.aligning import surveys_of
from ..scene.tools.reading import Scan
from .align import SelectedToActive
from .reporting import attempt

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

type Grades = list[Grade | PoorFitError]


class SPLAT_OT_match_color(SelectedToActive):
    """Grade the selected scans to look like the active one where they overlap it"""

    bl_idname = "splat.match_color"
    bl_label = "Match Color"

    if TYPE_CHECKING:
        tones: bool
    else:
        tones: BoolProperty(
            name="Contrast and Saturation",
            description="Match these too, and not only exposure, temperature and tint",
            default=True,
        )

    def prepare(self, context: Any) -> Callable[[], Grades]:
        fixed, *self._scans = selected_scans(context)
        check_editable(*self._scans)
        depsgraph = context.evaluated_depsgraph_get()
        others = [seams.read_unblended(obj, depsgraph).ungraded() for obj in self._scans]
        return partial(_grades, [seams.read_unblended(fixed, depsgraph), *others], self.tones)

    def apply(self, _context: Any, result: Grades) -> None:
        reports, refusals = [], []
        for obj, found in zip(self._scans, result, strict=True):
            if isinstance(found, PoorFitError):
                refusals.append(f"{obj.name} was not matched. {found}")
                continue
            settings = object_settings(obj)
            settings.grade = replace(found, opacity=settings.opacity, size=settings.size)
            reports.append(f"Matched {obj.name}: exposure {found.exposure:+.2f}.")
        if not reports:
            raise PoorFitError(" ".join(refusals))
        self.report({"WARNING" if refusals else "INFO"}, " ".join(refusals + reports))


def _grades(scans: list[Scan], tones: bool) -> Grades:
    reference, *others = surveys_of(scans)
    with part(0.1, 1):
        return matching_grades(others, reference, tones)


class SPLAT_OT_blend_seam(SelectedToActive):
    """Fade the selected scans into each other where they overlap, so that no surface is doubled"""

    bl_idname = "splat.blend_seam"
    bl_label = "Blend Seam"

    if TYPE_CHECKING:
        width: float
    else:
        width: FloatProperty(
            name="Width",
            description="How much of the overlap the fade takes. Wide hides a change of colour, "
            "and narrow a poor fit",
            default=WIDTH,
            min=0,
            max=1,
            subtype="FACTOR",
        )

    def prepare(self, context: Any) -> Callable[[], list[Floats]]:
        self._scans = selected_scans(context)
        check_rewritable(*self._scans)
        depsgraph = context.evaluated_depsgraph_get()
        scans = [seams.read_unblended(obj, depsgraph) for obj in self._scans]
        return partial(_shares, scans, self.width)

    def apply(self, _context: Any, result: list[Floats]) -> None:
        apart = []
        for obj, shares in zip(self._scans, result, strict=True):
            seams.fade(obj, shares)
            if np.isnan(shares).all():
                apart.append(f"{obj.name} lies on none of the others.")
        count = sum(np.count_nonzero(shares < 1) for shares in result)
        self.report(
            {"WARNING" if apart else "INFO"}, " ".join([*apart, f"Faded {count:,} splats."])
        )


def _shares(scans: list[Scan], width: float) -> list[Floats]:
    clouds = [scan.shown() for scan in scans]
    return seam_shares(clouds, [scan.matrix for scan in scans], width, [s.name for s in scans])


class SPLAT_OT_restore_seam(bpy.types.Operator):
    """Give the selected scans back what Blend Seam faded out"""

    bl_idname = "splat.restore_seam"
    bl_label = "Restore Seam"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("In Object Mode, select a scan whose seam was blended")
        return context.mode == "OBJECT" and any(map(seams.is_blended, selected_scans(context)))

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: seams.restore(selected_scans(context)))


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_match_color, SPLAT_OT_blend_seam, SPLAT_OT_restore_seam)

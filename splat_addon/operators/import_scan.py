"""File > Import > Gaussian Splats, and dropping scans on the viewport or the outliner."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty
from bpy_extras.io_utils import poll_file_object_drop

from .. import formats
from ..errors import SplatError
from ..scene.editing import select_only
from ..scene.files.importing import Reading, place_scan, read_sequence, read_sources
from ..scene.hooks import add_classes, add_menu_item
from .background import BackgroundOperator
from .choosing import MENU_TEXT, ChoosesScans

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class IMPORT_SCENE_OT_splat(ChoosesScans, BackgroundOperator):
    """Import Gaussian splat scans, or a sequence of them"""

    bl_idname = "import_scene.splat"
    bl_label = "Import Splats"
    bl_options = {"REGISTER", "UNDO"}
    allows_edits = True

    if TYPE_CHECKING:
        environment: bool
    else:
        environment: BoolProperty(
            name="Environment",
            description="Add a streamed SOG's sky and far ground, as a child of the scan",
            default=True,
        )

    def draw(self: Any, context: Any) -> None:
        ChoosesScans.draw(self, context)
        self.layout.prop(self, "environment")

    def prepare(self, context: Any) -> Callable[[], Any]:
        sources = self.sources()
        if self.is_sequence(sources):
            return lambda: [read_sequence(sources)]
        return partial(read_sources, sources, self.environment)

    def apply(self, context: Any, result: list[Reading | SplatError]) -> "set[OperatorReturnItems]":
        objects, failures = [], []
        # Each cloud is let go as soon as Blender has its own copy.
        while result:
            reading = result.pop(0)
            if isinstance(reading, SplatError):
                failures.append(str(reading))
                continue
            objects.append(place_scan(context, reading))
            if numbers := reading.source.numbers:
                self.report({"INFO"}, f"{objects[-1].name} is a sequence of {len(numbers)} files.")
            self.warn(reading.notices)
        for failure in failures:
            self.report({"ERROR"}, failure)
        if not objects:
            return {"CANCELLED"}
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, objects)
        return {"FINISHED"}


class SPLAT_FH_import(bpy.types.FileHandler):
    bl_label = "Gaussian Splats"
    bl_import_operator = IMPORT_SCENE_OT_splat.bl_idname
    # Blender installs a dropped .zip as an extension.
    bl_file_extensions = ";".join(suffix for suffix in formats.SUFFIXES if suffix != ".zip")

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(poll_file_object_drop(context))


def _menu_item(menu: Any, _context: bpy.types.Context) -> None:
    menu.layout.operator(IMPORT_SCENE_OT_splat.bl_idname, text=MENU_TEXT)


def register(undo: ExitStack) -> None:
    add_classes(undo, IMPORT_SCENE_OT_splat, SPLAT_FH_import)
    add_menu_item(undo, bpy.types.TOPBAR_MT_file_import, _menu_item)

"""File > Import > Gaussian Splats, and dropping scans on the viewport or the outliner."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy_extras.io_utils import poll_file_object_drop

from .. import formats
from ..errors import SplatError
from ..scene.hooks import add_classes, add_menu_item
from ..scene.importing import import_scan, select_only

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

_UNSAVED: Any = {"HIDDEN", "SKIP_SAVE"}
_PATH: Any = _UNSAVED | {"PATH_SUPPORTS_BLEND_RELATIVE"}


class IMPORT_SCENE_OT_splat(bpy.types.Operator):
    """Import Gaussian splat scans"""

    bl_idname = "import_scene.splat"
    bl_label = "Import Splats"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        filepath: str
        directory: str
        files: list[bpy.types.OperatorFileListElement]
        level: int
        environment: bool
    else:
        filepath: StringProperty(subtype="FILE_PATH", options=_PATH)
        directory: StringProperty(subtype="DIR_PATH", options=_PATH)
        files: CollectionProperty(type=bpy.types.OperatorFileListElement, options=_UNSAVED)
        filter_glob: StringProperty(
            default=";".join(f"*{suffix}" for suffix in formats.SUFFIXES), options={"HIDDEN"}
        )
        level: IntProperty(
            name="Level",
            description="The level of detail to take from a streamed SOG. 0 is the finest",
            min=0,
            options={"SKIP_SAVE"},
        )
        environment: BoolProperty(
            name="Environment",
            description="Add a streamed SOG's sky and far ground, as a child of the scan",
            default=True,
        )

    def invoke(self, context: bpy.types.Context, _event: Any) -> "set[OperatorReturnItems]":
        if self.filepath or self.files:
            return self.execute(context)
        assert context.window_manager
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> "set[OperatorReturnItems]":
        objects, failures = [], []
        for path in self._paths():
            try:
                obj, notices = import_scan(context, path, self.level, self.environment)
            except SplatError as error:
                failures.append(str(error))
                continue
            objects.append(obj)
            for notice in notices:
                self.report({"WARNING"}, f"{path.name}: {notice}")
        for failure in failures:
            self.report({"ERROR"}, failure)
        if not objects:
            if not failures:
                self.report({"ERROR"}, "Choose a scan to import.")
            return {"CANCELLED"}
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, objects)
        return {"FINISHED"}

    def _paths(self) -> list[Path]:
        """The chosen files or, if the browser was only opened on a folder, that folder."""
        folder = Path(self.directory) if self.directory else Path(self.filepath).parent
        chosen = [str(folder / file.name) for file in self.files if file.name]
        paths = chosen or [self.filepath or self.directory]
        # pathlib keeps the leading // of a path relative to the .blend file.
        return [Path(bpy.path.abspath(path)) for path in paths if path]


class SPLAT_FH_import(bpy.types.FileHandler):
    bl_label = "Gaussian Splats"
    bl_import_operator = IMPORT_SCENE_OT_splat.bl_idname
    # Blender installs a dropped .zip as an extension.
    bl_file_extensions = ";".join(suffix for suffix in formats.SUFFIXES if suffix != ".zip")

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(poll_file_object_drop(context))


def _menu_item(menu: Any, _context: bpy.types.Context) -> None:
    menu.layout.operator(IMPORT_SCENE_OT_splat.bl_idname, text="Gaussian Splats (.ply, .sog)")


def register(undo: ExitStack) -> None:
    add_classes(undo, IMPORT_SCENE_OT_splat, SPLAT_FH_import)
    add_menu_item(undo, bpy.types.TOPBAR_MT_file_import, _menu_item)

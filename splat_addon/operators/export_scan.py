"""File > Export > Gaussian Splats."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from .. import formats
from ..errors import SplatError
from ..scene.files import exporting
from ..scene.files.paths import absolute
from ..scene.hooks import add_classes, add_menu_item
from .background import BackgroundOperator
from .choosing import MENU_TEXT, PATH, UNSAVED, axes_items

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

WRITTEN = {format.key: format for format in formats.FORMATS if format.write_suffixes}
SUFFIXES = {suffix: key for key, format in WRITTEN.items() for suffix in format.write_suffixes}


class EXPORT_SCENE_OT_splat(BackgroundOperator):
    """Save scans as they look in the scene, with transforms, modifiers and colour baked in"""

    bl_idname = "export_scene.splat"
    bl_label = "Export Splats"
    bl_options = {"PRESET"}
    allows_edits = True

    if TYPE_CHECKING:
        filepath: str
        format: str
        named_format: str
        scans: Literal["SELECTED", "VISIBLE"]
        merge: bool
        axes: str
    else:
        filepath: StringProperty(subtype="FILE_PATH", options=PATH - {"SKIP_SAVE"})
        filter_glob: StringProperty(
            default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"}
        )
        check_existing: BoolProperty(default=True, options=UNSAVED)
        format: EnumProperty(
            name="Format",
            description="The kind of file to write, which its name ends in",
            items=[
                (key, format.name, f"Write a {format.write_suffixes[0]} file")
                for key, format in WRITTEN.items()
            ],
        )
        named_format: StringProperty(options=UNSAVED)
        scans: EnumProperty(
            name="Scans",
            description="Which scans to export, with their instances",
            items=[
                ("SELECTED", "Selected", "The selected objects"),
                ("VISIBLE", "Visible", "All that the viewport shows"),
            ],
            options={"SKIP_SAVE"},
        )
        merge: BoolProperty(
            name="Merge",
            description="Write one file. Off, each object gets its own, with its name appended",
            default=True,
        )
        axes: EnumProperty(
            name="Axes",
            description="Which way is up in the file",
            items=axes_items("The format's own, or those chosen on importing from that format"),
            options={"SKIP_SAVE"},
        )

    def invoke(self, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        if not self.filepath:
            # Not the scan's own name, under which its source may lie here.
            blend = Path(bpy.data.filepath or "untitled")
            self.filepath = self._in_format(f"{blend.with_suffix('')}_splats")
        if not exporting.has_selected_scans(context):
            self.scans = "VISIBLE"
        self.named_format = self.format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "format")
        layout.prop(self, "scans", expand=True)
        layout.prop(self, "merge")
        layout.prop(self, "axes")

    def check(self, _context: Any) -> bool:
        """Keeps the format and the name in step: each follows when the user changes the other."""
        before = self.filepath, self.format
        named = SUFFIXES.get(exporting.written_suffix(self.filepath).lower())
        if named and self.format == self.named_format:
            self.format = named
        self.filepath, self.named_format = self._in_format(self.filepath), self.format
        return before != (self.filepath, self.format)

    def prepare(self, context: Any) -> Callable[[], Any]:
        if self.options.is_invoke:
            self.check(context)
        if not self.filepath:
            raise SplatError("Choose a file to export to.")
        name = self.filepath
        has_suffix = Path(bpy.path.basename(name)).suffix
        if self.properties.is_property_set("format", ghost=False) or not has_suffix:
            name = self._in_format(name)
        if self.merge and bpy.path.basename(name) == exporting.written_suffix(name):
            raise SplatError("Give the file a name.")
        axes = None if self.axes == "AUTO" else self.axes
        selected = self.scans == "SELECTED"
        outputs = exporting.collect(context, absolute(name), selected, self.merge, axes)
        return lambda: exporting.write(outputs)

    def apply(self, context: Any, result: tuple[list[Path], list[str]]) -> None:
        paths, notices = result
        if self.options.is_invoke:
            written = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
            self.report({"INFO"}, f"Exported {written}.")
        self.warn(notices)

    def _in_format(self, name: str) -> str:
        suffix = exporting.written_suffix(name)
        if SUFFIXES.get(suffix.lower()) == self.format:
            return name
        return name.removesuffix(suffix) + WRITTEN[self.format].write_suffixes[0]


def _menu_item(menu: Any, _context: Any) -> None:
    menu.layout.operator(EXPORT_SCENE_OT_splat.bl_idname, text=MENU_TEXT)


def register(undo: ExitStack) -> None:
    add_classes(undo, EXPORT_SCENE_OT_splat)
    add_menu_item(undo, bpy.types.TOPBAR_MT_file_export, _menu_item)

"""What Import and Replace share: the choice of scan files, and how to read them."""

from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty

from .. import formats
from ..cloud.axes import CHOICES
from ..errors import SplatError
from ..formats.numbered import look_like_frames
from ..scene.files.paths import absolute
from ..scene.files.sources import Source

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

MENU_TEXT = "Gaussian Splats (.ply, .sog, .spz, …)"
UNSAVED: Any = {"HIDDEN", "SKIP_SAVE"}
PATH: Any = UNSAVED | {"PATH_SUPPORTS_BLEND_RELATIVE"}


def axes_items(automatic: str) -> list[tuple[str, str, str]]:
    return [("AUTO", "Automatic", automatic), *((code, *texts) for code, texts in CHOICES.items())]


class ChoosesScans:
    if TYPE_CHECKING:
        filepath: str
        directory: str
        files: list[bpy.types.OperatorFileListElement]
        axes: str
        level: int
        numbered: Literal["AUTO", "SEQUENCE", "SEPARATE"]
    else:
        filepath: StringProperty(subtype="FILE_PATH", options=PATH)
        directory: StringProperty(subtype="DIR_PATH", options=PATH)
        files: CollectionProperty(type=bpy.types.OperatorFileListElement, options=UNSAVED)
        filter_glob: StringProperty(
            default=";".join(f"*{suffix}" for suffix in formats.SUFFIXES), options={"HIDDEN"}
        )
        axes: EnumProperty(
            name="Axes",
            description="Which way is up in the file. Change it if a scan lies on its side or head",
            items=axes_items("As the file or its format says"),
            options={"SKIP_SAVE"},
        )
        numbered: EnumProperty(
            name="Numbered Files",
            description="Whether files that differ only by a number are the frames of one scan",
            items=[
                ("AUTO", "Automatic", "A sequence, if several chosen files are named like frames"),
                ("SEQUENCE", "Sequence", "One chosen file stands for all that are named like it"),
                ("SEPARATE", "Separate", "Each file is a scan of its own"),
            ],
            options={"SKIP_SAVE"},
        )
        level: IntProperty(
            name="Level",
            description="The level of detail to take from a streamed SOG. 0 is the finest",
            min=0,
            options={"SKIP_SAVE"},
        )

    def invoke(self: Any, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        if self.filepath or self.files:
            return set(self.execute(context))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self: Any, _context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "axes")
        layout.prop(self, "numbered")
        layout.separator()
        layout.label(text="Streamed SOG")
        layout.prop(self, "level")

    def sources(self) -> list[Source]:
        """The chosen files or, if the browser was only opened on a folder, that folder."""
        folder = absolute(self.directory) if self.directory else absolute(self.filepath).parent
        chosen = [str(folder / file.name) for file in self.files if file.name]
        paths = chosen or [self.filepath or self.directory]
        if not paths[0]:
            raise SplatError("Choose a scan to import.")
        axes = None if self.axes == "AUTO" else self.axes
        return [Source(absolute(path), self.level, axes) for path in paths]

    def is_sequence(self, sources: list[Source]) -> bool:
        if self.numbered == "AUTO":
            return look_like_frames([source.path for source in sources])
        return self.numbered == "SEQUENCE"

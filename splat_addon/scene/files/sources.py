"""`pointcloud.splats`: the files that a scan's data came from. Never change these saved names."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import floor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ... import formats
from ...cloud import Cloud
from ...errors import SplatFileError
from ...formats.numbered import Pattern
from ..hooks import add_property
from .paths import absolute, prefers_relative, relative

UNANIMATED: Any = set()
RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"}


@dataclass(frozen=True)
class Source:
    """All that it takes to read a scan again. It holds nothing of Blender's."""

    path: Path
    level: int = 0
    axes: str | None = None
    is_environment: bool = False
    numbers: range | None = None
    """Of a sequence's files, which are named like `path`."""

    def file(self, number: int) -> "Source":
        """One file of a sequence."""
        return replace(self, path=Pattern(self.path).path(number), numbers=None)

    def read(self) -> Cloud:
        """Of a sequence, the first file."""
        if self.numbers:
            return self.file(self.numbers[0]).read()
        if not self.is_environment:
            return formats.read_with_environment(self.path, self.level, False, self.axes)[0]
        if (sky := formats.read_environment(self.path, self.axes)) is None:
            raise SplatFileError(f"{self.path}: It has no environment.")
        return sky


def _changed(settings: Any, _context: Any) -> None:
    settings.id_data.update_tag()


PLAYBACK: dict[str, Any] = {"options": UNANIMATED, "update": _changed}


class SplatDataSettings(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        filepath: str
        level: int
        axes: str
        is_environment: bool
        antialiased: bool
        is_sequence: bool
        first: int
        last: int
        step: int
        frame_start: int
        speed: float
        ending: Literal["HOLD", "LOOP", "BOUNCE"]
        shown: int
    else:
        filepath: StringProperty(
            name="File",
            description="What Reload reads. The other files of a sequence are named like it",
            subtype="FILE_PATH",
            options=RELATIVE,
            update=_changed,
        )
        level: IntProperty(
            name="Level",
            description="Which level of detail to read from a streamed SOG. 0 is the finest",
            min=0,
            options=UNANIMATED,
        )
        axes: StringProperty(description="The file's axes, if they are not its format's")
        is_environment: BoolProperty(description="The data is the sky of a streamed SOG")
        antialiased: BoolProperty(description="The file was marked as antialiased")
        is_sequence: BoolProperty(
            name="Sequence",
            description="Show another file at each frame. Off, the scan stays as it is now",
            **PLAYBACK,
        )
        first: IntProperty(name="First", description="The first file's number", min=0, **PLAYBACK)
        last: IntProperty(name="Last", description="The last file's number", min=0, **PLAYBACK)
        step: IntProperty(
            name="Step",
            description="How far the files' numbers are apart",
            default=1,
            min=1,
            **PLAYBACK,
        )
        frame_start: IntProperty(
            name="Start Frame",
            description="The frame that shows the first file",
            default=1,
            **PLAYBACK,
        )
        speed: FloatProperty(
            name="Speed",
            description="Files for each frame: the capture's frame rate over the scene's",
            default=1,
            min=0,
            soft_max=4,
            **PLAYBACK,
        )
        ending: EnumProperty(
            name="Ends",
            description="What shows before the first file and after the last",
            items=[
                ("HOLD", "Hold", "Keep the first or the last file", 0),
                ("LOOP", "Loop", "Start again", 1),
                ("BOUNCE", "Bounce", "Play forwards and backwards in turn", 2),
            ],
            **PLAYBACK,
        )
        shown: IntProperty(description="The number of the file that the data holds", default=-1)

    @property
    def source(self) -> Source | None:
        if not self.filepath:
            return None
        path = absolute(self.filepath, getattr(self.id_data, "library", None))
        numbers = self.numbers if self.is_sequence else None
        return Source(path, self.level, self.axes or None, self.is_environment, numbers)

    @property
    def numbers(self) -> range:
        return range(self.first, max(self.first, self.last) + 1, self.step)

    def remember(self, source: Source) -> None:
        before = self.source and self.source.path
        self.filepath = relative(source.path, bpy.data.filepath if prefers_relative() else "")
        self.level, self.axes = source.level, source.axes or ""
        self.is_environment, self.is_sequence = source.is_environment, bool(source.numbers)
        if numbers := source.numbers:
            self.first, self.last, self.step = numbers[0], numbers[-1], numbers.step
        elif source.path != before:
            self.property_unset("last")
        self.shown = numbers[0] if numbers else -1

    def number_at(self, frame: float) -> int:
        """Of the file that shows at a frame of the scene."""
        numbers = self.numbers
        # Speed is a float32, so that 0.7 is a little less.
        index = floor((frame - self.frame_start) * round(self.speed, 6) + 1e-3)
        last = len(numbers) - 1
        if self.ending == "LOOP":
            index %= len(numbers)
        elif self.ending == "BOUNCE" and last:
            index = last - abs(index % (2 * last) - last)
        return numbers[min(max(index, 0), last)]


def data_settings(data: Any) -> SplatDataSettings:
    settings: SplatDataSettings = data.splats
    return settings


def register(undo: ExitStack) -> None:
    add_property(undo, bpy.types.PointCloud, "splats", SplatDataSettings)

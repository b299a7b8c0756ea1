"""Reload and Replace, which swap a scan's splats and keep its placement, settings and modifiers."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from ..errors import SplatError
from ..scene.editing import check_editable, is_scan
from ..scene.files.importing import Reading, read_sequence, read_source, replace_scan
from ..scene.files.sources import data_settings
from ..scene.hooks import add_classes
from .background import BackgroundOperator
from .choosing import ChoosesScans


class Swap(BackgroundOperator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        """An undo in Edit Mode would bring back the splats, but not their file's name."""
        cls.poll_message_set("The active object is no scan, or is not in Object Mode")
        return is_scan(context.object) and context.object.mode == "OBJECT"

    def aim(self, context: Any) -> None:
        check_editable(context.object.data)
        self._scan = context.object

    def apply(self, context: Any, result: Reading) -> None:
        replace_scan(self._scan, result)
        self.warn(result.notices)


class SPLAT_OT_reload(Swap):
    """Read the scan's file again. Placement, settings and modifiers stay; edits to splats go"""

    bl_idname = "splat.reload"
    bl_label = "Reload Scan"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("The active scan was not read from a file")
        return bool(data_settings(context.object.data).filepath)

    def prepare(self, context: Any) -> Callable[[], Reading]:
        self.aim(context)
        source = data_settings(self._scan.data).source
        assert source
        return partial(read_source, source)


class SPLAT_OT_replace(ChoosesScans, Swap):
    """Take the splats from another file. Placement, settings and modifiers stay"""

    bl_idname = "splat.replace"
    bl_label = "Replace Scan"

    def prepare(self, context: Any) -> Callable[[], Reading]:
        self.aim(context)
        sources = self.sources()
        if self.is_sequence(sources):
            return partial(read_sequence, sources)
        if len(sources) > 1:
            raise SplatError("Choose one file, or the files of one sequence.")
        return partial(read_source, sources[0])


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_reload, SPLAT_OT_replace)

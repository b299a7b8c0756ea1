"""View > Render Viewport with Splats."""

from collections.abc import Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty

from ..errors import SplatError
from ..scene.final.playblast import Playblast
from ..scene.hooks import add_classes, add_menu_item, viewport_of
from .reporting import attempt
from .running import ticking

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class SPLAT_OT_playblast(bpy.types.Operator):
    """Take a preview of this viewport with its splats. An animation goes to the output path"""

    bl_idname = "splat.playblast"
    bl_label = "Render Viewport with Splats"

    if TYPE_CHECKING:
        animation: bool
        _frames: Generator[float]
        _undo: ExitStack
    else:
        animation: BoolProperty(
            name="Animation", description="Every frame of the range", options={"SKIP_SAVE"}
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return viewport_of(context) is not None

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: self._take(context))

    def _take(self, context: Any) -> None:
        if self.animation:
            list(Playblast(context).animation())
        else:
            _show(context, Playblast(context).still())

    def invoke(self, context: Any, _event: Any) -> "set[OperatorReturnItems]":
        if not self.animation:
            return self.execute(context)
        self._frames = Playblast(context).animation()
        self._undo = ticking(context, 0.01)
        self._undo.callback(self._frames.close)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if event.type not in ("TIMER", "ESC"):
            return {"RUNNING_MODAL"}
        try:
            done = next(self._frames, None) if event.type == "TIMER" else None
        except (SplatError, RuntimeError) as error:  # the second is Blender's, on writing
            self.report({"ERROR"}, str(error))
            done = None
        if done is None:
            self.cancel(context)
            return {"CANCELLED"} if event.type == "ESC" else {"FINISHED"}
        context.workspace.status_text_set(f"Preview with splats: {done:.0%}. Esc cancels")
        return {"RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
        self._undo.close()


def _show(context: Any, image: Any) -> None:
    """In an image editor, which is opened as for a render if there is none."""
    if bpy.app.background:
        return
    if not _image_editors(context):
        bpy.ops.render.view_show("INVOKE_DEFAULT")
    for area in _image_editors(context)[-1:]:
        area.spaces.active.image = image
        area.tag_redraw()


def _image_editors(context: Any) -> list[Any]:
    areas = (area for window in context.window_manager.windows for area in window.screen.areas)
    return [area for area in areas if area.ui_type == "IMAGE_EDITOR"]


def _menu_items(menu: Any, _context: Any) -> None:
    name = SPLAT_OT_playblast.bl_idname
    menu.layout.separator()
    menu.layout.operator(name, icon="RENDER_STILL")
    item = menu.layout.operator(name, text="Render Playblast with Splats", icon="RENDER_ANIMATION")
    item.animation = True


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_playblast)
    add_menu_item(undo, bpy.types.VIEW3D_MT_view, _menu_items)

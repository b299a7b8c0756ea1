"""The 3D cursor, the orbit pivot, the focus and Frame Selected, for scans.

Blender's own keys and menus come here first, and go on to Blender where there is no scan.
"""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from mathutils import Vector

from ..errors import SplatError
from ..scene.cameras import camera_of
from ..scene.hooks import add_classes, add_key, viewport_of
from ..scene.presence import may_have_scans
from ..scene.tools.aiming import focus_on, frame, orbit_round
from ..scene.tools.picking import pick_at
from ..scene.visibility import may_show_splats
from .clicks import Clicks
from .keys import binding
from .menus import step_in
from .reporting import attempt

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

TARGETS = [
    ("CURSOR", "3D Cursor", "Put the 3D cursor on a point that you click on a scan"),
    ("PIVOT", "Orbit Pivot", "Orbit round a point that you click on a scan"),
    ("FOCUS", "Camera Focus", "Turn depth of field on, and focus on a point that you click"),
]
FRAME = "view3d.view_selected"
FRAME_KEYS = ("NDOF_BUTTON_FIT", "BUTTON4MOUSE", "F", "NUMPAD_PERIOD")
"""In the keymaps that Blender ships. Menus show the last."""
BLENDERS = {"view3d.cursor3d": "CURSOR", "view3d.view_center_pick": "PIVOT"}


class SPLAT_OT_place(Clicks, bpy.types.Operator):
    """Click on a scan, to put the 3D cursor, the orbit pivot or the focus on its surface"""

    bl_idname = "splat.place"
    bl_label = "Place on Scan"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        target: str
    else:
        target: EnumProperty(name="Target", description="What goes to the point", items=TARGETS)

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return next(text for key, _, text in TARGETS if key == properties.target)

    def hint(self, index: int) -> str:
        return "Click on a scan"

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        return attempt(self, lambda: _place(context, self.target, Vector(self.exactly(1)[0])))

    def draw(self, _context: Any) -> None:
        self.draw_points(self.layout)


class SPLAT_OT_place_at_mouse(bpy.types.Operator):
    """Put the 3D cursor or the orbit pivot on the scan under the mouse"""

    bl_idname = "splat.place_at_mouse"
    bl_label = "Place on Scan at Mouse"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.region_data and may_have_scans())

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        target = next((x for name, x in BLENDERS.items() if binding(context, event, name)), None)
        if target is None or (target == "PIVOT" and _flies_camera(context)):
            return {"PASS_THROUGH"}
        try:
            point = pick_at(context, event.mouse_region_x, event.mouse_region_y).location()
        except SplatError:  # the viewport reports why it cannot draw
            point = None
        if point is None:
            return {"PASS_THROUGH"}
        _place(context, target, point)
        return {"FINISHED"}


class SPLAT_OT_view_selected(bpy.types.Operator):
    """Frame the selection, with only the bulk of each scan and not its stray splats"""

    bl_idname = "splat.view_selected"
    bl_label = "Frame Selected"

    if TYPE_CHECKING:
        use_all_regions: bool
    else:
        use_all_regions: BoolProperty(
            name="All Regions", description="In all parts of a Quad View", options={"SKIP_SAVE"}
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        in_view = viewport_of(context) and context.mode == "OBJECT" and not _flies_camera(context)
        selected = context.selected_objects if in_view and may_have_scans() else ()
        return any(map(may_show_splats, selected))

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        if event.type in FRAME_KEYS:
            if not (item := binding(context, event, FRAME)):
                return {"PASS_THROUGH"}
            self.use_all_regions = item.properties.use_all_regions
        return self.execute(context)

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        regions = [region for region in context.area.regions if region.type == "WINDOW"]
        if self.use_all_regions:
            regions = [x for x in regions if x.data.view_perspective != "CAMERA"]
        else:
            regions = [context.region if context.region in regions else regions[-1]]
        where = context.evaluated_depsgraph_get(), context.space_data, regions
        return attempt(self, lambda: frame(context.selected_objects, *where))


def _place(context: Any, target: str, point: Vector) -> None:
    space = viewport_of(context)
    if target == "CURSOR":
        context.scene.cursor.location = point
    elif target == "FOCUS":
        focus_on(camera_of(space, context.scene), point)
    elif space:
        orbit_round(context.region_data or space.region_3d, point)
    else:
        raise SplatError("Only a 3D viewport has an orbit pivot.")


def _flies_camera(context: Any) -> bool:
    space = context.space_data
    return bool(space.lock_camera and space.region_3d.view_perspective == "CAMERA")


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_place, SPLAT_OT_place_at_mouse, SPLAT_OT_view_selected)
    for menu in bpy.types.VIEW3D_MT_view, bpy.types.VIEW3D_MT_view_pie:
        step_in(undo, menu, FRAME, SPLAT_OT_view_selected)
    add_key(undo, SPLAT_OT_view_selected.bl_idname, "NUMPAD_PERIOD", "PRESS", ctrl=True)
    for key in FRAME_KEYS:
        add_key(undo, SPLAT_OT_view_selected.bl_idname, key, "PRESS")
    for value in ("PRESS", "CLICK"):
        add_key(undo, SPLAT_OT_place_at_mouse.bl_idname, "RIGHTMOUSE", value, shift=True)
        add_key(undo, SPLAT_OT_place_at_mouse.bl_idname, "LEFTMOUSE", value)
    add_key(undo, SPLAT_OT_place_at_mouse.bl_idname, "MIDDLEMOUSE", "CLICK", alt=True)

"""Puts the Transform Splats node group into a node tree, or on a scan as a modifier."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy

from ..scene.editing import check_editable
from ..scene.hooks import add_classes, add_menu_item
from ..scene.tools.transform_nodes import NAME, transform_group
from .reporting import attempt
from .tool import OnScan

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems


class SPLAT_OT_add_transform_modifier(OnScan, bpy.types.Operator):
    """Add a modifier that moves, turns and scales splats. Its node group serves in any tree"""

    bl_idname = "splat.add_transform_modifier"
    bl_label = "Add Transform Splats Modifier"

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        def add() -> None:
            check_editable(context.active_object)
            context.active_object.modifiers.new(NAME, "NODES").node_group = transform_group()

        return attempt(self, add)


class SPLAT_OT_add_transform_node(bpy.types.Operator):
    """Move, turn and scale splats, with their shapes and view-dependent colour"""

    bl_idname = "splat.add_transform_node"
    bl_label = NAME
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        tree = getattr(context.space_data, "edit_tree", None)
        return bool(tree and tree.type == "GEOMETRY" and tree.is_editable)

    def execute(self, context: Any) -> "set[OperatorReturnItems]":
        space = context.space_data
        for node in space.edit_tree.nodes:
            node.select = False
        node = space.edit_tree.nodes.active = space.edit_tree.nodes.new("GeometryNodeGroup")
        node.node_tree, node.location = transform_group(), space.cursor_location
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> "set[OperatorReturnItems]":
        context.space_data.cursor_location_from_region(event.mouse_region_x, event.mouse_region_y)
        result = self.execute(context)
        bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")
        return result


def _add_menu(menu: Any, context: Any) -> None:
    if SPLAT_OT_add_transform_node.poll(context):
        menu.layout.operator_context = "INVOKE_REGION_WIN"
        menu.layout.operator(SPLAT_OT_add_transform_node.bl_idname)


def register(undo: ExitStack) -> None:
    add_classes(undo, SPLAT_OT_add_transform_modifier, SPLAT_OT_add_transform_node)
    add_menu_item(undo, bpy.types.NODE_MT_add, _add_menu)

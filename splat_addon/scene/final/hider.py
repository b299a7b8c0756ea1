"""Keeps a scan's points from Blender's engines, while our engine still finds them.

`hide_render` would hide them from both, and Workbench ignores ray visibility. So a last modifier,
for renders only, turns the points into loose vertices.
"""

from typing import Any

import bpy

from ..gather import KEEPS_SPLATS
from ..handover import is_muted
from ..nodes import Value, add_node
from .owned import Role, has_role, mark, with_role

NAME = "Splats: Hide Points"


def hide_points(scan: Any, engine: str) -> None:
    if scan.type != "POINTCLOUD":
        return
    modifier = next(iter(hiders(scan)), None)
    if modifier is None:
        modifier = scan.modifiers.new(NAME, "NODES")
        modifier.show_viewport = modifier.show_in_editmode = modifier.show_expanded = False
        modifier.node_group = _group()
        modifier.use_pin_to_last = True
    traced = engine == "CYCLES" and bpy.app.version >= (5, 3, 0) and not is_muted(scan.data)
    # Blender drops the mesh that a hidden object's modifier makes, also where it is instanced.
    hides = not (traced or scan.hide_render)
    if modifier.show_render != hides:
        modifier.show_render = hides


def hiders(obj: Any) -> list[Any]:
    return [m for m in obj.modifiers if has_role(getattr(m, "node_group", None), Role.HIDER)]


def _group() -> Any:
    for known in with_role(bpy.data.node_groups, Role.HIDER):
        if known.library is None:
            return known
    group: Any = mark(bpy.data.node_groups.new(f".{NAME}", "GeometryNodeTree"), Role.HIDER)
    group[KEEPS_SPLATS] = True
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    points = Value(add_node(group, "NodeGroupInput").outputs[0])
    add_node(group, "NodeGroupOutput", [points.through("GeometryNodePointsToVertices")])
    return group

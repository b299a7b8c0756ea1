"""Keeps a scan's points from Blender's engines, while our engine still finds them.

`hide_render` would hide them from both, and Workbench ignores ray visibility. So a last modifier,
for renders only, turns the points into loose vertices.
"""

from typing import Any

import bpy

from ..extras import TRACED
from ..gather import KEEPS_SPLATS
from ..handover import is_muted
from ..nodes import Value, add_node
from . import traced
from .loans import lend
from .owned import Role, has_role, mark, with_role

NAME = "Splats: Hide Points"


def hide_points(scan: Any, engine: str, output: Any) -> None:
    """For a render of the scene `output`."""
    if scan.type != "POINTCLOUD":
        return
    modifier = next(iter(hiders(scan)), None)
    if modifier is None:
        modifier = scan.modifiers.new(NAME, "NODES")
        modifier.show_viewport = modifier.show_in_editmode = modifier.show_expanded = False
        modifier.node_group = _shared_group()
        modifier.use_pin_to_last = True
    is_traced = engine == "CYCLES" and bpy.app.version >= (5, 3, 0) and not is_muted(scan.data)
    is_restyled = is_traced and traced.differs_from_stored(scan)
    # Blender drops the modifier's mesh from particles, and from all instances of a hidden object.
    runs = (is_restyled or not is_traced) and not (scan.hide_render or _is_particle(scan))
    if modifier.show_render != runs:
        modifier.show_render = runs
    if runs and is_restyled:
        lend(output, modifier, "node_group", _new_group(scan))


def hiders(obj: Any) -> list[Any]:
    return [m for m in obj.modifiers if has_role(getattr(m, "node_group", None), Role.HIDER)]


def remove_lent_groups() -> None:
    groups = with_role(bpy.data.node_groups, Role.HIDER)
    # Even removing nothing has every view layer of the file rebuilt.
    if unused := [group for group in groups if TRACED in group and not group.users]:
        bpy.data.batch_remove(unused)


def _is_particle(scan: Any) -> bool:
    systems: Any = bpy.data.particles
    return any(
        x.instance_object == scan
        or (x.instance_collection and scan in x.instance_collection.all_objects.values())
        for x in systems
        if x.users
    )


def _shared_group() -> Any:
    known = with_role(bpy.data.node_groups, Role.HIDER)
    return next((x for x in known if x.library is None and TRACED not in x), None) or _new_group()


def _new_group(traced_scan: Any = None) -> Any:
    """For a scan that Cycles traces, it adds the points as they are shown."""
    group: Any = mark(bpy.data.node_groups.new(f".{NAME}", "GeometryNodeTree"), Role.HIDER)
    group[KEEPS_SPLATS] = True
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    points = Value(add_node(group, "NodeGroupInput").outputs[0])
    result = points.through("GeometryNodePointsToVertices")
    if traced_scan:
        group[TRACED], result = True, result.through("GeometryNodeJoinGeometry")
        group.links.new(traced.as_shown(points, traced_scan).socket, result.socket.node.inputs[0])
    add_node(group, "NodeGroupOutput", [result])
    return group

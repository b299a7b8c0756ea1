"""The shadows that meshes cast on scans.

A helper scene renders them in Cycles, on copies of the scans' proxies. In the user's own render a
proxy would hide whatever lies behind it, and it is only roughly the scan's shape.
"""

from typing import Any

import bpy

from .. import storage
from ..handover import RAYS
from ..nodes import Value, add_node, named_attribute
from ..settings import is_enabled, object_settings
from ..tools.proxies import Instanced, catches_shadows, instanced_proxies, is_proxy
from . import helpers, passes, survey
from .loans import lend
from .owned import Role, mark, with_role

PASS = "Shadow Catcher"
GAMMA = 2.2
"""Splats are display-encoded."""
COLORS = (passes.TOTAL, passes.NEAR, passes.FURTHER, *passes.FRONTS)


def offer_pass(helper: Any) -> None:
    helper.render.engine, helper.render.film_transparent = "CYCLES", True
    helper.view_layers[0].cycles.use_pass_shadow_catcher = True
    helper.view_layers[0].update_render_passes()


def show(output: Any, helper: Any, scene: Any, view_layer: Any) -> None:
    twins = _twins_among(view_layer.objects, instanced_proxies(), {})
    helpers.show_lit(helper, scene, view_layer, twins)
    offer_pass(helper)
    for obj in survey.rendered_objects(scene, view_layer):
        # The light that a scan gives or takes is in its colours already.
        if is_enabled(obj) and object_settings(obj).lights_scene and obj.is_editable:
            lend(output, obj, "is_shadow_catcher", True)


def remove_twins() -> None:
    """Those that no helper holds any longer. Each round frees what the last one instanced."""
    data = bpy.data
    while unused := [
        block
        for block in with_role(
            [*data.objects, *data.collections, *data.node_groups], Role.TEMPORARY
        )
        if not (block.users or isinstance(block, bpy.types.CompositorNodeTree))
    ]:
        data.batch_remove(unused)


def _twins_among(objects: Any, instanced: Instanced, copies: dict[Any, Any]) -> list[Any]:
    catching = [obj for obj in objects if catches_shadows(obj, instanced)]
    return [twin for obj in catching for twin in _twins(obj, instanced, copies)]


def _twins(obj: Any, instanced: Instanced, copies: dict[Any, Any]) -> list[Any]:
    """Proxies that show, or instancers of only such. `copies` are by their collections."""
    if obj in instanced and not is_proxy(obj):
        return [_on_instances(proxy, obj) for proxy in instanced[obj]]
    twin = mark(obj.copy(), Role.TEMPORARY)
    twin.visible_camera = True
    if is_proxy(obj):
        twin.instance_type = "NONE"
        return [twin]
    if (shown := obj.instance_collection) not in copies:
        copies[shown] = mark(bpy.data.collections.new(shown.name), Role.TEMPORARY)
        copies[shown].instance_offset = shown.instance_offset
        for each in _twins_among(shown.all_objects, instanced, copies):
            copies[shown].objects.link(each)
    twin.instance_collection = copies[shown]
    return [twin]


def _on_instances(proxy: Any, instancer: Any) -> Any:
    """An object that shows the proxy wherever the instancer's nodes put its scan, in every frame.

    Instance on Points reaches into instances of any depth, and leaves nothing else of them. The
    scan is known there by the place of its first splat.
    """
    tree: Any = mark(bpy.data.node_groups.new(proxy.name, "GeometryNodeTree"), Role.TEMPORARY)
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    scan_info, proxy_info = _info(tree, proxy.parent), _info(tree, proxy)
    position = named_attribute(tree, storage.POSITION)
    is_splat = named_attribute(tree, storage.SCALE).siblings[1]
    # A scan whose own nodes instance it has no splats left but in those instances.
    stored = storage.sample(proxy.parent.data, range(storage.count(proxy.parent.data)), 1)
    first = _first(scan_info["Geometry"], is_splat, "BOOLEAN").mix(
        tuple(stored[:, :3].sum(axis=0)), _first(scan_info["Geometry"], position, "FLOAT_VECTOR")
    )
    index = Value(add_node(tree, "GeometryNodeInputIndex").outputs[0])
    is_other = index + (position - first).dot(position - first) > 0

    from_world = scan_info["Transform"].through("FunctionNodeInvertMatrix")
    in_scan = from_world.through("FunctionNodeMatrixMultiply", proxy_info["Transform"])
    from_first = position.through("FunctionNodeTransformPoint", in_scan) - first
    shell = proxy_info["Geometry"].through("GeometryNodeSetPosition", True, from_first)

    shown = _info(tree, instancer, True, transform_space="RELATIVE")["Geometry"]
    placed = shown.through("GeometryNodeInstanceOnPoints", is_splat > is_other, shell)
    add_node(tree, "NodeGroupOutput", [placed])
    twin: Any = mark(bpy.data.objects.new(proxy.name, proxy.data), Role.TEMPORARY)
    twin.modifiers.new(tree.name, "NODES").node_group = tree
    for ray in RAYS:
        setattr(twin, ray, getattr(proxy, ray))
    twin.is_shadow_catcher = twin.visible_camera = True
    return twin


def _info(tree: Any, obj: Any, as_instance: bool = False, **properties: str) -> dict[str, Value]:
    node = add_node(tree, "GeometryNodeObjectInfo", [obj, as_instance], **properties)
    return {socket.name: Value(socket) for socket in node.outputs}


def _first(geometry: Value, field: Value, kind: str) -> Value:
    tree = geometry.socket.id_data
    node = add_node(tree, "GeometryNodeSampleIndex", [geometry, field], data_type=kind)
    return Value(node.outputs[0])


def darkened(ours: dict[str, Value], rendered: dict[str, Value]) -> dict[str, Value]:
    """Our engine's passes, under the shadows that the helper has `rendered`."""
    light = rendered[PASS].at_least(0).at_most(1) ** (1 / GAMMA)
    colors = (name for name in COLORS if name in ours)
    return ours | {name: (ours[name] * light).with_alpha(ours[name].alpha) for name in colors}

"""A scan's proxy: a mesh that is never drawn, for snapping, collisions and shadows."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ...cloud.proxy import Shell
from ..editing import is_scan, link_beside
from ..gather import KEEPS_SPLATS
from ..handover import RAYS
from ..visibility import dependants

PROXY = "splats_proxy"
"""A custom property that marks the object. It is saved in .blend files: never change it."""

type Instanced = dict[Any, list[Any]]
"""For each object whose Geometry Nodes may instance scans, their proxies that catch shadows."""


def is_proxy(obj: Any) -> bool:
    return obj.type == "MESH" and bool(obj.get(PROXY))


def proxy_of(scan: Any) -> Any:
    return next(filter(is_proxy, scan.children), None)


def catchers(scene: Any, view_layer: Any) -> list[Any]:
    """The objects that catch shadows. Cycles is an add-on, and Workbench has no lamps."""
    if not hasattr(scene, "cycles") or scene.render.engine not in ("CYCLES", "BLENDER_EEVEE"):
        return []
    instanced = instanced_proxies()
    return [obj for obj in view_layer.objects if catches_shadows(obj, instanced)]


def catches_shadows(obj: Any, instanced: Instanced) -> bool:
    """Whether it is a proxy that does, or instances one's scan, or a collection with either."""
    if is_proxy(obj):
        # One whose scan was deleted or joined would darken whatever other splats lie there.
        return obj.is_shadow_catcher and all(x and _is_rendered(x) for x in (obj, obj.parent))
    shown = obj.instance_type == "COLLECTION" and obj.instance_collection
    members = shown.all_objects if shown else ()
    has_any = obj in instanced or any(catches_shadows(member, instanced) for member in members)
    return has_any and _is_rendered(obj)


def instanced_proxies() -> Instanced:
    """A scan that is only there to be instanced is often hidden, and its proxy with it."""
    objects: Any = bpy.data.objects
    proxies = [
        obj
        for obj in filter(is_proxy, objects)
        if obj.is_shadow_catcher and is_scan(obj.parent)
        if obj.parent.hide_render or not obj.hide_render
    ]
    users, found = bpy.data.user_map() if proxies else {}, defaultdict(list)
    for proxy in proxies:
        for obj in filter(_has_nodes, dependants(proxy.parent, users, _can_instance)):
            found[obj].append(proxy)
    return dict(found)


def set_proxy(scan: Any, shell: Shell) -> Any:
    """Gives a scan a child with this mesh, in its space. An earlier one keeps its settings."""
    proxy, mesh = proxy_of(scan), _mesh(f"{scan.name} Proxy", shell)
    if proxy is None or not proxy.is_editable:
        proxy = _new(scan, mesh)
    else:
        old, proxy.data = proxy.data, mesh
        bpy.data.batch_remove([] if old.users else [old])
    # Join leaves a scan with the proxies of all its parts.
    bpy.data.batch_remove(
        [x for x in scan.children if is_proxy(x) and x != proxy and not x.library]
    )
    proxy.matrix_parent_inverse.identity()
    proxy.matrix_basis.identity()
    return proxy


def _is_rendered(obj: Any) -> bool:
    return not (obj.hide_render or all(each.hide_render for each in obj.users_collection))


def _can_instance(user: Any, _block: Any) -> bool:
    return isinstance(user, bpy.types.Object | bpy.types.Collection | bpy.types.GeometryNodeTree)


def _has_nodes(block: Any) -> bool:
    groups = (x.node_group for x in getattr(block, "modifiers", ()) if x.type == "NODES")
    return any(group and KEEPS_SPLATS not in group for group in groups)


def _new(scan: Any, mesh: Any) -> Any:
    proxy: Any = bpy.data.objects.new(mesh.name, mesh)
    proxy[PROXY], proxy.parent, proxy.is_shadow_catcher = True, scan, True
    # Snapping passes over wires, and a solid would hide splats. An instancer can be left undrawn.
    proxy.instance_type = "VERTS"
    proxy.show_instancer_for_viewport = proxy.show_instancer_for_render = False
    for ray in RAYS:
        setattr(proxy, ray, False)
    link_beside(scan, proxy)
    return proxy


def _mesh(name: str, shell: Shell) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(shell.vertices))
    mesh.loops.add(shell.quads.size)
    mesh.polygons.add(len(shell.quads))
    mesh.vertices.foreach_set("co", shell.vertices.ravel())
    mesh.loops.foreach_set("vertex_index", shell.quads.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, shell.quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    return mesh

"""A scan's proxy: a mesh that is never drawn, for snapping, collisions and shadows."""

from typing import Any

import bpy
import numpy as np

from ...cloud.proxy import Shell
from ..editing import link_beside
from ..handover import RAYS

PROXY = "splats_proxy"
"""A custom property that marks the object. It is saved in .blend files: never change it."""


def is_proxy(obj: Any) -> bool:
    return obj.type == "MESH" and bool(obj.get(PROXY))


def proxy_of(scan: Any) -> Any:
    return next(filter(is_proxy, scan.children), None)


def catchers(scene: Any, view_layer: Any) -> list[Any]:
    """The objects that catch shadows. Cycles is an add-on, and Workbench has no lamps."""
    if not hasattr(scene, "cycles") or scene.render.engine not in ("CYCLES", "BLENDER_EEVEE"):
        return []
    return list(filter(catches_shadows, view_layer.objects))


def catches_shadows(obj: Any) -> bool:
    """Whether it is a proxy that does, or instances a collection with one."""
    if is_proxy(obj):
        # One whose scan was deleted or joined would darken whatever other splats lie there.
        return obj.is_shadow_catcher and all(x and _is_rendered(x) for x in (obj, obj.parent))
    shown = obj.instance_type == "COLLECTION" and obj.instance_collection
    return bool(shown) and any(map(catches_shadows, shown.all_objects)) and _is_rendered(obj)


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

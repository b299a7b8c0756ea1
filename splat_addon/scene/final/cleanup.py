"""Takes out of the file what final renders added and no scan needs any longer."""

from typing import Any

import bpy

from ..hooks import windows
from . import compositors, helpers, survey, wiring
from .hider import hiders
from .owned import Role, with_role
from .setup import ADDED_DEPTH, SCENE, SHADOWS, SPLATS, WORLD


def has_additions() -> bool:
    return bool(with_role([*bpy.data.node_groups, *bpy.data.scenes], *Role))


def sweep() -> None:
    if not has_additions():
        return
    scans = survey.scans_by_scene()
    _sweep_nodes(scans)
    _sweep_modifiers({scan for found in scans.values() for scan in found})
    for group in _local(bpy.data.node_groups, Role.GROUP, Role.HIDER):
        if not group.users:
            bpy.data.node_groups.remove(group)
    _sweep_helpers()
    for scene in set(bpy.data.scenes) - scans.keys():
        for layer in scene.view_layers:
            if layer.pop(ADDED_DEPTH, False) and not _uses_depth(scene):
                layer.use_pass_z = False


def _sweep_nodes(scans: dict[Any, list[Any]]) -> None:
    tree: Any
    for tree in [tree for tree in bpy.data.node_groups if tree.type == "COMPOSITING"]:
        for node in list(filter(wiring.is_ours, tree.nodes)):
            if node.node_tree.get(SCENE) not in scans and not _serves(node, scans):
                wiring.detach(node)
    for tree in _local(bpy.data.node_groups, Role.TREE):
        in_use = tree.users and any(map(wiring.is_ours, tree.nodes))
        if not in_use and compositors.is_plain(tree):
            compositors.remove(tree)


def _sweep_helpers() -> None:
    groups = with_role(bpy.data.node_groups, Role.GROUP)
    needed = {group.get(key) for group in groups for key in (SPLATS, WORLD, SHADOWS)}
    shown = {window.scene for window in windows()}
    for helper in _local(bpy.data.scenes, Role.HELPER):
        if helper.objects or (helper in shown and helper not in needed):
            helpers.give_to_user(helper)
        elif helper not in needed:
            bpy.data.scenes.remove(helper)


def _serves(node: Any, scans: dict[Any, list[Any]]) -> bool:
    """Whether it follows a scene with scans, though its group was made for another."""
    return any(getattr(link.from_node, "scene", None) in scans for link in node.inputs[0].links)


def _sweep_modifiers(needed: set[Any]) -> None:
    for obj in bpy.data.objects:
        if obj.type == "POINTCLOUD" and obj.library is None and obj not in needed:
            for modifier in hiders(obj):
                obj.modifiers.remove(modifier)


def _uses_depth(scene: Any) -> bool:
    nodes = (node for tree in wiring.nested(compositors.trees(scene)) for node in tree.nodes)
    sockets = (node.outputs.get("Depth") for node in nodes if node.type == "R_LAYERS")
    return any(socket and socket.is_linked for socket in sockets)


def _local(blocks: Any, *roles: Role) -> list[Any]:
    return [block for block in with_role(blocks, *roles) if block.library is None]

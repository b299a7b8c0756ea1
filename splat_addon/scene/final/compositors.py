"""A scene's compositors: one node tree in Blender 5.2, and a stack of effects from 5.3 on."""

from typing import Any

import bpy

from ..nodes import Value, add_node, add_reader
from ..visibility import first_layer
from .loans import lend
from .owned import Role, has_role, mark
from .wiring import is_ours

STACKED = bpy.app.version >= (5, 3, 0)


def trees(scene: Any) -> list[Any]:
    """Those that a render runs, if compositing is on."""
    if STACKED:
        effects = scene.compositor_effects
        return [x.node_group for x in effects if x.node_group and x.enable_for_render]
    return [scene.compositing_node_group] if scene.compositing_node_group else []


def ensure(scene: Any, only: Any = None) -> list[Any]:
    """The scene's trees, after giving it one if it has none."""
    for tree in trees(scene):
        layers = [node for node in tree.nodes if node.type == "R_LAYERS"]
        if has_role(tree, Role.TREE) and layers and all(node.scene != scene for node in layers):
            _adopt(scene, tree)
    if not trees(scene):
        _add(scene, _new_tree(scene, Role.TREE))
    for tree in filter(is_plain, trees(scene)):
        _show_layer(scene, tree, only)
    return trees(scene)


def substitute(scene: Any, only: Any) -> list[Any]:
    """A tree for one render, which alone runs: for a linked scene, or if compositing is off."""
    tree = _new_tree(scene, Role.TEMPORARY)
    _show_layer(scene, tree, only)
    lend(scene, scene.render, "use_compositing", True)
    if STACKED:
        for effect in scene.compositor_effects:
            lend(scene, effect, "enable_for_render", False)
        _add(scene, tree)
    else:
        lend(scene, scene, "compositing_node_group", tree)
    return [tree]


def remove(tree: Any) -> None:
    for scene in bpy.data.scenes:
        effects: Any = getattr(scene, "compositor_effects", ())
        for effect in [effect for effect in effects if effect.node_group == tree]:
            effects.remove(effect)
    bpy.data.node_groups.remove(tree)


def is_plain(tree: Any) -> bool:
    """Whether it is one that we made, and the user has added nothing to it."""
    others = sorted(node.type for node in tree.nodes if not is_ours(node))
    return has_role(tree, Role.TREE, Role.TEMPORARY) and others == ["GROUP_OUTPUT", "R_LAYERS"]


def _new_tree(scene: Any, role: Role) -> Any:
    tree: Any = mark(bpy.data.node_groups.new("Splat Compositing", "CompositorNodeTree"), role)
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    layers = add_reader(tree, scene, location=(-400, 0))
    add_node(tree, "NodeGroupOutput", [Value(layers.outputs["Image"])], location=(300, 0))
    return tree


def _show_layer(scene: Any, tree: Any, only: Any) -> None:
    """The one that Blender would show if there were no compositor."""
    layer = only or first_layer(scene)
    for node in tree.nodes:
        if node.type == "R_LAYERS" and node.scene == scene and node.layer != layer.name:
            node.layer = layer.name


def _add(scene: Any, tree: Any) -> None:
    # Of the two ways, only the older lets a linked scene use a local tree.
    if STACKED and (scene.is_editable or scene.compositor_effects):
        scene.compositor_effects.new("Splats").node_group = tree
    else:
        scene.compositing_node_group = tree


def _adopt(scene: Any, tree: Any) -> None:
    """A copied scene shares the original's tree, which would go on showing the original."""
    copy = tree.copy()
    for node in copy.nodes:
        if node.type == "R_LAYERS":
            node.scene = scene
    if STACKED:
        next(x for x in scene.compositor_effects if x.node_group == tree).node_group = copy
    else:
        scene.compositing_node_group = copy

"""Puts our node into the user's compositor, right after each rendered picture, and takes it out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..visibility import first_layer
from .group import PASSES, THROUGH
from .owned import Role, has_role


@dataclass(frozen=True)
class Origin:
    """A node that brings a view layer's picture into the compositor."""

    node: Any
    scene: Any
    layer: Any


def sources(roots: list[Any], scene: Any) -> Iterator[Origin]:
    """Of the compositors `roots`, which belong to `scene`, and of the groups in them."""
    for node in roots[0].nodes:
        if node.type == "GROUP_INPUT" and node.outputs[0].is_linked:
            yield Origin(node, scene, first_layer(scene))
    for tree in nested(roots):
        for node in list(tree.nodes):
            if node.type == "R_LAYERS" and node.scene and not node.mute:
                layer = node.scene.view_layers.get(node.layer)
                yield from [Origin(node, node.scene, layer)] if layer else []


def nested(roots: list[Any]) -> list[Any]:
    trees = list(dict.fromkeys(roots))
    for tree in trees:
        for node in tree.nodes:
            inner = getattr(node, "node_tree", None)
            if inner and inner not in trees and not node.mute and not is_ours(node):
                trees.append(inner)
    return trees


def is_ours(node: Any) -> bool:
    return has_role(getattr(node, "node_tree", None), Role.GROUP)


def node_after(source: Any) -> Any:
    """Ours, if there is one, also where the user has put other nodes before it."""
    ours = filter(is_ours, source.id_data.nodes)
    return next((node for node in ours if source in _upstream(node)), None)


def attach(source: Any, group: Any) -> Any:
    """Our node, through which all goes that used the picture or its alpha."""
    tree = source.id_data
    node = node_after(source) or _insert(source)
    if node.node_tree != group:
        node.node_tree = group
    if passes_in_use(node) and not node.outputs["Image"].is_linked:
        return node  # the user composites the passes in a way of their own
    picture = _picture(source)
    feeds = [link.from_node for link in node.inputs["Image"].links]
    if not feeds or (feeds == [source] and not node.outputs["Image"].is_linked):
        tree.links.new(picture, node.inputs["Image"])
    feeding = {node, *_upstream(node)}
    taken = {source.outputs[0]: "Image", picture: "Image"}
    if alpha := source.outputs.get("Alpha"):
        taken[alpha] = "Alpha"
        if not node.inputs["Alpha"].is_linked:
            tree.links.new(alpha, node.inputs["Alpha"])
    for socket, name in taken.items():
        for link in socket.links:
            if link.to_node not in feeding:
                _relink(link, node.outputs[name])
    return node


def detach(node: Any) -> None:
    for name in THROUGH:
        for feed in node.inputs[name].links:
            for link in node.outputs[name].links:
                _relink(link, feed.from_socket)
    node.id_data.nodes.remove(node)


def passes_in_use(node: Any) -> frozenset[str]:
    return frozenset(name for name in PASSES if node.outputs[name].is_linked)


def feeds_only(source: Any, node: Any) -> bool:
    links = (link for link in source.id_data.links if link.from_node == source)
    return all(link.to_node == node for link in links)


def _picture(source: Any) -> Any:
    """The socket with the engine's finished picture. Denoising would only smear the splats."""
    socket, noisy = source.outputs[0], source.outputs.get("Noisy Image")
    if noisy and _users(noisy) and not _users(socket):
        socket = noisy
    match _users(socket):
        case [node] if node.type == "DENOISE":
            return node.outputs[0]
    return socket


def _users(socket: Any) -> list[Any]:
    nodes = (link.to_node for link in socket.links)
    return [node for node in nodes if node.type != "VIEWER" and not is_ours(node)]


def _insert(source: Any) -> Any:
    node = source.id_data.nodes.new("CompositorNodeGroup")
    node.name = node.label = "Splats"
    node.parent, node.select, node.show_options = source.parent, False, False
    node.location = source.location.x + source.width + 40, source.location.y + 200
    return node


def _relink(link: Any, socket: Any) -> None:
    muted = link.is_muted
    link.id_data.links.new(socket, link.to_socket).is_muted = muted


def _upstream(node: Any) -> list[Any]:
    """The nodes that lead to our node's picture."""
    found = [link.from_node for link in node.inputs[0].links] if node.inputs else []
    for earlier in found:
        feeds = (link.from_node for socket in earlier.inputs for link in socket.links)
        found += [feed for feed in feeds if feed not in found]
    return found

"""Offers the splat passes before the first render, and saves them if the user asks."""

import os
from typing import Any

from . import compositors, setup, survey, wiring
from .group import PASSES


def add_nodes(scene: Any) -> list[Any]:
    """Our nodes in the compositor of a scene with scans."""
    roots = compositors.ensure(scene)
    setup.connect(scene, roots, survey.scans_by_scene())
    return [node for tree in wiring.nested(roots) for node in tree.nodes if wiring.is_ours(node)]


def add_file_output(scene: Any, node: Any) -> None:
    tree = node.id_data
    links = node.outputs["Splat Color"].links
    if any(link.to_node.type == "OUTPUT_FILE" for link in links):
        return
    taken = sum(other.type == "OUTPUT_FILE" for other in tree.nodes)
    output = tree.nodes.new("CompositorNodeOutputFile")
    output.parent, output.location = node.parent, (node.location.x + 240, node.location.y + 260)
    output.directory, name = os.path.split(scene.render.filepath)
    output.file_name = f"{name.replace('#', '')}splats{taken or ''}_####"
    output.format.media_type = "MULTI_LAYER_IMAGE"
    output.format.color_depth = "32"
    for name in ("Image", *PASSES):
        socket = node.outputs[name]
        output.file_output_items.new("RGBA" if socket.type == "RGBA" else "FLOAT", name)
        tree.links.new(socket, output.inputs[name])

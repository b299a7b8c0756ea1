"""Offers the splat passes before the first render, and saves them if the user asks."""

from typing import Any

import bpy

from . import compositors, multilayer, setup, survey, wiring


def add_nodes(scene: Any) -> list[Any]:
    """Our nodes in the compositor of a scene with scans."""
    roots = compositors.ensure(scene)
    for ours, wired in setup.connect(scene, roots, survey.scans_by_scene()).items():
        setup.build(ours, scene, scene, wired)
    return [node for tree in wiring.nested(roots) for node in tree.nodes if wiring.is_ours(node)]


def add_file_output(scene: Any, node: Any) -> None:
    tree = node.id_data
    links = node.outputs["Splat Color"].links
    if any(link.to_node.type == "OUTPUT_FILE" for link in links):
        return
    taken = sum(other.type == "OUTPUT_FILE" for other in tree.nodes)
    name = bpy.path.basename(scene.render.filepath)
    folder = scene.render.filepath.removesuffix(name)
    multilayer.save_passes(node, folder, f"{name.replace('#', '')}splats{taken or ''}_####")

"""Reads from materials and worlds the little that compositing must know of them."""

from dataclasses import dataclass
from typing import Any

from ..editing import animated_paths

type Color = tuple[float, float, float]

BLACK = (0.0, 0.0, 0.0)
WHITE = (1.0, 1.0, 1.0)
FROSTED = 0.5
"""The roughness at which glass no longer shows what is behind it."""


@dataclass(frozen=True)
class Surface:
    """What a material lets through from behind. What a texture decides counts as opaque."""

    clear: float = 0.0
    tint: Color = WHITE
    refracts: bool = False
    """The engine shows glass as opaque, with its own idea of what is behind."""
    holdout: bool = False
    cut_out: bool = False
    """It lets through an unknown share, as where a texture makes holes in it."""


HOLDOUT = Surface(holdout=True)
SMOKE = Surface(clear=1.0)
"""The outside of a volume, which has no depth of its own."""


def surface_of(material: Any, engine: str) -> Surface:
    if material is None:
        return Surface()
    if engine == "BLENDER_WORKBENCH":
        return Surface(1 - material.diffuse_color[3])
    output = _output(material, engine)
    if output is None:
        return Surface()
    if _feed(output.inputs["Volume"]) and not _feed(output.inputs["Surface"]):
        return SMOKE
    return _shader(output.inputs["Surface"], ())


def is_opaque(material: Any, engine: str) -> bool:
    """Whether it surely hides all that is behind its faces, from both sides and in every frame."""
    if material is None:
        return True
    if _is_animated(material) or _is_animated(material.node_tree):
        return False
    if engine == "BLENDER_WORKBENCH":
        return bool(material.diffuse_color[3] == 1)
    output = _output(material, engine)
    shader = output and _source(output.inputs["Surface"])
    if shader is None or displaces(material, engine) or material.use_backface_culling:
        return False
    if shader.type == "BSDF_PRINCIPLED":
        return bool(
            _value(shader, "Alpha", 0) == 1 and not _value(shader, "Transmission Weight", 1)
        )
    return shader.type in ("BSDF_DIFFUSE", "BSDF_GLOSSY", "BSDF_METALLIC", "EMISSION")


def flat_color(scene: Any, view_layer: Any) -> Color | None:
    """The world's colour as the camera sees it, unless that may differ by pixel or by frame."""
    engine = scene.render.engine
    if engine == "BLENDER_WORKBENCH":
        world = scene.world
        return None if _is_animated(world) else _scaled(world.color if world else BLACK, 1)
    dimmers = {"cycles.film_exposure", view_layer.path_from_id("use_sky")}
    if engine not in ("CYCLES", "BLENDER_EEVEE") or dimmers & animated_paths(scene):
        return None
    world = view_layer.world_override or scene.world
    if world is None or not view_layer.use_sky:
        return BLACK
    output = _output(world, engine)
    if output is None or _is_animated(world) or _is_animated(world.node_tree):
        return None
    shader = _source(output.inputs["Surface"])
    if shader is None or shader.type != "BACKGROUND" or output.inputs["Volume"].is_linked:
        return None
    if any(socket.is_linked for socket in shader.inputs):
        return None
    strength = shader.inputs["Strength"].default_value
    if engine == "CYCLES":
        strength *= scene.cycles.film_exposure * world.cycles_visibility.camera
    return _scaled(shader.inputs["Color"].default_value, strength)


def displaces(material: Any, engine: str) -> bool:
    output = material and material.displacement_method != "BUMP" and _output(material, engine)
    return bool(output and output.inputs["Displacement"].is_linked)


def has_fog(scene: Any, view_layer: Any) -> bool:
    world, engine = view_layer.world_override or scene.world, scene.render.engine
    output = world and engine != "BLENDER_WORKBENCH" and _output(world, engine)
    return bool(output and _source(output.inputs["Volume"]))


def _shader(socket: Any, groups: tuple[Any, ...]) -> Surface:
    """What arrives at a shader input, which lies inside these group nodes."""
    feed = _feed(socket)
    node = feed and feed.node
    match node and node.type:
        case "HOLDOUT":
            return HOLDOUT
        case "BSDF_TRANSPARENT":
            return Surface(1, _scaled(_value(node, "Color", WHITE), 1))
        case "BSDF_GLASS" | "BSDF_REFRACTION":
            return _glass(node, "Color", 1)
        case "BSDF_PRINCIPLED":
            if weight := _value(node, "Transmission Weight", 0) * (1 - _value(node, "Metallic", 0)):
                return _glass(node, "Base Color", weight)
            return Surface(1 - _value(node, "Alpha", 1), cut_out=node.inputs["Alpha"].is_linked)
        case "MIX_SHADER":
            return _mixed(node, *(_shader(branch, groups) for branch in node.inputs[1:]))
        case "ADD_SHADER":
            return _unknown_mix(*(_shader(branch, groups) for branch in node.inputs))
        case "GROUP" if node.node_tree:
            index = list(node.outputs).index(feed)
            ends = (end for end in node.node_tree.nodes if getattr(end, "is_active_output", False))
            return next((_shader(end.inputs[index], (*groups, node)) for end in ends), Surface())
        case "GROUP_INPUT" if groups:
            return _shader(groups[-1].inputs[list(node.outputs).index(feed)], groups[:-1])
    return Surface()


def _glass(node: Any, color: str, weight: float) -> Surface:
    clarity = min(1, max(0, 2 - _value(node, "Roughness", 0) / FROSTED))
    return Surface(weight * clarity, _scaled(_value(node, color, WHITE), 1), refracts=True)


def _mixed(node: Any, first: Surface, second: Surface) -> Surface:
    if not node.inputs[0].is_linked:
        share = min(1, max(0, node.inputs[0].default_value))
        clears = first.clear * (1 - share), second.clear * share
        tint = (second if clears[1] > clears[0] else first).tint
        if (second if share > 0.5 else first).holdout:
            return HOLDOUT
        refracts, cut_out = first.refracts or second.refracts, first.cut_out or second.cut_out
        return Surface(sum(clears), tint, refracts, cut_out=cut_out)
    # The usual ways to build glass: a camera ray that meets it squarely takes one side.
    driver = _feed(node.inputs[0])
    match driver and driver.node.type:
        case "LIGHT_PATH":
            return second if driver.name == "Is Camera Ray" else first
        case "FRESNEL" | "LAYER_WEIGHT" if first.clear > 0 or first.holdout:
            return first
    return _unknown_mix(first, second)


def _unknown_mix(*surfaces: Surface) -> Surface:
    return Surface(cut_out=any(surface.clear > 0 or surface.cut_out for surface in surfaces))


def _output(owner: Any, engine: str) -> Any:
    tree = owner.node_tree
    return tree and tree.get_output_node("CYCLES" if engine == "CYCLES" else "EEVEE")


def _feed(socket: Any) -> Any:
    """The output that an input takes its value from, past reroutes and muted nodes, or None."""
    link = next((x for x in socket.links if x.is_valid and not x.is_muted), None)
    if link is None:
        return None
    node, output = link.from_node, link.from_socket
    if node.type == "REROUTE":
        return _feed(node.inputs[0])
    if node.mute:
        passed = (x.from_socket for x in node.internal_links if x.to_socket == output)
        return next(map(_feed, passed), None)
    return output


def _source(socket: Any) -> Any:
    feed = _feed(socket)
    return feed and feed.node


def _value(node: Any, name: str, if_linked: Any) -> Any:
    socket = node.inputs[name]
    return if_linked if socket.is_linked else socket.default_value


def _is_animated(block: Any) -> bool:
    return block is not None and block.animation_data is not None


def _scaled(color: Any, factor: float) -> Color:
    return color[0] * factor, color[1] * factor, color[2] * factor

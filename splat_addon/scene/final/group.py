"""The node group that puts the splats into a view layer's picture, and offers them as passes."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..nodes import Value, add_node, add_reader, constant
from . import passes
from .blend import Blend
from .occlusion import Cuts, Layer, Part, cuts_at, exact_cuts, split
from .owned import Role, mark
from .plan import Backdrop, Display, Plan
from .shadows import darkened

THROUGH = {"Image": "NodeSocketColor", "Alpha": "NodeSocketFloat"}
PASSES = {
    "Splat Color": "NodeSocketColor",
    "Splat Depth": "NodeSocketFloat",
    "Splat Mask": "NodeSocketFloat",
}
"""The group's sockets. Users' links to them are saved in .blend files: never change them."""

MEAN = (1 / 3,) * 3
NO_DEPTH = 1e10
"""As in Blender's own depth pass."""


@dataclass(frozen=True)
class Inputs:
    """The scenes that a group reads."""

    viewer: Any
    scene: Any
    layer: str
    splats: Any
    world: Any
    shadows: Any


def new_group() -> Any:
    group: Any = mark(bpy.data.node_groups.new(".Splats", "CompositorNodeTree"), Role.GROUP)
    for name, kind in THROUGH.items():
        group.interface.new_socket(name, in_out="INPUT", socket_type=kind).hide_value = True
    for name, kind in (THROUGH | PASSES).items():
        group.interface.new_socket(name, in_out="OUTPUT", socket_type=kind)
    bypass(group)
    return group


def bypass(group: Any) -> None:
    """Until it is built again, the group changes nothing."""
    group.animation_data_clear()
    group.nodes.clear()
    start = add_node(group, "NodeGroupInput")
    add_node(group, "NodeGroupOutput", [Value(start.outputs[name]) for name in THROUGH])


def build(group: Any, plan: Plan, inputs: Inputs) -> None:
    group.animation_data_clear()
    group.nodes.clear()
    picture, picture_alpha, *_ = map(Value, add_node(group, "NodeGroupInput").outputs)
    ours = _read(group, inputs.splats)
    total = ours.pop("Image")
    ours[passes.TOTAL] = total
    if plan.shadows:
        ours = darkened(ours, _read(group, inputs.shadows))
    if plan.is_direct:
        results = {"Image": total, "Alpha": ours["Alpha"]}
    else:
        results = _composite(group, plan, inputs, picture, ours)

    # Without our engine's picture, as in the viewport or without the add-on, nothing is changed.
    size = total.through("CompositorNodeImageInfo").through("ShaderNodeSeparateXYZ")
    drawn = size > 1
    end = add_node(group, "NodeGroupOutput")
    for name, before in zip(THROUGH, (picture, picture_alpha), strict=True):
        kind = "RGBA" if name == "Image" else "FLOAT"
        choices = [drawn, before, results[name]]
        switch = add_node(group, "GeometryNodeSwitch", choices, input_type=kind)
        results[name] = Value(switch.outputs[0])
    for name, value in results.items():
        group.links.new(value.socket, end.inputs[name])


def _composite(
    group: Any, plan: Plan, inputs: Inputs, picture: Value, ours: dict[str, Value]
) -> dict[str, Value]:
    blend = Blend(group, plan.display, inputs.viewer)
    total = Layer.of(ours[passes.TOTAL])
    world = _world(group, plan, inputs, picture)
    if plan.meshes:
        cuts = _cuts(group, plan, inputs, ours)
        front, back = split(picture, cuts, total, world, plan.blurred)
        result, seen = _shade(blend, front) + _shade(blend, back), front.splats + back.splats
        if not plan.exact:
            # Glass is mostly replaced by the splats behind it, but it keeps its highlights.
            dull = (world.color.dot(MEAN) * 2).at_least(1)
            highlights = picture * (1 - dull / picture.dot(MEAN).at_least(dull))
            result = Layer(result.color + highlights * ours[passes.STAND_INS].alpha, result.alpha)
    elif plan.backdrop is Backdrop.CLEAR:
        result = Layer(blend.to_scene(total.color / total.alpha) * total.alpha, total.alpha)
        seen = total
    else:
        result = Layer(blend.over(total.color, total.alpha, world.color, None), world.alpha)
        seen = total

    if plan.padded:
        result *= ours[passes.INSIDE].alpha
    results = {}
    if plan.needs_sums:
        depth, mask, holdout, weight = ours[passes.SUMS].channels
        results["Splat Depth"] = (weight > 0).mix(NO_DEPTH, depth / weight)
        results["Splat Mask"] = (mask / weight * seen.alpha).clamped()
        if plan.holdouts:
            result = Layer(result.color, result.alpha - holdout / weight * seen.alpha)
    if "Splat Color" in plan.passes:
        linear = Blend(group, Display(), None).to_scene(seen.color / seen.alpha)
        results["Splat Color"] = (linear * seen.alpha).with_alpha(seen.alpha)
    alpha = result.alpha.clamped()
    return results | {"Image": result.color.with_alpha(alpha), "Alpha": alpha}


def _cuts(group: Any, plan: Plan, inputs: Inputs, ours: dict[str, Value]) -> Cuts:
    if plan.exact:
        return exact_cuts(ours)
    if plan.engine_depth:
        return cuts_at(_read(group, inputs.scene, inputs.layer)["Depth"], ours, plan)
    return cuts_at(constant(group, NO_DEPTH), ours, plan)


def _shade(blend: Blend, part: Part) -> Layer:
    """The part's splats over its picture."""
    share, picture = part.share, part.picture
    opacity = part.opacity.clamped()
    straight = picture.color / picture.alpha.at_least(1e-3)
    color = blend.over(part.splats.color / share, opacity, straight, picture.alpha / share)
    # Light that covers nothing, as that of a flame.
    glow = picture.color - straight * picture.alpha
    clear = 1 - opacity
    return Layer(color * share + glow * clear, part.splats.alpha + picture.alpha * clear)


def _world(group: Any, plan: Plan, inputs: Inputs, picture: Value) -> Layer:
    match plan.backdrop:
        case Backdrop.CLEAR:
            return Layer(constant(group, (0, 0, 0, 0)), constant(group, 0))
        case Backdrop.PICTURE:
            color = picture
        case Backdrop.RENDERED:
            color = _read(group, inputs.world)["Image"]
        case flat:
            color = constant(group, (*flat, 1))
    return Layer(color, constant(group, 1))


def _read(group: Any, scene: Any, layer: str | None = None) -> dict[str, Value]:
    layer = layer or scene.view_layers[0].name
    node = add_reader(group, scene, layer=layer)
    return {socket.name: Value(socket) for socket in node.outputs}

"""Compositor nodes and Geometry Nodes, written as arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from .attributes import Field

type Operand = Value | float | tuple[float, ...]


@dataclass(frozen=True)
class Value:
    """An output socket: a number, or else a colour, whose alpha arithmetic leaves out."""

    socket: Any

    def __add__(self, other: Operand) -> "Value":
        return self.math("ADD", self, other)

    def __sub__(self, other: Operand) -> "Value":
        return self.math("SUBTRACT", self, other)

    def __rsub__(self, other: Operand) -> "Value":
        return self.math("SUBTRACT", other, self)

    def __mul__(self, other: Operand) -> "Value":
        return self.math("MULTIPLY", self, other)

    def __truediv__(self, other: Operand) -> "Value":
        """Zero where `other` is."""
        return self.math("DIVIDE", self, other)

    def __pow__(self, other: Operand) -> "Value":
        return self.math("POWER", self, other)

    def __gt__(self, other: Operand) -> "Value":
        return self.math("GREATER_THAN", self, other)

    def at_least(self, other: Operand) -> "Value":
        return self.math("MAXIMUM", self, other)

    def at_most(self, other: Operand) -> "Value":
        return self.math("MINIMUM", self, other)

    def dot(self, other: Operand) -> "Value":
        return Value(self.math("DOT_PRODUCT", self, other).socket.node.outputs["Value"])

    def clamped(self) -> "Value":
        return self.through("ShaderNodeClamp")

    def mix(self, at_zero: Operand, at_one: Operand) -> "Value":
        return (1 - self) * at_zero + self * at_one

    def with_alpha(self, alpha: Operand) -> "Value":
        return self.through("CompositorNodeSetAlpha", alpha, "Replace Alpha")

    def blurred(self, radius: float) -> "Value":
        """Always a colour; `channels` takes a number back out."""
        return self.through("CompositorNodeBlur", (radius, radius))

    def greatest_within(self, radius: int) -> "Value":
        return self.through("CompositorNodeDilateErode", radius)

    def least_within(self, radius: int) -> "Value":
        return self.greatest_within(-radius)

    @property
    def channels(self) -> list["Value"]:
        return self.through("CompositorNodeSeparateColor").siblings

    @property
    def siblings(self) -> list["Value"]:
        """All outputs of its node."""
        return [Value(socket) for socket in self.socket.node.outputs]

    @property
    def alpha(self) -> "Value":
        return self.channels[3]

    def through(self, kind: str, *inputs: object) -> "Value":
        return Value(add_node(self.socket.id_data, kind, [self, *inputs]).outputs[0])

    def math(self, operation: str, *operands: Operand) -> "Value":
        kind = "ShaderNodeMath"
        if not all(map(_is_number, operands)):
            kind = "ShaderNodeVectorMath"
            operands = tuple((x,) * 3 if isinstance(x, int | float) else x for x in operands)
        return Value(add_node(self.socket.id_data, kind, operands, operation=operation).outputs[0])


def add_node(tree: Any, kind: str, inputs: Sequence[object] = (), **properties: object) -> Any:
    """A new node, whose first inputs are linked or set."""
    node = tree.nodes.new(kind)
    node.location = 200 * (len(tree.nodes) // 16), -200 * (len(tree.nodes) % 16)
    for name, value in properties.items():
        setattr(node, name, value)
    for socket, value in zip(node.inputs, inputs, strict=False):
        if isinstance(value, Value):
            tree.links.new(value.socket, socket)
        else:
            socket.default_value = value
    return node


def add_reader(
    tree: Any, scene: Any, kind: str = "CompositorNodeRLayers", **properties: object
) -> Any:
    """A node that reads a scene's render."""
    # Each new one leaks a user of the context's scene, and that count shows in the top bar.
    context: Any = bpy.context
    with context.temp_override(scene=scene):
        return add_node(tree, kind, (), scene=scene, **properties)


def named_attribute(tree: Any, field: Field) -> Value:
    kind = "GeometryNodeInputNamedAttribute"
    return Value(add_node(tree, kind, [field.name], data_type=field.data_type).outputs[0])


def with_attribute(geometry: Value, field: Field, value: object, selection: object = True) -> Value:
    tree, inputs = geometry.socket.id_data, [geometry, selection, field.name, value]
    node = add_node(tree, "GeometryNodeStoreNamedAttribute", inputs, data_type=field.data_type)
    return Value(node.outputs[0])


def constant(tree: Any, value: float | tuple[float, ...]) -> Value:
    is_color = isinstance(value, tuple)
    socket = add_node(tree, "CompositorNodeRGB" if is_color else "ShaderNodeValue").outputs[0]
    socket.default_value = value
    return Value(socket)


def follow(curve: Any, scene: Any, path: str) -> None:
    """Has a new driver's curve take the value of a scene's property."""
    curve.driver.type = "SUM"
    target = curve.driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, path


def _is_number(operand: Operand) -> bool:
    if isinstance(operand, Value):
        return operand.socket.type not in ("RGBA", "VECTOR")
    return not isinstance(operand, tuple)

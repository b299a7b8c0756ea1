"""The Transform Splats node group. Blender's Transform Geometry moves only the splats' centres."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...cloud.rows import blank
from ...cloud.transform import reshape
from .. import storage
from ..nodes import Value, add_node, named_attribute, with_attribute

NAME = "Transform Splats"
MARK = "splats_transform"
"""A custom property, saved in .blend files, by which the group is found under any name."""
INPUTS = {
    "Geometry": ("NodeSocketGeometry", "The splats, as points"),
    "Selection": ("NodeSocketBool", "Which of them to transform"),
    "Translation": ("NodeSocketVector", "How far to move them, last of all"),
    "Rotation": ("NodeSocketRotation", "How to turn them about the origin"),
    "Scale": ("NodeSocketVector", "How to scale them from the origin, first of all"),
}
CYCLE = np.roll(np.eye(3), -1, axis=0)
"""The turn that takes x to z, y to x and z to y."""


def transform_group() -> Any:
    for known in bpy.data.node_groups:
        if known.get(MARK):
            return known
    tree: Any = bpy.data.node_groups.new(NAME, "GeometryNodeTree")
    tree[MARK], tree.is_modifier, tree.color_tag = True, True, "GEOMETRY"
    tree.description = "Move, turn and scale splats, with their shapes and view-dependent colour"
    _declare(tree.interface)
    geometry, selection, translation, rotation, scale, _ = map(
        Value, add_node(tree, "NodeGroupInput").outputs
    )
    splats = _Splats(geometry, selection)
    _turn_harmonics(splats, rotation, scale)
    _reshape(splats, rotation, scale)
    matrix = translation.through("FunctionNodeCombineTransform", rotation, scale)
    position = splats.read(storage.POSITION).through("FunctionNodeTransformPoint", matrix)
    splats.write({storage.POSITION: position})
    add_node(tree, "NodeGroupOutput", [splats.geometry])
    return tree


def _declare(interface: Any) -> None:
    interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for name, (kind, description) in INPUTS.items():
        interface.new_socket(name, description=description, socket_type=kind)
    items = interface.items_tree
    items["Selection"].default_value = items["Selection"].hide_value = True
    items["Selection"].hide_in_modifier = True
    items["Scale"].default_value = 1, 1, 1
    items["Scale"].subtype, items["Translation"].subtype = "XYZ", "TRANSLATION"


class _Splats:
    """The geometry on its way through the group."""

    def __init__(self, geometry: Value, selection: Value) -> None:
        self.tree, self.geometry = geometry.socket.id_data, geometry
        (self._selection,) = self._capture([("BOOLEAN", selection)])

    def read(self, field: Any) -> Value:
        return named_attribute(self.tree, field)

    def write(self, values: dict[Any, Value]) -> None:
        """All are worked out before any is stored."""
        kinds = {"QUATERNION": "ROTATION", "FLOAT_VECTOR": "VECTOR"}
        held = self._capture([(kinds[field.data_type], x) for field, x in values.items()])
        for field, value in zip(values, held, strict=True):
            self.geometry = with_attribute(self.geometry, field, value, self._selection)

    def write_existing(self, values: dict[Any, Value]) -> None:
        before = self.geometry
        exists = [before, self.read(next(iter(values))).siblings[1]]
        node = add_node(self.tree, "GeometryNodeSampleIndex", exists, data_type="BOOLEAN")
        self.write(values)
        self.geometry = _switch("GEOMETRY", Value(node.outputs[0]), before, self.geometry)

    def _capture(self, values: list[tuple[str, Value]]) -> list[Value]:
        node = add_node(self.tree, "GeometryNodeCaptureAttribute", [self.geometry])
        names = [node.capture_items.new(kind, str(n)).name for n, (kind, _) in enumerate(values)]
        for name, (_, value) in zip(names, values, strict=True):
            self.tree.links.new(value.socket, node.inputs[name])
        self.geometry = Value(node.outputs[0])
        return [Value(node.outputs[name]) for name in names]


def _reshape(splats: _Splats, rotation: Value, scale: Value) -> None:
    """An even scale keeps a splat's axes. Under any other, a decomposition finds the new ones."""
    own_rotation, own_scale = splats.read(storage.ROTATION), splats.read(storage.SCALE)
    shape = _matrix(own_scale, own_rotation)
    stretched = _matrix(scale).through("FunctionNodeMatrixMultiply", shape)
    axes, lengths, _ = stretched.through("FunctionNodeMatrixSVD").siblings
    # They may be left-handed, but an ellipsoid is its own mirror image through its centre.
    handedness = _matrix(axes.through("FunctionNodeMatrixDeterminant"))
    axes = axes.through("FunctionNodeMatrixMultiply", handedness)
    frame = axes.through("FunctionNodeSeparateTransform").siblings[1]
    factor = _components(scale)[0]
    uneven = (scale - factor).dot(scale - factor) > 0
    new_rotation = _switch("ROTATION", uneven, own_rotation, frame)
    new_scale = _switch("VECTOR", uneven, own_scale * factor, lengths)
    splats.write(
        {
            storage.ROTATION: new_rotation.through("FunctionNodeRotateRotation", rotation),
            storage.SCALE: new_scale.math("ABSOLUTE", new_scale),
        }
    )


def _turn_harmonics(splats: _Splats, rotation: Value, scale: Value) -> None:
    """Only a turn about z is simple, so each Euler angle's axis is first cycled round to z."""
    angles = _components(rotation.through("FunctionNodeRotationToEuler"))
    signs = _components(scale.math("SIGN", scale))
    cycling, odd = _mixing(CYCLE), [_mixing(np.diag(x)).diagonal() < 0 for x in 1 - 2 * np.eye(3)]
    for band in (1, 2, 3):
        rows = range(band**2, (band + 1) ** 2)
        fields = [storage.HARMONICS[row - 1] for row in rows]
        values = [splats.read(field) for field in fields]
        for sign, flips in zip(signs, odd, strict=True):
            values = [x * sign if flips[row] else x for x, row in zip(values, rows, strict=True)]
        for angle in angles:
            values = [_weighted_sum(values, cycling[row, rows]) for row in rows]
            for order in range(1, band + 1):
                cos, sin = (angle.math(name, angle * order) for name in ("COSINE", "SINE"))
                a, b = values[band + order], values[band - order]
                values[band + order], values[band - order] = a * cos - b * sin, a * sin + b * cos
        splats.write_existing(dict(zip(fields, values, strict=True)))


def _mixing(linear: Any) -> Any:
    """The matrix from old coefficients to new."""
    cloud = replace(blank(16, 3), sh=np.eye(16, dtype=np.float32)[..., None].repeat(3, axis=2))
    reshape(cloud, linear)
    return cloud.sh[..., 0].T.round(7)


def _weighted_sum(values: list[Value], weights: Any) -> Value:
    pairs = zip(values, weights.tolist(), strict=True)
    first, *others = (x if weight == 1 else x * weight for x, weight in pairs if weight)
    return sum(others, first)


def _matrix(scale: Value, rotation: object = (0, 0, 0)) -> Value:
    inputs = [(0, 0, 0), rotation, scale]
    return Value(add_node(scale.socket.id_data, "FunctionNodeCombineTransform", inputs).outputs[0])


def _switch(kind: str, condition: Value, if_not: Value, if_so: Value) -> Value:
    tree, inputs = condition.socket.id_data, [condition, if_not, if_so]
    return Value(add_node(tree, "GeometryNodeSwitch", inputs, input_type=kind).outputs[0])


def _components(vector: Value) -> list[Value]:
    return vector.through("ShaderNodeSeparateXYZ").siblings

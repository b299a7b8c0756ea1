"""Crops and grades the points that Cycles traces for Light the Scene.

Cycles reads the scan's geometry, which our shaders never change, so Geometry Nodes do it again.
"""

from functools import reduce
from typing import Any

from ...cloud.crop import Crop
from ...cloud.grade import NEUTRAL, Grade, graded
from ...cloud.rows import blank
from .. import storage
from ..attributes import Field
from ..extras import TRACED
from ..looks.crops import crops_in_use, crops_of
from ..nodes import Value, add_node, constant, named_attribute, with_attribute
from ..settings import object_settings

BASE = Field(storage.BASE.name, "FLOAT_COLOR")
"""Only as a colour does its fourth number pass through nodes."""


def differs_from_stored(scan: Any) -> bool:
    settings = object_settings(scan)
    return bool(crops_in_use(scan)) or settings.grade != NEUTRAL


def as_shown(points: Value, scan: Any) -> Value:
    """Crops follow their empties. All settings are taken as they are now."""
    tree, grade = points.socket.id_data, object_settings(scan).grade
    share = _kept_share(tree, scan) * grade.opacity
    base = named_attribute(tree, BASE)
    opacity = base.through("FunctionNodeSeparateColor").siblings[3]
    shift = graded(blank(1, 0), grade).sh[0, 0].tolist()
    colors = [x + y for x, y in zip(_mixed(base, grade), shift, strict=True)]
    values = {
        BASE: colors[0].through("FunctionNodeCombineColor", *colors[1:], opacity * share),
        storage.SCALE: named_attribute(tree, storage.SCALE) * grade.size,
    }
    for field in storage.harmonics(scan.data) if grade.changes_color else ():
        red, green, blue = _mixed(named_attribute(tree, field), grade)
        values[field] = red.through("ShaderNodeCombineXYZ", green, blue)
    points = points.through("GeometryNodeSeparateGeometry", share > 0)
    for field, value in {**values, Field(TRACED, "BOOLEAN"): True}.items():
        points = with_attribute(points, field, value)
    return points


def _mixed(color: Value, grade: Grade) -> list[Value]:
    return [color.dot(tuple(row)) for row in grade.matrix[:3, :3].tolist()]


def _kept_share(tree: Any, scan: Any) -> Value:
    """The twin of `cloud.crop.kept_shares`."""
    pairs = list(zip(crops_in_use(scan), crops_of(scan), strict=True))
    share = constant(tree, float(not any(crop.keeps_inside for _, crop in pairs)))
    for entry, crop in sorted(pairs, key=lambda pair: not pair[1].keeps_inside):
        cover = _cover(tree, entry.object, crop)
        share = share.at_least(cover) if crop.keeps_inside else share * (1 - cover)
    return share


def _cover(tree: Any, shape: Any, crop: Crop) -> Value:
    info = add_node(tree, "GeometryNodeObjectInfo", [shape], transform_space="RELATIVE")
    inverse = Value(info.outputs["Transform"]).through("FunctionNodeInvertMatrix")
    unit = named_attribute(tree, storage.POSITION).through("FunctionNodeTransformPoint", inverse)
    unit /= shape.empty_display_size
    if crop.sphere:
        depth = (1 - unit.dot(unit) ** 0.5) * crop.steepness[0]
    else:
        depths = (1 - unit.math("ABSOLUTE", unit)) * crop.steepness
        depth = reduce(Value.at_most, depths.through("ShaderNodeSeparateXYZ").siblings)
    depth = depth.clamped()
    smooth: Value = depth * depth * (3 - depth * 2)
    return smooth

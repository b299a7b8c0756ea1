"""What the add-on keeps in the open .blend file, as plain values."""

import zlib

import bpy
import numpy as np

MEMBERS = {
    "FLOAT_VECTOR": ("vector", 3, "f4"),
    "FLOAT4": ("vector", 4, "f4"),
    "QUATERNION": ("value", 4, "f4"),
    "INT32_2D": ("value", 2, "i4"),
}


def stored_state():
    """By path: each setting that has been set, and a checksum of each attribute."""
    state = {}
    for block in (*bpy.data.scenes, *bpy.data.objects, *bpy.data.cameras, *bpy.data.pointclouds):
        if hasattr(block, "splats") and not block.name.startswith("."):
            state |= _settings(block.splats, f"{type(block).__name__} {block.name}: splats")
    for data in bpy.data.pointclouds:
        for attribute in data.attributes:
            member, width, kind = MEMBERS.get(attribute.data_type, ("value", 1, "f4"))
            values = np.zeros(len(attribute.data) * width, kind)
            attribute.data.foreach_get(member, values)
            state[f"PointCloud {data.name}: {attribute.name}"] = zlib.crc32(values)
    return state


def _settings(value, path):
    if isinstance(value, bpy.types.ID):
        return {path: value.name}
    if isinstance(value, bpy.types.PropertyGroup):
        names = filter(value.is_property_set, value.bl_rna.properties.keys()[1:])
        parts = [(getattr(value, name), f"{path}.{name}") for name in names]
        keys = set(value.keys()) - set(value.bl_rna.properties.keys())
        parts += [(value[key], f"{path}[{key}]") for key in sorted(keys)]
    elif hasattr(value, "to_dict"):
        parts = [(each, f"{path}[{key}]") for key, each in value.items()]
    elif hasattr(value, "__len__") and not isinstance(value, str):
        parts = [(each, f"{path}[{i}]") for i, each in enumerate(value)]
    else:
        return {path: value}
    return {key: leaf for part in parts for key, leaf in _settings(*part).items()}

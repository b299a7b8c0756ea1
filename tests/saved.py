"""What the add-on keeps in the open .blend file, as plain values."""

import zlib

import bpy
import numpy as np

MEMBERS = {"FLOAT_VECTOR": ("vector", 3), "FLOAT4": ("vector", 4), "QUATERNION": ("value", 4)}


def stored_state():
    """By path: each setting that has been set, and a checksum of each attribute."""
    state = {}
    for block in (*bpy.data.scenes, *bpy.data.objects, *bpy.data.cameras, *bpy.data.pointclouds):
        if hasattr(block, "splats") and not block.name.startswith("."):
            state |= _settings(block.splats, f"{type(block).__name__} {block.name}: splats")
    for data in bpy.data.pointclouds:
        for attribute in data.attributes:
            member, width = MEMBERS.get(attribute.data_type, ("value", 1))
            values = np.zeros(len(attribute.data) * width, np.float32)
            attribute.data.foreach_get(member, values)
            state[f"PointCloud {data.name}: {attribute.name}"] = zlib.crc32(values)
    return state


def _settings(value, path):
    if isinstance(value, bpy.types.ID):
        return {path: value.name}
    if isinstance(value, bpy.types.PropertyGroup):
        names = filter(value.is_property_set, value.bl_rna.properties.keys()[1:])
        parts = [(getattr(value, name), f"{path}.{name}") for name in names]
    elif hasattr(value, "__len__") and not isinstance(value, str):
        parts = [(each, f"{path}[{i}]") for i, each in enumerate(value)]
    else:
        return {path: value}
    return {key: leaf for part in parts for key, leaf in _settings(*part).items()}

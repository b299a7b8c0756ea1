"""Tells quickly that a file has no scans, so that we cost it no time."""

from functools import lru_cache

import bpy

from .attributes import BASE


def may_have_scans() -> bool:
    """Whether the file has a point cloud, or a scan that was converted to a mesh."""
    if bpy.data.pointclouds:
        forget()
        return True
    return _has_converted_scans(len(bpy.data.meshes))


def forget() -> None:
    _has_converted_scans.cache_clear()


@lru_cache(1)
def _has_converted_scans(_mesh_count: int) -> bool:
    return any(BASE.name in mesh.attributes for mesh in bpy.data.meshes)

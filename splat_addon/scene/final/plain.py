"""Tells, before a render, whether our own raster of the meshes is just what the engine will see.

Then the splats can be cut exactly at the meshes, and the compositor needs neither layers in depth
nor the engine's depth pass. Whatever is in doubt counts as not plain, which is only slower.
"""

from typing import Any

from ..editing import animated_paths
from ..visibility import first_layer
from .materials import is_opaque
from .raster import MOST_FACES

ENGINES = ("BLENDER_EEVEE", "BLENDER_WORKBENCH", "CYCLES")
TYPES = ("MESH", "CURVE", "FONT", "SURFACE")
MODIFIERS = {
    *("ARMATURE", "ARRAY", "BEVEL", "CURVE", "DECIMATE", "DISPLACE", "EDGE_SPLIT", "LATTICE"),
    *("MIRROR", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE"),
    *("WEIGHTED_NORMAL", "WELD"),
}
"""These bring in no other geometry or materials, and simulate nothing."""
SWITCHES = {"color", "is_holdout", "is_shadow_catcher", "show_in_front"}
"""An object's properties that may make it other than plain in a later frame."""


def are_plain(meshes: list[Any], scene: Any, view_layer: Any) -> bool:
    """`meshes` are the view layer's objects that may hide splats."""
    render, shading = scene.render, scene.display.shading
    sees_through = shading.show_xray or shading.show_backface_culling
    sees_through |= shading.color_type == "TEXTURE"  # its alpha cuts holes
    override = view_layer.material_override
    return (
        render.engine in ENGINES
        and not (render.engine == "BLENDER_WORKBENCH" and sees_through)
        and not (render.use_freestyle or scene.rigidbody_world)
        and view_layer == first_layer(scene)
        and view_layer.use_solid
        and is_opaque(override, render.engine)
        and all(_is_plain(obj, view_layer, render.engine) for obj in meshes)
        and sum(map(_faces, meshes)) <= MOST_FACES
    )


def _is_plain(obj: Any, view_layer: Any, engine: str) -> bool:
    return (
        obj.type in TYPES
        and obj.instance_type == "NONE"
        and obj.color[3] == 1
        and not obj.show_in_front
        and not (obj.is_holdout or obj.holdout_get(view_layer=view_layer) or obj.is_shadow_catcher)
        and not (obj.animation_data and obj.animation_data.drivers)
        and not animated_paths(obj) & SWITCHES
        and all(map(_keeps_plain, obj.modifiers))
        and all(is_opaque(slot.material, engine) for slot in obj.material_slots)
    )


def _keeps_plain(modifier: Any) -> bool:
    return modifier.type in MODIFIERS and not getattr(modifier, "use_adaptive_subdivision", False)


def _faces(obj: Any) -> int:
    """Roughly, once it is subdivided."""
    levels = sum(x.render_levels for x in obj.modifiers if x.type == "SUBSURF")
    return int(len(getattr(obj.data, "polygons", ())) * 4**levels)

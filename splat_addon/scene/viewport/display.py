"""What a viewport's own settings mean for the splats in it."""

from collections.abc import Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import bpy

from ..settings import object_settings

type Rgb = tuple[float, float, float]
type Point = tuple[float, float, float]

GAMMA = 2.2
"""Blender takes its overlays, which we draw among, from linear light to the screen by this."""
LEAST_XRAY_OPACITY = 0.3
"""Wireframe shading fades surfaces out altogether, and a scan has no wires to be seen by."""
ENGINES_WITH_DEPTH = ("BLENDER_EEVEE", "BLENDER_WORKBENCH")

_depth_settings = attrgetter(
    "shading.type",
    "shading.show_backface_culling",
    "overlay.show_floor",
    "overlay.show_ortho_grid",
    "overlay.show_axis_x",
    "overlay.show_axis_y",
    "overlay.show_axis_z",
    "overlay.grid_scale",
    "overlay.show_extras",
    "overlay.show_bones",
    "overlay.show_wireframes",
    "overlay.show_relationship_lines",
)


@dataclass(frozen=True)
class Display:
    overlays: bool = True
    xray: float | None = None
    """The opacity of everything, if X-Ray is on. Then nothing hides anything."""
    has_depth: bool = True
    """Whether Blender has filled the depth buffer with what is to hide splats."""
    editing: bool = False
    """Whether vertices are shown as dots, which must keep their size."""
    settles: bool = False
    """Whether the depth can change unannounced, as EEVEE's does when its shaders are ready."""
    backdrop: Rgb = (0, 0, 0)
    """The background as the screen shows it; black where it is not known."""
    outlines: bool = False
    """Whether selected objects are outlined."""
    active_color: Rgb = (1, 1, 1)
    selected_color: Rgb = (1, 1, 1)
    cursor: Point | None = None
    origin: Point | None = None
    """Where the 3D cursor and the active object's origin are marked, in the world."""
    pixel_size: float = 1
    depth_state: Hashable = None
    """Changes when the depth buffer may have, for another reason than the scene or the camera."""

    @property
    def has_wires(self) -> bool:
        """Whether the depth buffer can hold wires, such as the grid, as well as surfaces."""
        return self.overlays and self.xray is None and self.has_depth


def display_of(context: Any) -> Display:
    space = context.space_data
    shading, overlay = space.shading, space.overlay
    theme = context.preferences.themes[0].view_3d
    overlays = overlay.show_overlays
    mode, scene = context.mode, context.scene
    engine = scene.render.engine
    selecting = overlays and mode == "OBJECT"
    active = context.active_object
    has_origin = selecting and overlay.show_object_origins and active and active.select_get()
    return Display(
        overlays=overlays,
        xray=_xray(shading),
        # The dots on a scan's selected points would hide the very splats that they stand for.
        has_depth=(overlays or shading.type != "RENDERED" or engine in ENGINES_WITH_DEPTH)
        and not (mode == "EDIT_POINTCLOUD" and object_settings(active).enabled),
        editing=overlays and mode.startswith("EDIT"),
        settles=shading.type == "MATERIAL"
        or (shading.type, engine) == ("RENDERED", "BLENDER_EEVEE"),
        backdrop=_backdrop(shading, theme, scene.world),
        outlines=selecting and overlay.show_outline_selected,
        active_color=theme.object_active[:],
        selected_color=theme.object_selected[:],
        cursor=scene.cursor.location[:] if overlays and overlay.show_cursor else None,
        origin=active.matrix_world.translation[:] if has_origin else None,
        pixel_size=context.preferences.system.pixel_size or 1,
        # A sculpting stroke changes the mesh without telling the depsgraph.
        depth_state=object() if "SCULPT" in mode else (mode, engine, _depth_settings(space)),
    )


def _xray(shading: bpy.types.View3DShading) -> float | None:
    if shading.type == "SOLID" and shading.show_xray:
        opacity = shading.xray_alpha
    elif shading.type == "WIREFRAME" and shading.show_xray_wireframe:
        opacity = shading.xray_alpha_wireframe
    else:
        return None
    return max(opacity, LEAST_XRAY_OPACITY) if opacity < 1 else None


def _backdrop(shading: bpy.types.View3DShading, theme: Any, world: Any) -> Rgb:
    if shading.type == "RENDERED" or (
        shading.type == "MATERIAL"
        and (shading.use_scene_world or shading.studiolight_background_alpha > 0)
    ):
        return 0, 0, 0
    if shading.type == "SOLID" and shading.background_type == "VIEWPORT":
        color = shading.background_color
    elif shading.type == "SOLID" and shading.background_type == "WORLD" and world:
        color = world.color
    else:
        # Without the copy, Blender converts a colour that it has not yet read.
        color = theme.space.gradients.high_gradient.copy().from_srgb_to_scene_linear()
    red, green, blue = (min(max(value, 0), 1) ** (1 / GAMMA) for value in color[:])
    return red, green, blue

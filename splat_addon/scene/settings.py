"""`scene.splats` and `object.splats`. These names are saved in .blend files: never change them."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from . import handover
from .hooks import add_property, follow_viewports, updated_objects

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
LIGHT_RAYS = ("visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter")


def _switch(settings: Any, _context: bpy.types.Context) -> None:
    (handover.take_over if settings.enabled else handover.hand_back)(settings.id_data)


def _lights_scene(settings: Any) -> bool:
    return any(getattr(settings.id_data, ray) for ray in LIGHT_RAYS)


def _light_scene(settings: Any, value: bool) -> None:
    for ray in LIGHT_RAYS:
        setattr(settings.id_data, ray, value)
    handover.update_muting(settings.id_data.data)


class SplatObjectSettings(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        enabled: bool
        sh_degree: int
        opacity: float
        antialiased: bool
        mask: bool
        lights_scene: bool
    else:
        enabled: BoolProperty(
            name="Draw as Sorted Splats",
            description="Draw the splats sorted, as they were trained. Off, Blender draws them",
            options=set(),
            update=_switch,
        )
        sh_degree: IntProperty(
            name="SH Degree",
            description="The most view-dependent colour to use. 0 looks the same from all sides",
            default=3,
            min=0,
            max=3,
            override=OVERRIDABLE,
        )
        opacity: FloatProperty(
            name="Opacity",
            description="Multiplies the opacity of every splat",
            default=1,
            min=0,
            max=1,
            subtype="FACTOR",
            override=OVERRIDABLE,
        )
        antialiased: BoolProperty(
            name="Antialiased",
            description="For scans trained with the Mip-Splatting filter. Others turn thin and dim",
            override=OVERRIDABLE,
        )
        mask: BoolProperty(
            name="In Mask",
            description="Include this scan in the splat mask pass",
            override=OVERRIDABLE,
        )
        lights_scene: BoolProperty(
            name="Light the Scene",
            description="In Cycles, from Blender 5.3: let the scan light meshes, and show in "
            "their reflections and refractions",
            options=set(),
            get=_lights_scene,
            set=_light_scene,
        )


class SplatSceneSettings(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        sorter: Literal["AUTO", "GPU", "CPU"]
        rasterizer: Literal["AUTO", "TILES", "QUADS"]
        key_bits: Literal["16", "24", "32"]
        use_render: bool
        as_light: bool
        render_device: Literal["BLENDER", "WGPU"]
        blur_samples: int
    else:
        sorter: EnumProperty(
            name="Sort",
            description="Where splats are put in order. The picture is the same",
            items=[
                ("AUTO", "Automatic", "On the GPU, if its driver passes a self-test", 0),
                ("GPU", "GPU", "Within each frame, in compute shaders", 1),
                ("CPU", "CPU", "In the background. The order lags while the view turns", 2),
            ],
            options=set(),
        )
        rasterizer: EnumProperty(
            name="Rasterizer",
            description="How splats become pixels. The picture is the same",
            items=[
                ("AUTO", "Automatic", "Whichever suits this GPU", 0),
                ("TILES", "Tiles", "In compute shaders, a tile of pixels at a time", 1),
                ("QUADS", "Quads", "As a blended quad for each splat", 2),
            ],
            options=set(),
        )
        key_bits: EnumProperty(
            name="Sort Precision",
            description="How finely depths are told apart",
            items=[
                ("16", "16 Bits", "Fastest, but splats that lie close together swap visibly", 16),
                ("24", "24 Bits", "Looks the same as an exact order", 24),
                ("32", "32 Bits", "Exact", 32),
            ],
            default="24",
            options=set(),
        )
        use_render: BoolProperty(
            name="Render Splats",
            description="Put the scans into final renders, through a node in the compositor",
            default=True,
            options=set(),
        )
        as_light: BoolProperty(
            name="Scans as Scene Light",
            description="In renders, let the view transform and exposure act on scans as on "
            "meshes. Off, scans keep their captured colours",
            options=set(),
        )
        render_device: EnumProperty(
            name="Device",
            description="What draws the splats of final renders. The picture is the same",
            items=[
                ("BLENDER", "Blender", "Blender's own GPU context", 0),
                ("WGPU", "wgpu", "The optional wgpu package, on Vulkan, Metal or DirectX", 1),
            ],
            options=set(),
        )
        blur_samples: IntProperty(
            name="Blur Samples",
            description="The most pictures that are averaged for depth of field and motion blur. "
            "A small blur takes fewer",
            default=64,
            min=1,
            soft_max=256,
            options=set(),
        )


def object_settings(obj: Any) -> SplatObjectSettings:
    settings: SplatObjectSettings = obj.splats
    return settings


def scene_settings(scene: Any) -> SplatSceneSettings:
    settings: SplatSceneSettings = scene.splats
    return settings


def _on_update(depsgraph: bpy.types.Depsgraph) -> None:
    for obj in updated_objects(depsgraph):
        handover.adopt(obj)


def register(undo: ExitStack) -> None:
    add_property(undo, bpy.types.Object, "splats", SplatObjectSettings)
    add_property(undo, bpy.types.Scene, "splats", SplatSceneSettings)
    follow_viewports(undo, _on_update)

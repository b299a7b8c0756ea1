"""`scene.splats` and `object.splats`. These names are saved in .blend files: never change them."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from . import handover
from .hooks import add_property


def _switch(settings: Any, _context: bpy.types.Context) -> None:
    (handover.take_over if settings.enabled else handover.hand_back)(settings.id_data)


class SplatObjectSettings(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        enabled: bool
        sh_degree: int
        opacity: float
        antialiased: bool
        mask: bool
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
        )
        opacity: FloatProperty(
            name="Opacity",
            description="Multiplies the opacity of every splat",
            default=1,
            min=0,
            max=1,
            subtype="FACTOR",
        )
        antialiased: BoolProperty(
            name="Antialiased",
            description="For scans trained with the Mip-Splatting filter. Others turn thin and dim",
        )
        mask: BoolProperty(name="In Mask", description="Include this scan in the splat mask pass")


class SplatSceneSettings(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        sorter: Literal["AUTO", "GPU", "CPU"]
        rasterizer: Literal["AUTO", "TILES", "QUADS"]
        key_bits: Literal["16", "24", "32"]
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


def object_settings(obj: Any) -> SplatObjectSettings:
    settings: SplatObjectSettings = obj.splats
    return settings


def scene_settings(scene: Any) -> SplatSceneSettings:
    settings: SplatSceneSettings = scene.splats
    return settings


def register(undo: ExitStack) -> None:
    add_property(undo, bpy.types.Object, "splats", SplatObjectSettings)
    add_property(undo, bpy.types.Scene, "splats", SplatSceneSettings)

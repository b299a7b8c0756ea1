"""`scene.splats`."""

from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from ...render.methods import PROJECTIONS
from .common import FIXED, LIVE, number_for
from .detail import SplatDetail
from .effects import VIEW_MODES, SplatViews
from .overrides import Overridable


class SplatSceneSettings(Overridable, bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        sorter: Literal["AUTO", "GPU", "CPU"]
        rasterizer: Literal["AUTO", "TILES", "QUADS"]
        key_bits: Literal["16", "24", "32"]
        projection: str
        order: Literal["AUTO", "DEPTH", "DISTANCE"]
        max_deviation: float
        least_alpha: float
        falloff: float
        sh_degree: int
        reserve: int
        view_mode: str
        views: Any
        detail: SplatDetail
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
            **FIXED,
        )
        rasterizer: EnumProperty(
            name="Rasterizer",
            description="How splats become pixels. The picture is the same",
            items=[
                ("AUTO", "Automatic", "Whichever suits this GPU", 0),
                ("TILES", "Tiles", "In compute shaders, a tile of pixels at a time", 1),
                ("QUADS", "Quads", "As a blended quad for each splat", 2),
            ],
            **FIXED,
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
            **FIXED,
        )
        projection: EnumProperty(
            name="Projection",
            description="How a splat's shape becomes pixels. A scan looks best as it was trained",
            items=[
                (name, method.label, method.description, number_for(name))
                for name, method in PROJECTIONS.items()
            ],
            default="EWA",
            **FIXED,
        )
        order: EnumProperty(
            name="Order",
            description="What decides which of two splats is in front",
            items=[
                ("AUTO", "Automatic", "Distance for panoramas and stereo, or else depth", 0),
                ("DEPTH", "Depth", "Along the view's axis, as most scans were trained", 1),
                ("DISTANCE", "Distance", "From the eye, so that nothing pops as it turns", 2),
            ],
            **FIXED,
        )
        max_deviation: FloatProperty(
            name="Extent",
            description="The most standard deviations from its centre at which a splat is "
            "drawn. Fewer are faster, and show rims",
            default=4,
            min=0.5,
            max=4,
            subtype="FACTOR",
            **LIVE,
        )
        least_alpha: FloatProperty(
            name="Least Alpha",
            description="Nothing less opaque than this is drawn. More is faster, and thins haze",
            default=1 / 255,
            min=1 / 255,
            soft_max=0.25,
            max=1,
            precision=4,
            subtype="FACTOR",
            **LIVE,
        )
        falloff: FloatProperty(
            name="Falloff",
            description="How splats fade from their centres: 1 as trained, and 0 not at all",
            default=1,
            min=0,
            max=1,
            subtype="FACTOR",
            **LIVE,
        )
        sh_degree: IntProperty(
            name="SH Degree",
            description="The most view-dependent colour that any scan uses",
            default=3,
            min=0,
            max=3,
            **LIVE,
        )
        reserve: IntProperty(
            name="Reserve",
            description="Size the viewport's buffers ahead for this many splats. They then only "
            "grow, until Compact. At 0 they shrink to fit once edits pause",
            min=0,
            soft_max=50_000_000,
            **FIXED,
        )
        view_mode: EnumProperty(
            name="View",
            description="What the splats show, in viewports and in renders. Exports ignore it",
            items=VIEW_MODES,
            **LIVE,
        )
        views: PointerProperty(type=SplatViews)
        detail: PointerProperty(type=SplatDetail)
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


def scene_settings(scene: Any) -> SplatSceneSettings:
    settings: SplatSceneSettings = scene.splats
    return settings

"""`scene.splats.detail`."""

from typing import TYPE_CHECKING, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from .common import FIXED

MODES = [
    ("AUTO", "Automatic", "Merge splats only if this GPU cannot keep the view smooth", 0),
    ("BUDGET", "Budget", "Merge splats down to a fixed count", 1),
    ("OFF", "Off", "Always draw every splat", 2),
]
BUDGET = {"min": 1000, "soft_min": 100_000, "soft_max": 100_000_000, "step": 100_000, **FIXED}


class SplatDetail(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        mode: Literal["AUTO", "BUDGET", "OFF"]
        budget: int
        use_render: bool
        render_budget: int
    else:
        mode: EnumProperty(
            name="While Moving",
            description="How a viewport draws a heavy scene while it moves. At rest it refines "
            "to full detail",
            items=MODES,
            **FIXED,
        )
        budget: IntProperty(
            name="Budget",
            description="The most splats that a moving viewport draws, of all scans together",
            default=5_000_000,
            **BUDGET,
        )
        use_render: BoolProperty(
            name="Limit Renders",
            description="Merge splats in renders too, down to a budget. Off, they draw every splat",
            **FIXED,
        )
        render_budget: IntProperty(
            name="Render Budget",
            description="The most splats that a render draws, of all scans together",
            default=50_000_000,
            **BUDGET,
        )

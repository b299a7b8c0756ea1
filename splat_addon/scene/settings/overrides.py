"""The settings that a scene has, that a camera may override, and that a scan may override again."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty

from .common import FIXED, LIVE

NAMES = ("blur", "defocus", "sort_guard")


class Overridable:
    if TYPE_CHECKING:
        blur: float
        defocus: float
        sort_guard: float
    else:
        blur: FloatProperty(
            name="Blur",
            description="The variance, in square pixels, that is added to every splat. Most scans "
            "were trained with 0.3",
            default=0.3,
            min=0,
            soft_max=2,
            max=16,
            **LIVE,
        )
        defocus: FloatProperty(
            name="Depth of Field",
            description="Multiplies the blur that the camera's depth of field gives splats. 0 "
            "keeps them sharp",
            default=1,
            min=0,
            soft_max=2,
            **LIVE,
        )
        sort_guard: FloatProperty(
            name="Sort Guard",
            description="Leave out of the CPU sort the splats that lie further outside the view "
            "than this, in halves of its size. Faster, but a quick turn shows gaps for a moment. "
            "0 keeps all",
            min=0,
            soft_max=2,
            **FIXED,
        )


class Overriding(Overridable):
    if not TYPE_CHECKING:
        use_blur: BoolProperty(
            name="Override Blur", description="Use this blur in place of the scene's", **FIXED
        )
        use_defocus: BoolProperty(
            name="Override Depth of Field",
            description="Use this factor in place of the scene's",
            **FIXED,
        )
        use_sort_guard: BoolProperty(
            name="Override Sort Guard",
            description="Use this sort guard in place of the scene's",
            **FIXED,
        )

    @property
    def overrides(self) -> dict[str, Any]:
        """Those that are switched on."""
        return {name: getattr(self, name) for name in NAMES if getattr(self, f"use_{name}")}


class SplatCameraSettings(Overriding, bpy.types.PropertyGroup):
    pass


def camera_settings(camera: Any) -> SplatCameraSettings:
    """Of a camera's data."""
    settings: SplatCameraSettings = camera.splats
    return settings

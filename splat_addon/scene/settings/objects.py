"""`object.splats`."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty

from .. import handover
from .common import LIVE, OVERRIDABLE
from .crops import SplatCrop
from .effects import SplatEffects
from .grading import Grading
from .overrides import Overriding

LIGHT_RAYS = ("visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter")


def _switch(settings: Any, _context: bpy.types.Context) -> None:
    (handover.take_over if settings.enabled else handover.hand_back)(settings.id_data)


def _lights_scene(settings: Any) -> bool:
    return any(getattr(settings.id_data, ray) for ray in LIGHT_RAYS)


def _light_scene(settings: Any, value: bool) -> None:
    for ray in LIGHT_RAYS:
        setattr(settings.id_data, ray, value)
    handover.update_muting(settings.id_data.data)


class SplatObjectSettings(Grading, Overriding, bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        enabled: bool
        sh_degree: int
        antialiased: bool
        mask: bool
        lights_scene: bool
        crops: Any
        crop_id: int
        effects: Any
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
            **LIVE,
        )
        antialiased: BoolProperty(
            name="Antialiased",
            description="For scans trained with the Mip-Splatting filter. Others turn thin and dim",
            **LIVE,
        )
        mask: BoolProperty(
            name="In Mask",
            description="Include this scan in the splat mask pass",
            **LIVE,
        )
        lights_scene: BoolProperty(
            name="Light the Scene",
            description="In Cycles, from Blender 5.3: let the scan light meshes, and show in "
            "their reflections and refractions",
            options=set(),
            get=_lights_scene,
            set=_light_scene,
        )
        crops: CollectionProperty(type=SplatCrop, override={*OVERRIDABLE, "USE_INSERTION"})
        crop_id: IntProperty(
            name="Crop ID",
            description="Of a crop or a cropped scan: what tells a duplicate from its original",
            options={"HIDDEN"},
        )
        effects: PointerProperty(type=SplatEffects, override=OVERRIDABLE)


def object_settings(obj: Any) -> SplatObjectSettings:
    settings: SplatObjectSettings = obj.splats
    return settings


def is_enabled(obj: Any) -> bool:
    """For any object. Reading its settings would make them, and they would be saved with it."""
    return bool(obj.is_property_set("splats") and obj.splats.enabled)

"""The part of `object.splats` that is a Grade."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from bpy.props import FloatProperty

from ...cloud.grade import Grade
from .common import LIVE

NAMES = tuple(field.name for field in fields(Grade))


class Grading:
    if TYPE_CHECKING:
        exposure: float
        temperature: float
        tint: float
        saturation: float
        contrast: float
        opacity: float
        size: float
    else:
        exposure: FloatProperty(
            name="Exposure",
            description="Brightens or darkens the scan, in stops",
            min=-16,
            soft_min=-4,
            soft_max=4,
            max=16,
            subtype="FACTOR",
            **LIVE,
        )
        temperature: FloatProperty(
            name="Temperature",
            description="Makes the scan cooler below 0, and warmer above",
            min=-16,
            soft_min=-2,
            soft_max=2,
            max=16,
            subtype="FACTOR",
            **LIVE,
        )
        tint: FloatProperty(
            name="Tint",
            description="Makes the scan greener below 0 and more magenta above",
            min=-16,
            soft_min=-2,
            soft_max=2,
            max=16,
            subtype="FACTOR",
            **LIVE,
        )
        saturation: FloatProperty(
            name="Saturation",
            description="Multiplies the strength of colours. 0 is grey",
            default=1,
            min=0,
            soft_max=2,
            max=16,
            subtype="FACTOR",
            **LIVE,
        )
        contrast: FloatProperty(
            name="Contrast",
            description="Multiplies how far colours lie from middle grey",
            default=1,
            min=0,
            soft_max=2,
            max=16,
            subtype="FACTOR",
            **LIVE,
        )
        opacity: FloatProperty(
            name="Opacity",
            description="Multiplies the opacity of every splat",
            default=1,
            min=0,
            max=1,
            subtype="FACTOR",
            **LIVE,
        )
        size: FloatProperty(
            name="Splat Size",
            description="Multiplies the size of every splat, and leaves it where it is",
            default=1,
            min=0,
            soft_max=2,
            max=100,
            subtype="FACTOR",
            **LIVE,
        )

    @property
    def grade(self) -> Grade:
        return Grade(*(getattr(self, name) for name in NAMES))

    @grade.setter
    def grade(self, grade: Grade) -> None:
        for name, value in asdict(grade).items():
            setattr(self, name, value)

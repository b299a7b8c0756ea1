"""The part of `object.splats` that is a Grade."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from bpy.props import FloatProperty

from ...cloud.grade import LIMITS, NEUTRAL, Grade
from .common import LIVE


def _slider(name: str, label: str, description: str, soft_most: float) -> Any:
    least, most = LIMITS[name]
    return FloatProperty(
        name=label,
        description=description,
        default=getattr(NEUTRAL, name),
        min=least,
        max=most,
        soft_min=max(least, -soft_most),
        soft_max=soft_most,
        subtype="FACTOR",
        **LIVE,
    )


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
        exposure: _slider("exposure", "Exposure", "Brightens or darkens the scan, in stops", 4)
        temperature: _slider(
            "temperature", "Temperature", "Makes the scan cooler below 0, and warmer above", 2
        )
        tint: _slider("tint", "Tint", "Makes the scan greener below 0 and more magenta above", 2)
        saturation: _slider(
            "saturation", "Saturation", "Multiplies the strength of colours. 0 is grey", 2
        )
        contrast: _slider(
            "contrast", "Contrast", "Multiplies how far colours lie from middle grey", 2
        )
        opacity: _slider("opacity", "Opacity", "Multiplies the opacity of every splat", 1)
        size: _slider(
            "size", "Splat Size", "Multiplies the size of every splat, and leaves it where it is", 2
        )

    @property
    def grade(self) -> Grade:
        return Grade(**{name: getattr(self, name) for name in LIMITS})

    @grade.setter
    def grade(self, grade: Grade) -> None:
        for name, value in asdict(grade).items():
            setattr(self, name, value)

"""A scan's colour correction, opacity and splat size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .cloud import Cloud
from .surface import constant_sh
from .threads import in_parallel, slabs

GAMMA = 2.2
"""Scans hold light to the power of about 1 / GAMMA, so a gain in light is a gain in them too."""
LUMA = np.array([0.2126, 0.7152, 0.0722])
"""Rec. 709."""
MIDDLE_GREY = 0.18 ** (1 / GAMMA)

_WARM, _MAGENTA = np.array([0.5, 0, -0.5]), np.array([0, -0.5, 0])
STOPS = np.column_stack([np.ones(3), _WARM - _WARM @ LUMA, _MAGENTA - _MAGENTA @ LUMA])
"""From exposure, temperature and tint to the stops of light that red, green and blue gain."""


@dataclass(frozen=True)
class Grade:
    """The colour settings act in this order. The defaults change nothing."""

    exposure: float = 0.0
    """In stops."""
    temperature: float = 0.0
    """The stops that red gains on blue."""
    tint: float = 0.0
    """At 1, red and blue gain half a stop on green."""
    saturation: float = 1.0
    contrast: float = 1.0
    """About middle grey."""
    opacity: float = 1.0
    size: float = 1.0

    @property
    def gains(self) -> NDArray[np.float64]:
        """What exposure, temperature and tint multiply the stored red, green and blue by."""
        gains: NDArray[np.float64] = np.exp2(
            STOPS @ (self.exposure, self.temperature, self.tint) / GAMMA
        )
        return gains

    @property
    def matrix(self) -> NDArray[np.float64]:
        """4×4 rows that take (red, green, blue, 1), display-encoded, to the graded colour."""
        saturate = self.saturation * np.eye(3) + (1 - self.saturation) * LUMA
        matrix = np.eye(4)
        matrix[:3, :3] = self.contrast * saturate * self.gains
        matrix[:3, 3] = (1 - self.contrast) * MIDDLE_GREY
        return matrix

    @property
    def changes_color(self) -> bool:
        return replace(self, opacity=1.0, size=1.0) != NEUTRAL


NEUTRAL = Grade()
LIMITS = {
    **dict.fromkeys(("exposure", "temperature", "tint"), (-16, 16)),
    **dict.fromkeys(("saturation", "contrast"), (0, 16)),
    "opacity": (0, 1),
    "size": (0, 100),
}
"""The least and the most of each setting."""


def graded(cloud: Cloud, grade: Grade) -> Cloud:
    """The same splats in the same order. The arrays that do not change are shared with `cloud`."""
    if grade.opacity != 1:
        cloud = replace(cloud, opacities=cloud.opacities * np.float32(grade.opacity))
    if grade.size != 1:
        cloud = replace(cloud, scales=cloud.scales * np.float32(grade.size))
    return _recolored(cloud, grade.matrix) if grade.changes_color else cloud


def _recolored(cloud: Cloud, matrix: NDArray[np.float64]) -> Cloud:
    """Exact from every direction, since colour is linear in the harmonics."""
    mixing = matrix[:3, :3].T.astype(np.float32)
    shift = constant_sh((matrix @ (0.5, 0.5, 0.5, 1))[:3])
    before = cloud.sh.transpose(1, 0, 2)
    after = np.empty(before.shape, np.float32)

    def recolor(rows: slice) -> None:
        np.matmul(before[:, rows], mixing, out=after[:, rows])
        after[0, rows] += shift

    in_parallel(recolor, slabs(len(cloud)))
    return replace(cloud, sh=after.transpose(1, 0, 2))

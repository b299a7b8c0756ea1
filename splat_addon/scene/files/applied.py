"""The transforms that were applied to a scan's data. A file that is read into it gets them too."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...cloud import Cloud
from ...cloud.transform import transformed
from . import sites

APPLIED = "applied"
"""A key of `pointcloud.splats`, saved in .blend files: a 4×4 matrix, row by row."""


def applied_to(data: Any) -> tuple[float, ...]:
    """Empty if there are none. A scan that was converted to a mesh has no file, and keeps none."""
    return tuple(getattr(data, "splats", {}).get(APPLIED, ()))


def note_applied(data: Any, matrix: ArrayLike) -> None:
    earlier = np.reshape(applied_to(data) or np.eye(4), (4, 4))
    if hasattr(data, "splats"):
        data.splats[APPLIED] = (np.array(matrix, float) @ earlier).ravel().tolist()


def in_space_of(data: Any, cloud: Cloud) -> Cloud:
    """A file's splats, made ready to replace those of `data`."""
    cloud = sites.adopt(data, cloud)
    if matrix := applied_to(data):
        return transformed(cloud, np.reshape(matrix, (4, 4)))
    return cloud

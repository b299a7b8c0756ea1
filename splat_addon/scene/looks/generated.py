"""Objects whose splats a generator makes."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...cloud.rows import blank
from ..files.importing import add_scan
from ..settings import object_settings
from .crops import world_bulk


def add_box(context: Any, name: str, around: Any = None) -> Any:
    """An object for a generator to fill: round the bulk of a scan, or else at the 3D cursor.

    It is a scan of eight transparent splats, so it is saved, instanced and rendered as any other.
    """
    middle, halves = world_bulk([around]) if around else (context.scene.cursor.location, np.ones(3))
    corners = np.array(list(product((-1, 1), repeat=3))) * halves
    cloud = replace(blank(len(corners), 0), positions=corners.astype(np.float32))
    cloud.rotations[:, 0] = 1
    obj = add_scan(context, cloud, name)
    obj.location, obj.rotation_euler = middle, (0, 0, 0)
    return obj


def add_generated(context: Any, generator: str, around: Any = None) -> Any:
    """A box that one of the shipped generators fills."""
    obj = add_box(context, generator.title(), around)
    getattr(object_settings(obj).effects, generator).enabled = True
    return obj

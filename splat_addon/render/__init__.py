"""Sorts and draws splats on a device. It knows nothing of Blender's scene."""

from .baking import bake
from .camera import Camera, Rectangle, stereo_pair
from .collection import Collection
from .cpu_sort import shutdown
from .data import SplatData
from .drawables import Blank, Subset
from .functions import Generator, Modifier, Table, Use
from .instance import Instance, Look
from .late_order import Sort
from .picture import Limits, Picture
from .renderer import Renderer
from .settings import Settings
from .view import View

__all__ = [
    "Blank",
    "Camera",
    "Collection",
    "Generator",
    "Instance",
    "Limits",
    "Look",
    "Modifier",
    "Picture",
    "Rectangle",
    "Renderer",
    "Settings",
    "Sort",
    "SplatData",
    "Subset",
    "Table",
    "Use",
    "View",
    "bake",
    "shutdown",
    "stereo_pair",
]

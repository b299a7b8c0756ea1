"""Sorts and draws splats on a device. It knows nothing of Blender's scene."""

from .camera import Camera, Rectangle
from .collection import Collection, Instance, Look
from .cpu_sort import shutdown
from .data import SplatData
from .picture import Limits, Picture
from .renderer import Renderer
from .settings import Settings
from .view import View

__all__ = [
    "Camera",
    "Collection",
    "Instance",
    "Limits",
    "Look",
    "Picture",
    "Rectangle",
    "Renderer",
    "Settings",
    "SplatData",
    "View",
    "shutdown",
]

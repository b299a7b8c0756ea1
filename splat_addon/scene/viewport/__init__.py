"""Shows the splats in the 3D viewport. `Painter` is all of the work, and needs no window."""

from .display import Display
from .painter import Painter, Tools
from .survey import Survey

__all__ = ["Display", "Painter", "Survey", "Tools"]

"""Level of detail: each view draws its own cut through the scans' trees of merged splats."""

from .cutter import Cutter
from .trees import plant

__all__ = ["Cutter", "plant"]

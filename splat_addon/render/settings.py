"""How a view sorts and draws."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Settings:
    sorter: str = "AUTO"
    """AUTO, GPU or CPU. One that fails on this driver gives way to the other."""
    rasterizer: str = "AUTO"
    """AUTO, TILES or QUADS, likewise."""
    key_bits: int = 24
    """16, 24 or 32."""
    passes: bool = False
    """Also draw `Picture.passes`."""


class Path(NamedTuple):
    """The sorter and the rasteriser that are really used."""

    sorter: str
    rasterizer: str

    def __str__(self) -> str:
        return f"{self.sorter} sort and {self.rasterizer.lower()}"

    @property
    def portable(self) -> bool:
        """Uses no compute shader anywhere."""
        return self == ("CPU", "QUADS")

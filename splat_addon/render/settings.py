"""How a view sorts and draws."""

from dataclasses import dataclass
from typing import NamedTuple

from ..errors import SplatError
from .camera import Camera
from .functions import Use, check_uses
from .methods import PROJECTIONS

ORDERS = ("AUTO", "DEPTH", "DISTANCE")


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
    projection: str = "EWA"
    order: str = "AUTO"
    """AUTO is by depth, as in training, but by distance for stereo."""
    max_deviation: float = 4.0
    """No splat is drawn further out than this many standard deviations."""
    least_alpha: float = 1 / 255
    falloff: float = 1.0
    """A factor on the Gaussian's exponent. Towards 0, splats become solid ellipses."""
    sh_degree: int = 3
    blur: float = 0.3
    """A variance that is added to every splat, in square pixels."""
    defocus: float = 1.0
    """A factor on the camera's aperture."""
    sort_guard: float = 0.0
    """A late order leaves out splats more than this many half pictures outside the view. With 0
    it leaves out none."""
    sort_threshold: float | None = None
    """How far the camera moves before a late order by distance is made again. With None, a tenth
    of its near clip distance."""
    modifiers: tuple[Use, ...] = ()
    """Applied to every splat, after its instance's own."""

    def __post_init__(self) -> None:
        check_uses(self.modifiers)
        for name, allowed in (
            ("projection", PROJECTIONS),
            ("order", ORDERS),
            ("sorter", ("AUTO", "GPU", "CPU")),
            ("rasterizer", ("AUTO", "TILES", "QUADS")),
            ("key_bits", (16, 24, 32)),
        ):
            if (value := getattr(self, name)) not in allowed:
                choices = ", ".join(map(str, allowed))
                raise SplatError(f"The {name} setting is {value!r}, and not one of {choices}.")

    def method_for(self, camera: Camera) -> str:
        """Only 3DGUT finds outlines through any lens."""
        return "3DGUT" if camera.panorama else self.projection

    def has_rays_for(self, camera: Camera) -> bool:
        return PROJECTIONS[self.method_for(camera)].has_rays

    def order_for(self, camera: Camera) -> str:
        """DEPTH, DISTANCE, or SIGNED_DEPTH. Panoramas and orthographic views have no choice."""
        if camera.orthographic:
            return "SIGNED_DEPTH"
        if camera.panorama or (self.order == "AUTO" and camera.partner):
            return "DISTANCE"
        return "DEPTH" if self.order == "AUTO" else self.order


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

"""What the views of one GPU context share: scratch memory, and the choice of path."""

from weakref import WeakKeyDictionary

from ..errors import DeviceError
from .devices import Device
from .race import Race
from .scratch import Scratch
from .self_test import fault
from .settings import Path, Settings
from .view import View


class Renderer:
    """Use one for each thread."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.race = Race(device)
        self.notice: str | None = None
        """Set once a path has failed on this driver and another has taken its place."""
        self._scratch = Scratch(device)
        self._room = 0
        self._needs: WeakKeyDictionary[View, int] = WeakKeyDictionary()

    @property
    def nbytes(self) -> int:
        """Of scratch memory."""
        return self._scratch.nbytes

    def view(self) -> View:
        return View(self)

    def scratch(self, view: View, count: int) -> Scratch:
        """Memory for a frame of `count` splats. It shrinks once no view needs half of it."""
        self._needs[view] = count
        needed = max(self._needs.values())
        if needed < self._room / 2:
            self._scratch, self._room = Scratch(self.device), 0
        self._room = max(self._room, needed)
        return self._scratch

    def path(self, settings: Settings, count: int | None = None) -> Path:
        """The path nearest to the settings that works here. See `Race.leader` for `count`."""
        sorter = "GPU" if settings.sorter == "AUTO" else settings.sorter
        rasterizer = (
            self.race.leader(count) if settings.rasterizer == "AUTO" else settings.rasterizer
        )
        wanted = Path(sorter, rasterizer)
        reason = fault(self.device, wanted, settings)
        if reason is None:
            return wanted
        for path in (self.rival(wanted), Path("CPU", "QUADS"), Path("GPU", "TILES")):
            if fault(self.device, path, settings) is None:
                self.notice = self.notice or (
                    f"Splats fall back to the {path} on {self.device.name}, because {reason}."
                )
                return path
        raise DeviceError(f"Splats cannot be drawn on {self.device.name}: {reason}.")

    @staticmethod
    def rival(path: Path) -> Path:
        """The same sorter with the other rasteriser."""
        return Path(path.sorter, "QUADS" if path.rasterizer == "TILES" else "TILES")

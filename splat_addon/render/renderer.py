"""What the views of one GPU context share: scratch memory, and the choice of path."""

from collections.abc import Hashable
from dataclasses import replace
from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

from ..errors import DeviceError
from .camera import Camera
from .collection import Collection
from .devices import Device
from .frame import Frame
from .race import Race
from .request import Request
from .scratch import Scratch
from .self_test import fault
from .settings import Path, Settings
from .view import DEFAULT_SETTINGS, View

PAUSE = 1.0
"""Seconds for which the number of splats must stay the same before the buffers shrink to fit it."""


class Renderer:
    """Use one for each thread."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.race = Race(device)
        self.notice: str | None = None
        """Set once a path has failed on this driver and another has taken its place."""
        self.frames: WeakKeyDictionary[View, Frame] = WeakKeyDictionary()
        """The one frame that the scratch memory holds, under its view."""
        self._named: dict[Hashable, View] = {}
        self._scratch = Scratch(device)
        self._room = 0
        self._needs: WeakKeyDictionary[View, int] = WeakKeyDictionary()
        self._edited = monotonic()

    @property
    def nbytes(self) -> int:
        """Of scratch memory."""
        return self._scratch.nbytes

    def view(
        self, key: Hashable = None, collection: Collection | None = None, **overrides: Any
    ) -> View:
        """A new view; or the one for a camera or a name, which is kept until it is closed.

        A `collection`, and values for fields of the Settings, become the view's own.
        """
        replace(DEFAULT_SETTINGS, **overrides)  # refuses a wrong one now, and not at a draw
        key = (Camera, key.name) if isinstance(key, Camera) else key
        view = self._named.get(key) or View(self)
        if key is not None:
            self._named[key] = view
        view.collection = collection or view.collection
        view.overrides.update(overrides)
        return view

    def remove(self, view: View) -> None:
        """For `View.close`."""
        self._named = {key: other for key, other in self._named.items() if other is not view}
        self._needs.pop(view, None)

    def close(self) -> None:
        """Closes every view, and frees the scratch memory."""
        for view in [*self._named.values(), *self._needs]:
            view.close()
        self.compact()

    def reserve(self, count: int) -> None:
        """The next draw sizes the buffers for this many splats. They only grow, until `compact`."""
        self.device.check_count(count)
        self._scratch.reserved = count

    def compact(self) -> None:
        """Frees the buffers now, and ends `reserve`. The next draw makes them to fit."""
        self.frames.clear()
        self._scratch, self._room = Scratch(self.device), 0

    def tidy(self) -> bool:
        """Shrinks the buffers to fit, once edits have paused. True if it should be called again."""
        if self._scratch.reserved or self._room <= max(self._needs.values(), default=0):
            return False
        if monotonic() - self._edited < PAUSE:
            return True
        self.compact()
        return False

    def scratch(self, view: View, request: Request) -> Scratch:
        """Memory for a view's next frame. Whatever frame it held is lost."""
        self.frames.clear()
        has_rays = request.settings.has_rays_for(request.camera)
        count = request.collection.count * len(request.eyes) * (1 + has_rays)
        if self._needs.get(view) != count:
            self._needs[view], self._edited = count, monotonic()
        self.tidy()
        self._room = max(self._room, count)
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

"""One viewport's level of detail: a cut while it moves, refined step by step once it rests."""

from collections.abc import Callable, Hashable
from functools import partial
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from ...errors import CapacityError
from ...render import Camera, Collection, Picture, Renderer
from ...render.detail import Cutter
from ..gather import Gatherer
from ..settings import scene_settings
from .growing import nursery
from .pace import LEAST_BUDGET, PATIENCE, Pace

REST = 0.3
"""Seconds without a change, after which a view is at rest."""
RUN = 1.0
"""Edits less than this many seconds apart are a movement. A single one, such as a click, is not."""
GROWTH = 4
"""Of the budget, at each step. A view that moves on after a short pause has then lost little."""


class Scene(NamedTuple):
    collection: Collection
    state: Hashable
    """Changes with every edit."""
    depsgraph: Any
    space: Any


class Navigator:
    def __init__(self, renderer: Renderer, pace: Pace) -> None:
        self.total = self.drawn = 0
        """Splats: of the scene, and in the last picture."""
        self.shown_notice: str | None = None
        """The `notice` that is on the screen."""
        self._renderer, self._device, self._pace = renderer, renderer.device, pace
        self._cutter: Cutter | None = None
        self._budget, self._ceiling = 0, self._device.most_splats
        self._is_moving = self._lacks_trees = False
        self._camera: Camera | None = None
        self._state: Hashable = None
        self._changed = self._edited = -inf

    @property
    def is_busy(self) -> bool:
        """Whether it has more to do, with no change to the view."""
        return self._can_refine or self._lacks_trees

    @property
    def is_due(self) -> bool:
        """Whether a redraw would get further now."""
        can_go_on = self._can_refine or (self._lacks_trees and nursery.progress is None)
        return can_go_on and monotonic() - self._changed >= REST

    @property
    def notice(self) -> str | None:
        if self.drawn == self.total:
            return None
        text = f"Reduced detail: {_short(self.drawn)} of {_short(self.total)} splats"
        if self._lacks_trees:
            return f"{text}, thinned out until they are merged ({nursery.progress or 0:.0%})"
        return text if self._can_refine else f"{text}, the most that this GPU holds"

    @property
    def _can_refine(self) -> bool:
        return self.drawn < self.total and (self._is_moving or self._budget < self._ceiling)

    def draw(self, scene: Scene, camera: Camera, draw: Callable[[Collection], Picture]) -> Picture:
        """Calls `draw` with what is to be shown of the scene."""
        settings, collection = scene_settings(scene.depsgraph.scene).detail, scene.collection
        if collection.count != self.total:
            self.total, self._ceiling = collection.count, self._device.most_splats
        if not camera.side:
            nursery.plant()
        if settings.mode == "OFF":
            self.reset(self.total)
            return draw(collection)
        is_automatic = settings.mode == "AUTO"
        budget = self._pace.budget if is_automatic else settings.budget
        turned, edited = camera.head != self._camera, scene.state != self._state
        self._camera, self._state = camera.head, scene.state
        if not camera.side:  # both eyes show one cut
            self._step(turned, edited, budget)
        bearable = PATIENCE * budget if is_automatic else budget
        timed = is_automatic and turned and not edited and self.total > PATIENCE * LEAST_BUDGET
        if self.total > min(bearable, self._ceiling) and not camera.side:
            self._grow_trees(scene, may_start=not edited)
        draw = partial(self._pace.timed, draw) if timed else draw
        picture = self._draw_what_fits(collection, camera, bearable, draw)
        # After the draw, so that a slow one does not pass for a pause.
        self._changed = monotonic() if turned or edited else self._changed
        self._edited = self._changed if edited else self._edited
        return picture

    def reset(self, total: int = 0) -> None:
        """Frees the cut."""
        self.total = self.drawn = total
        self._cutter, self._lacks_trees = None, False

    def _step(self, turned: bool, edited: bool, budget: int) -> None:
        now = monotonic()
        if turned or (edited and now - self._edited < RUN):
            self._is_moving, self._budget = True, budget
        elif not edited and now - self._changed >= REST:
            self._is_moving = False
            if self._budget < self.total:
                self._budget = GROWTH * max(self._budget, budget)

    def _grow_trees(self, scene: Scene, may_start: bool) -> None:
        """Not right after an edit: splats that change on every frame would outrun their trees."""
        missing = self._own_cutter().missing(scene.collection)
        self._lacks_trees = bool(missing)
        if missing and may_start:
            walk = Gatherer(self._device).walk(scene.depsgraph, scene.space)
            nursery.start(self._device, walk, missing)

    def _draw_what_fits(
        self,
        collection: Collection,
        camera: Camera,
        bearable: int,
        draw: Callable[[Collection], Picture],
    ) -> Picture:
        """Where the GPU's memory runs out, it tries again with less, and remembers that."""
        while True:
            budget = min(self._budget, self._ceiling)
            try:
                if self.total <= min(bearable, self._ceiling):
                    budget = self.total
                    self.reset(self.total)
                    return draw(collection)
                cut = self._own_cutter().cut(collection, camera, budget, self._is_moving)
                self.drawn = cut.count
                return draw(cut)
            except CapacityError:
                self._renderer.compact()
                self._ceiling = min(budget, self.total) * 2 // 3
                if self._ceiling < LEAST_BUDGET:
                    self.reset()
                    raise

    def _own_cutter(self) -> Cutter:
        self._cutter = self._cutter or Cutter(self._device)
        return self._cutter


def _short(count: int) -> str:
    return f"{count / 1e6:,.1f} M" if count >= 1e6 else f"{count:,}"

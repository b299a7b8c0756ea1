"""Times the viewport's whole draw handler while it flies through a field of linked duplicates."""

from time import perf_counter, sleep
from typing import Any

import bpy
from mathutils import Matrix

from ..render import Camera, Collection
from ..scene.settings import scene_settings
from .report import Figures, Trial
from .stage import set_stage, world_from_view
from .viewport import Region


class Flight(Region):
    def figures(self, cameras: list[Camera], trial: Trial) -> Figures:
        views = [world_from_view(camera).inverted() for camera in cameras]
        navigator = self._painter.navigator
        figures: Figures = {"first_rest_ms": self._rest(views[0])}
        figures["ms"] = trial.method.milliseconds(self.redraw, views, self.device.finish)
        figures["drawn_splats"] = navigator.drawn
        figures["slowest_ms"] = max(map(self._waited, views))
        figures["rest_ms"] = self._rest(views[0])
        figures["splats_at_rest"] = navigator.drawn
        return figures

    def _waited(self, view: Matrix) -> float:
        start = perf_counter()
        self.redraw(view)
        self.device.finish()
        return 1000 * (perf_counter() - start)

    def _rest(self, view: Matrix) -> float:
        """Milliseconds until the view is refined, and its trees are built."""
        start, navigator = perf_counter(), self._painter.navigator
        self._waited(view)
        while navigator.is_busy:
            if navigator.is_due:
                self._waited(view)
            sleep(0.01)
        return 1000 * (perf_counter() - start)


def flight_figures(trial: Trial, field: Collection, cameras: list[Camera]) -> Figures:
    """With the budget that the viewport finds for itself."""
    scan = set_stage(trial.cloud, cameras[0])
    scene: Any = bpy.context.scene
    scene_settings(scene).detail.mode = "AUTO"
    for _, instance in field.pairs:
        copy = scan.copy()
        copy.location = instance.matrix[:3, 3]
        scene.collection.objects.link(copy)
    bpy.data.objects.remove(scan)
    return Flight(trial.shot.size).figures(cameras, trial)

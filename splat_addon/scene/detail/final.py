"""A render's level of detail, if the scene asks for it. It depends on nothing but the frame."""

from typing import Any

from ...cloud.tree import build_tree
from ...render import Camera, Collection
from ...render.detail import Cutter, plant
from ...render.devices import Device
from ..gather import Gatherer
from ..settings import scene_settings
from .growing import clouds_of


class Limiter:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._cutter = Cutter(device)

    def limited(
        self, collection: Collection, camera: Camera, depsgraph: Any, scene: Any, space: Any = None
    ) -> Collection:
        """What to draw of the depsgraph's collection. It waits for any trees that it needs."""
        device, settings = self._device, scene_settings(scene).detail
        budget = min(settings.render_budget, device.most_splats)
        if not settings.use_render or collection.count <= budget:
            return collection
        if missing := self._cutter.missing(collection):
            for data, cloud in clouds_of(Gatherer(device).walk(depsgraph, space, scene), missing):
                plant(device, data, build_tree(cloud))
        return self._cutter.cut(collection, camera, budget)

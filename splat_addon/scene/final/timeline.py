"""The helper's depsgraph at the times within one frame's shutter, as cameras and collections."""

from math import floor
from typing import Any

from ...render import Camera, Collection
from ..cameras import camera_for_view, check_camera, frame_camera, is_panoramic
from ..gather import Gatherer
from . import blur
from .camera import Lens, paired, within_border
from .plan import has_depth_of_field, has_motion_blur
from .setup import Job


class Timeline:
    cameras: dict[str, Camera]
    """By the name of their view, which is empty without stereoscopy."""
    collection: Collection

    def __init__(self, engine: Any, depsgraph: Any, job: Job, gatherer: Gatherer) -> None:
        self.depsgraph, self.render = depsgraph, job.scene.render
        self._engine, self._job, self._gatherer = engine, job, gatherer
        helper = depsgraph.scene.original
        self._start = helper.frame_current + helper.frame_subframe
        # A marker does not cut within the shutter.
        views = [view.name for view in engine.get_result().views]
        self._objects = {view: camera_for_view(job.scene, helper.camera, view) for view in views}
        self.view = views[0]
        """The one that `camera` and `lens` are for."""
        self.time = 0.0
        """In frames from the one being rendered."""
        self.moves = has_motion_blur(job.scene, job.view_layer)
        shown = (obj.evaluated_get(depsgraph) for obj in self._objects.values())
        self.defocuses = any(has_depth_of_field(job.scene, obj) for obj in shown)
        self._look()

    @property
    def blurs(self) -> bool:
        return self.moves or self.defocuses

    @property
    def camera_object(self) -> Any:
        return self._objects[self.view].evaluated_get(self.depsgraph)

    @property
    def camera(self) -> Camera:
        return self.cameras[self.view]

    @property
    def lens(self) -> Lens:
        return Lens.of(self.camera_object, has_depth_of_field(self._job.scene, self.camera_object))

    def go_to(self, time: float) -> None:
        if time != self.time:
            self.time, frame = time, self._start + time
            self._engine.frame_set(floor(frame), frame - floor(frame))
            self._look()

    def pose(self, time: float) -> blur.Pose:
        self.go_to(time)
        return blur.Pose.of(self.camera, self.collection)

    def sample(self, time: float, index: int, count: int) -> Camera:
        """Goes to that time, and returns one of `count` cameras on the lens."""
        self.go_to(time)
        if not self.defocuses:
            return self.camera
        return blur.lens_camera(self.camera, self.lens, index, count)

    def _look(self) -> None:
        self.collection = self._gatherer.collection(self.depsgraph, scene=self._job.scene)
        cameras = paired([self._camera(view) for view in self._objects], self.render)
        self.cameras = dict(zip(self._objects, cameras, strict=True))

    def _camera(self, view: str) -> Camera:
        obj, render = self._objects[view].evaluated_get(self.depsgraph), self.render
        if self.collection.count or obj.type != "CAMERA":
            check_camera(obj, render)
        size = self._engine.resolution_x, self._engine.resolution_y
        panoramic = bool(self.collection.count) and is_panoramic(obj, render.engine)
        whole = frame_camera(self.depsgraph, obj, render, size, view, panoramic)
        return within_border(whole, self._job.output.render)

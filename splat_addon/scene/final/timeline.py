"""The helper's depsgraph at the times within one frame's shutter, as cameras and collections."""

from math import floor
from typing import Any

from ...render import Camera, Collection
from ..gather import Gatherer
from . import blur
from .camera import Lens, check_camera, render_camera, within_border
from .plan import has_depth_of_field, has_motion_blur
from .setup import Job


class Timeline:
    camera: Camera
    lens: Lens
    collection: Collection

    def __init__(self, engine: Any, depsgraph: Any, job: Job, gatherer: Gatherer) -> None:
        self.depsgraph, self.render = depsgraph, job.scene.render
        self._engine, self._job, self._gatherer = engine, job, gatherer
        helper = depsgraph.scene.original
        self._start = helper.frame_current + helper.frame_subframe
        self._camera_object = helper.camera  # a marker does not cut within the shutter
        self.time = 0.0
        """In frames from the one being rendered."""
        self.moves = has_motion_blur(job.scene, job.view_layer)
        self.defocuses = has_depth_of_field(job.scene, helper.camera.evaluated_get(depsgraph))
        self._look()

    @property
    def blurs(self) -> bool:
        return self.moves or self.defocuses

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
        obj = self._camera_object.evaluated_get(self.depsgraph)
        self.collection = self._gatherer.collection(self.depsgraph, scene=self._job.scene)
        if self.collection.count or obj.type != "CAMERA":
            check_camera(obj)
        size = self._engine.resolution_x, self._engine.resolution_y
        whole = render_camera(self.depsgraph, obj, self.render, size)
        self.camera = within_border(whole, self._job.output.render)
        self.lens = Lens.of(obj)

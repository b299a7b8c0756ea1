"""One frame of one view layer: from the helper's depsgraph to the passes that the group reads."""

from collections.abc import Iterator
from math import floor
from typing import Any

import numpy as np

from ...cloud.cloud import Floats
from ...render import Camera, Collection, Limits, Picture, Renderer
from ...render.devices import Device
from ...render.layers import Drawn, find_cuts
from ..gather import Gatherer, render_settings
from ..settings import scene_settings
from . import blur, passes
from .camera import Lens, render_camera, within_border
from .darkroom import Mean, develop
from .layering import layer_passes, survey_meshes
from .plan import Backdrop, has_depth_of_field, has_motion_blur
from .raster import gather_pieces
from .setup import Job


class Studio:
    """What lasts from frame to frame."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.gatherer = Gatherer(device)
        self.renderer = Renderer(device)
        self.view = self.renderer.view()


class Shot:
    def __init__(self, engine: Any, depsgraph: Any, job: Job, studio: Studio) -> None:
        self._engine, self._depsgraph, self._job, self._studio = engine, depsgraph, job, studio
        helper = depsgraph.scene.original
        self._time = self._start = helper.frame_current + helper.frame_subframe
        self._camera_object = helper.camera
        self._moves = has_motion_blur(job.scene, job.view_layer)
        self._defocuses = has_depth_of_field(job.scene, self._evaluated_camera())
        sums = job.plan.meshes or job.plan.needs_sums or self._moves or self._defocuses
        self._settings = render_settings(job.scene, passes=sums)
        self._look()

    def passes(self) -> dict[str, Floats]:
        """Each is (height, width, 4), bottom row first."""
        try:
            found = self._in_layers() if self._job.plan.meshes else self._whole()
        finally:
            self._go_to(0, look=False)
        if passes.INSIDE in passes.extra_passes(self._job.plan):
            found[passes.INSIDE] = np.ones_like(found[passes.TOTAL])
        return found

    def _whole(self) -> dict[str, Floats]:
        plan, device = self._job.plan, self._studio.device
        if self._moves or self._defocuses:
            ((color, sums),) = ((c.image, s.image) for c, s in self._expose([None]))
        else:
            picture = self._draw(self._camera, None)
            color, sums = picture.color, picture.passes if plan.needs_sums else picture.color
        backdrop = None
        if plan.is_direct:
            backdrop = (0, 0, 0, 0) if isinstance(plan.backdrop, Backdrop) else (*plan.backdrop, 1)
        found = {passes.TOTAL: develop(device, color, backdrop)}
        return found | ({passes.SUMS: develop(device, sums)} if plan.needs_sums else {})

    def _in_layers(self) -> dict[str, Floats]:
        pieces = gather_pieces(self._depsgraph, self._job.scene.render.engine)
        meshes = survey_meshes(pieces, self._camera, self._job.plan.engine_depth)
        sharp = not (self._moves or self._defocuses)
        cuts, fronts = find_cuts(self._read, meshes.surface, meshes.glass, exact=sharp)
        if not sharp:
            exposed = self._expose([*map(self._limits, cuts.depths), None])
            fronts = [Drawn(color.image.read(), sums.image.read()) for color, sums in exposed]
        found = layer_passes(meshes, cuts, fronts) | {passes.TOTAL: fronts[-1].color}
        if self._job.plan.needs_sums:
            found[passes.SUMS] = fronts[-1].sums
        return {name: pixels[::-1] for name, pixels in found.items()}

    def _read(self, depths: Floats | None) -> Drawn:
        picture = self._draw(self._camera, None if depths is None else self._limits(depths))
        return Drawn(picture.color.read(), picture.passes.read())

    def _expose(self, limits: list[Limits | None]) -> list[tuple[Mean, Mean]]:
        """The mean colour and sums before each limit, over the lens and the shutter."""
        device = self._studio.device
        means = [(Mean(device), Mean(device)) for _ in limits]
        for camera in self._samples():
            for limit, (color, sums) in zip(limits, means, strict=True):
                picture = self._draw(camera, limit)
                color.add(picture.color)
                sums.add(picture.passes)
        return means

    def _samples(self) -> Iterator[Camera]:
        """Moves the scene to each sample's time, and yields its camera."""
        render = self._job.scene.render
        points = blur.probe(self._camera, self._draw(self._camera, None).passes.read())
        for_lens = blur.points_needed(points, self._camera, self._lens) if self._defocuses else 0
        for_shutter = 0.0
        if self._moves:
            now = self._pose(0)
            ends = [self._pose(blur.shutter_time(render, share)) for share in (0, 1)]
            # With nothing in the picture now, there is no telling what may sweep through it.
            moved = any(not blur.is_same(now, end) for end in ends)
            for_shutter = blur.times_needed(points, now, ends) if len(points) else moved * 1e9
        count = blur.sample_count(
            for_lens + for_shutter, scene_settings(self._job.scene).blur_samples
        )
        times = blur.shutter_times(render, count) if for_shutter else [0.0] * count
        for index, time in enumerate(times):
            self._go_to(time)
            camera = self._camera
            yield blur.lens_camera(camera, self._lens, index, count) if self._defocuses else camera
            self._engine.update_progress((index + 1) / count)
            if self._engine.test_break():
                return

    def _draw(self, camera: Camera, limits: Limits | None) -> Picture:
        return self._studio.view.draw(self._collection, camera, self._settings, limits)

    def _limits(self, depths: Floats) -> Limits:
        return Limits(self._studio.device.image(self._camera.size, "R32F", depths))

    def _pose(self, time: float) -> blur.Pose:
        self._go_to(time)
        return blur.Pose.of(self._camera, self._collection)

    def _go_to(self, offset: float, look: bool = True) -> None:
        """To a time, in frames from the one being rendered."""
        if (time := self._start + offset) != self._time:
            self._time = time
            self._engine.frame_set(floor(time), time - floor(time))
            if look:
                self._look()

    def _look(self) -> None:
        obj, engine, job = self._evaluated_camera(), self._engine, self._job
        size = engine.resolution_x, engine.resolution_y
        whole = render_camera(self._depsgraph, obj, job.scene.render, size)
        self._camera = within_border(whole, job.output.render)
        self._lens = Lens.of(obj)
        self._collection: Collection = self._studio.gatherer.collection(self._depsgraph)

    def _evaluated_camera(self) -> Any:
        return self._camera_object.evaluated_get(self._depsgraph)

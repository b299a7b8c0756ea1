"""One frame of one view layer: from the helper's depsgraph to the passes that the group reads."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from ...cloud.cloud import Floats
from ...render import Camera, Limits, Picture, Rectangle, Renderer
from ...render.devices import Device
from ...render.image_pass import Mean
from ...render.layers import Drawn, Layers
from ..detail.final import Limiter
from ..gather import Gatherer, render_settings
from ..settings import scene_settings
from . import blur, passes
from .darkroom import develop, read
from .extent import extent_of
from .layering import bounds, layer_passes, survey_meshes
from .plan import Backdrop
from .raster import Pieces, depth_image
from .setup import Job
from .sweep import sweep
from .timeline import Timeline

type Named = tuple[str, Floats]
"""A pass's name, and its (height, width, channels) pixels, bottom row first."""
type Pass = tuple[str, str, Floats]
"""The same, after the name of its view."""


class Studio:
    """What lasts from frame to frame."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.gatherer = Gatherer(device)
        self.renderer = Renderer(device)
        self.view = self.renderer.view()
        self.limiter = Limiter(device)
        self.frame: int | None = None
        """The last that Blender had it draw."""


class Shot:
    def __init__(self, engine: Any, depsgraph: Any, job: Job, studio: Studio) -> None:
        self._engine, self._plan, self._studio = engine, job.plan, studio
        self._timeline = Timeline(engine, depsgraph, job, studio.gatherer)
        sums = job.plan.in_layers or job.plan.needs_sums or self._timeline.blurs
        self._settings = render_settings(job.scene, sums, self._timeline.camera_object)
        self._scene = job.scene
        self._most_samples = scene_settings(job.scene).blur_samples
        override = job.view_layer.material_override
        self._pieces = Pieces(depsgraph, job.scene.render.engine, override, job.plan.exact)
        self._extent = self._find_extent()

    @property
    def tile(self) -> tuple[int, int, int, int]:
        """Left, bottom, width and height of what `tile_passes` cover."""
        left, top, width, height = self._extent or (0, 0, 1, 1)
        return left, self._timeline.camera.size[1] - top - height, width, height

    def tile_passes(self) -> Iterator[Pass]:
        """The splats as they are cut, if meshes are in only a part of the picture."""
        if extent := self._extent:
            yield from self._in_each_view(lambda camera: self._cut(camera.cropped(*extent)))

    def passes(self) -> Iterator[Pass]:
        """One at a time, to need little memory."""
        return self._in_each_view(self._passes)

    def _in_each_view(self, make: Callable[[Camera], Iterator[Named]]) -> Iterator[Pass]:
        """The second eye of a pair is drawn from the projection and the order of the first."""
        timeline = self._timeline
        for view in list(timeline.cameras):
            timeline.view = view
            try:
                yield from ((view, *named) for named in make(timeline.camera))
            finally:
                timeline.go_to(0)

    def _passes(self, camera: Camera) -> Iterator[Named]:
        if self._plan.meshes and not self._extent:
            yield from self._cut(camera)
        if self._extent or not self._plan.in_layers:
            yield from self._whole()
        if passes.INSIDE in passes.extra_passes(self._plan):
            yield passes.INSIDE, np.ones((*camera.size[::-1], 4), np.float32)

    def _find_extent(self) -> Rectangle | None:
        plan, timeline = self._plan, self._timeline
        if not plan.meshes or plan.blurred or plan.fog or timeline.blurs:
            return None
        placed = self._pieces.at(0)
        known = self._pieces.complete and not timeline.render.use_freestyle
        return extent_of(placed, list(timeline.cameras.values())) if known else None

    def _whole(self) -> Iterator[Named]:
        plan, device = self._plan, self._studio.device
        color, sums = self._exposed(self._timeline.camera, None)
        if plan.is_direct:
            backdrop = None if isinstance(plan.backdrop, Backdrop) else plan.backdrop
            yield passes.TOTAL, develop(device, color, backdrop, plan.display.transform)
        else:
            yield passes.TOTAL, read(device, color)
        if plan.needs_sums:
            yield passes.SUMS, read(device, sums)

    def _cut(self, camera: Camera) -> Iterator[Named]:
        return self._in_layers(camera) if self._plan.in_layers else self._at_meshes(camera)

    def _at_meshes(self, camera: Camera) -> Iterator[Named]:
        device = self._studio.device
        *depths, share = bounds(device, depth_image(self._pieces.at(0), camera))
        for name, depth in zip((passes.NEAR, passes.FURTHER), depths, strict=True):
            yield name, read(device, self._exposed(camera, Limits(depth)).color)
        yield passes.SHARE, share.read()[::-1]

    def _exposed(self, camera: Camera, limits: Limits | None) -> Drawn:
        """Valid until the next draw. There are no sums unless the settings ask for them."""
        if self._timeline.blurs:
            return self._expose([limits])[0]
        picture = self._draw(camera, limits)
        return Drawn(picture.color, picture.images.get("passes", picture.color))

    def _in_layers(self, camera: Camera) -> Iterator[Named]:
        plan, timeline, device = self._plan, self._timeline, self._studio.device
        meshes = survey_meshes(self._pieces.at(0), camera, plan.engine_depth)
        if plan.blurred:
            swept = sweep(timeline, self._pieces)
            yield passes.MIXES, swept.mixes[::-1]
            if meshes.glass is not None:
                meshes.glass = np.minimum(meshes.glass, swept.glass)
            timeline.go_to(0)
        size = camera.size
        surface = device.image(size, "R32F", meshes.surface)
        glass = surface if meshes.glass is None else device.image(size, "R32F", meshes.glass)
        draw = partial(self._draw, camera)
        layers = Layers(device, draw, surface, glass, exact=not timeline.blurs)
        if timeline.blurs:
            layers.fronts = self._expose([*layers.cuts, None])
        yield from layer_passes(device, meshes, layers)
        if not self._extent:
            yield passes.TOTAL, read(device, layers.fronts[-1].color)
            if plan.needs_sums:
                yield passes.SUMS, read(device, layers.fronts[-1].sums)

    def _expose(self, limits: list[Limits | None]) -> list[Drawn]:
        """The mean colour and sums before each limit, over the lens and the shutter."""
        device = self._studio.device
        means = [(Mean(device), Mean(device)) for _ in limits]
        times = self._sample_times()
        for index, time in enumerate(times):
            camera = self._timeline.sample(time, index, len(times))
            for limit, (color, sums) in zip(limits, means, strict=True):
                picture = self._draw(camera, limit)
                color.add(picture.color)
                sums.add(picture.passes)
            self._engine.update_progress((index + 1) / len(times))
            if self._engine.test_break():
                break
        return [Drawn(color.image, sums.image) for color, sums in means]

    def _sample_times(self) -> list[float]:
        """As many as the blur's size in pixels calls for."""
        timeline, camera = self._timeline, self._timeline.camera
        points = blur.probe(camera, self._draw(camera, None).passes.read())
        factors = {instance.look.defocus for _, instance in timeline.collection.pairs}
        widest = max((self._settings.defocus if x is None else x for x in factors), default=0)
        for_lens = blur.points_needed(points, camera, timeline.lens, widest)
        for_shutter = 0.0
        if timeline.moves:
            now = timeline.pose(0)
            ends = [timeline.pose(blur.shutter_time(timeline.render, share)) for share in (0, 1)]
            for_shutter = blur.times_needed(points, now, ends)
        count = max(1, ceil(min(for_lens + for_shutter, self._most_samples)))
        return blur.shutter_times(timeline.render, count) if for_shutter else [0.0] * count

    def _draw(self, camera: Camera, limits: Limits | None) -> Picture:
        studio, now = self._studio, self._timeline
        shown = studio.limiter.limited(now.collection, now.camera, now.depsgraph, self._scene)
        return studio.view.draw(shown, camera, self._settings, limits)

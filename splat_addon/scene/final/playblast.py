"""Previews of a viewport with its splats, which Blender's own Render Viewport leaves out."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...cloud.cloud import Floats
from ...render import Camera, Limits, Rectangle
from ...render.devices.blender import blender_device
from ...render.devices.blender_memory import flat_pixels
from ..cameras import camera_of
from ..gather import render_settings
from ..settings import scene_settings
from ..viewport.readback import DepthReader, depth_terms
from ..viewport.sight import clipping
from .shot import Studio

IMAGE = "Splat Preview"
VIEWPORT_SENSOR = 72
"""In mm: the width of sensor that a viewport's focal length is for."""


class Playblast:
    """Of the context's viewport, at the scene's output size."""

    def __init__(self, context: Any) -> None:
        self._scene, self._view_layer = context.scene, context.view_layer
        self._space = context.space_data
        self._region = next(x for x in reversed(context.area.regions) if x.type == "WINDOW")
        render = self._scene.render
        sides = render.resolution_x, render.resolution_y
        width, height = (max(1, side * render.resolution_percentage // 100) for side in sides)
        self._size = width, height
        self._studio = Studio(blender_device())
        self._depth_reader = DepthReader(blender_device())

    def picture(self) -> Floats:
        """Of the current frame: straight RGBA as it is displayed, bottom row first."""
        self._view_layer.update()
        depsgraph, studio = self._view_layer.depsgraph, self._studio
        view, projection = self._matrices(depsgraph)
        meshes, limits = self._draw_meshes(view, projection)
        collection = studio.gatherer.collection(depsgraph, self._space)
        camera = Camera.from_gl(view, projection, self._size)
        collection = studio.limiter.limited(collection, camera, depsgraph, self._scene, self._space)
        settings = render_settings(self._scene, camera=self._camera(depsgraph), space=self._space)
        cuts = clipping(self._region.data or self._space.region_3d, self._space, self._scene)
        settings = replace(settings, modifiers=settings.modifiers + cuts)
        picture = studio.view.draw(collection, camera, settings, limits)
        splats = picture.color.read()[::-1]
        result: Floats = splats + (1 - splats[..., 3:]) * meshes
        result[..., :3] /= np.maximum(result[..., 3:], 1e-6)
        return result

    def still(self) -> Any:
        """An image in the file, which the next preview replaces."""
        image: Any = bpy.data.images.get(IMAGE)
        if image is None or image.source != "GENERATED":
            image = bpy.data.images.new(IMAGE, *self._size, alpha=True)
        image.generated_width, image.generated_height = self._size
        image.pixels.foreach_set(self.picture().ravel())
        image.update()
        return image

    def animation(self) -> Generator[float]:
        """Yields its progress, and at the end writes the scene's output. Close it to cancel."""
        scene = self._scene
        first, last = scene.frame_start, scene.frame_end
        if scene.use_preview_range:
            first, last = scene.frame_preview_start, scene.frame_preview_end
        before = scene.frame_current, scene.frame_subframe
        image: Any = bpy.data.images.new(IMAGE, *self._size, alpha=True)
        try:
            with TemporaryDirectory(dir=bpy.app.tempdir or None) as folder:
                paths: list[Path] = []
                for frame in range(first, last + 1, scene.frame_step):
                    scene.frame_set(frame)
                    image.pixels.foreach_set(self.picture().ravel())
                    paths += [Path(folder, f"{frame}.png")] * scene.frame_step
                    image.save(filepath=str(paths[-1]), quality=0, save_copy=True)
                    yield (frame - first + 1) / (last - first + 1)
                _write(scene, paths, first, last)
        finally:
            bpy.data.images.remove(image)
            scene.frame_set(before[0], subframe=before[1])

    def _camera(self, depsgraph: Any) -> Any:
        """The evaluated object that the viewport looks through, if any."""
        space = self._space
        obj = camera_of(space, self._scene)
        is_through = (self._region.data or space.region_3d).view_perspective == "CAMERA"
        return obj.evaluated_get(depsgraph) if is_through and obj else None

    def _matrices(self, depsgraph: Any) -> tuple[Any, Any]:
        space, render, (width, height) = self._space, self._scene.render, self._size
        view = self._region.data or space.region_3d
        if obj := self._camera(depsgraph):
            aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
            projection = obj.calc_matrix_camera(depsgraph, x=width, y=height, **aspect)
            return obj.matrix_world.normalized().inverted(), projection
        near, far = space.clip_start, space.clip_end
        zoom = 2 * space.lens / VIEWPORT_SENSOR * max(width, height)
        if view.view_perspective == "ORTHO":
            zoom /= view.view_distance
            depth_rows = (0, 0, -2 / far, 0), (0, 0, 0, 1)
        else:
            terms = (far + near) / (near - far), 2 * far * near / (near - far)
            depth_rows = (0, 0, *terms), (0, 0, -1, 0)
        rows = (zoom / width, 0, 0, 0), (0, zoom / height, 0, 0), *depth_rows
        return view.view_matrix, Matrix(rows)

    def _draw_meshes(self, view: Any, projection: Any) -> tuple[Floats, Limits | None]:
        """Blender's own picture, and where it hides splats."""
        shading, limits = self._space.shading, None
        width, height = self._size
        offscreen: Any = gpu.types.GPUOffScreen(width, height)
        shown = self._scene, self._view_layer, self._space, self._region, view, projection
        opaque = not self._scene.render.film_transparent
        offscreen.draw_view3d(*shown, do_color_management=True, draw_background=opaque)
        with offscreen.bind():
            target: Any = gpu.state.active_framebuffer_get()
            color = target.read_color(0, 0, width, height, 4, 0, "UBYTE")
            if shading.type != "WIREFRAME" and not (shading.type == "SOLID" and shading.show_xray):
                area, terms = Rectangle(0, 0, width, height), depth_terms(projection)
                limits = self._depth_reader.limits(target, area, height, terms, trim=False)
        offscreen.free()
        return flat_pixels(color).reshape(height, width, 4) / np.float32(255), limits


def _write(scene: Any, paths: list[Path], first: int, last: int) -> None:
    """Only a render can write videos. A copy of the scene has its format, path and sound."""
    copy = scene.copy()
    try:
        scene_settings(copy).use_render = False
        copy.animation_data_clear()
        copy.frame_start, copy.frame_end = first, last
        render, view = copy.render, copy.view_settings
        render.use_sequencer, render.use_compositing, render.use_border = True, False, False
        render.dither_intensity, render.image_settings.color_management = 0, "FOLLOW_SCENE"
        copy.display_settings.display_device = copy.sequencer_colorspace_settings.name = "sRGB"
        view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
        view.use_curve_mapping = view.use_white_balance = False
        strips = (copy.sequence_editor or copy.sequence_editor_create()).strips
        for other in [strip for strip in strips if strip.type != "SOUND"]:
            other.mute = True
        channel = max((strip.channel for strip in strips), default=0) + 1
        strip = strips.new_image(IMAGE, str(paths[0]), channel, first)
        for path in paths[1:]:
            strip.elements.append(path.name)
        bpy.ops.render.render(animation=True, scene=copy.name)
    finally:
        bpy.data.scenes.remove(copy)

"""The scenes in which the splats, and if need be the world, are rendered for the compositor.

Between renders they are empty and switched off, so they hold on to nothing of the user's.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import bpy
from idprop.types import IDPropertyArray

from ..editing import animated_paths
from ..nodes import follow
from ..visibility import first_layer
from .owned import ROLE, Role, has_role, mark, with_role

ENGINE = "SPLATS"
IDLE_ENGINE = "SPLATS_IDLE"
NAME = "~Splats (internal)"
"""It sorts last, since scripts take `bpy.data.scenes[0]` for the user's."""
PASSES = "splats_passes"
"""A custom property: the names of the passes that our engine is to make."""
STOP = "splats_stop"
"""A custom property of a brake whose engine is to fail."""
WORLD_SAMPLES = 16

TIME = {
    "": ("frame_current", "frame_subframe"),
    "render": ("fps", "fps_base", "frame_map_old", "frame_map_new"),
}
FRAME = {
    "render": (
        *("resolution_x", "resolution_y", "resolution_percentage"),
        *("use_border", "use_crop_to_border"),
        *("border_min_x", "border_max_x", "border_min_y", "border_max_y"),
    )
}
WORLD = {
    "render": (
        "engine",
        "pixel_aspect_x",
        "pixel_aspect_y",
        "filter_size",
        "use_motion_blur",
        "motion_blur_shutter",
        "motion_blur_position",
    ),
    "eevee": ("motion_blur_steps", "motion_blur_max", "bokeh_max_size"),
    "cycles": ("device", "film_exposure", "pixel_filter_type", "filter_width", "shading_system"),
}
SAMPLING = {
    "cycles": (
        *("samples", "use_adaptive_sampling", "adaptive_threshold", "adaptive_min_samples"),
        *("time_limit", "seed", "use_animated_seed", "transparent_max_bounces"),
        *("use_denoising", "denoising_use_gpu"),
    )
}


haunted: set[int] = set()
"""The addresses of scenes that have been rendered through a strip's or a viewport's camera.

Blender keeps that camera by the address, also past the end of the file. A later scene in the same
place would be rendered for the compositor through the freed camera.
"""


def is_sound(helper: Any) -> bool:
    return has_role(helper, Role.HELPER) and helper.as_pointer() not in haunted


def new_helper() -> Any:
    helper: Any = mark(bpy.data.scenes.new(NAME), Role.HELPER)
    if not is_sound(helper):
        other = new_helper()
        bpy.data.scenes.remove(helper)
        return other
    helper.render.engine = ENGINE
    helper.render.use_compositing = helper.render.use_sequencer = False
    helper.view_layers[0].use_grease_pencil = False  # Blender would draw it over any engine
    rest(helper)
    return helper


def new_brake(output: Any) -> Any:
    """An empty scene to be rendered last. An engine cannot cancel a render, but this can."""
    brake = mark(new_helper(), Role.TEMPORARY)
    brake.render.engine, brake.view_layers[0].use = IDLE_ENGINE, True
    brake.camera = output.camera or next((x for x in bpy.data.objects if x.type == "CAMERA"), None)
    return brake


def pull_brakes() -> None:
    for brake in with_role(bpy.data.scenes, Role.TEMPORARY):
        blind(brake)


def stop_render(output: Any) -> None:
    """From a handler. All renders share one flag, which the failure of a nested one sets."""
    brake = new_brake(output)
    brake[STOP], brake.render.resolution_percentage = True, 1
    synchronise()
    with suppress(RuntimeError):
        bpy.ops.render.render(scene=brake.name)


def give_to_user(helper: Any) -> None:
    """Makes an ordinary scene of one that the user has ended up working in."""
    del helper[ROLE]
    helper.name, helper.render.engine = "Scene", "BLENDER_EEVEE"
    helper.render.use_compositing = helper.render.use_sequencer = True
    helper.view_layers[0].use = helper.view_layers[0].use_grease_pencil = True


def offer_passes(helper: Any, names: list[str]) -> None:
    helper[PASSES] = ",".join(names)
    helper.view_layers[0].update_render_passes()


def show_splats(helper: Any, scene: Any, view_layer: Any) -> None:
    _follow(helper, scene, view_layer)
    _copy(helper, scene, {"render": ("use_simplify", "simplify_subdivision_render")})
    if view_layer == first_layer(scene):
        # This brings the scene's physics along, but always shows its first layer.
        helper.background_set = scene
    else:
        helper.background_set = scene.background_set
        for collection in scene.collection.children:
            helper.collection.children.link(collection)
        for obj in set(scene.collection.objects) - set(helper.collection.objects):
            helper.collection.objects.link(obj)
        synchronise()
        _mirror(helper.view_layers[0].layer_collection, view_layer.layer_collection)


def show_world(helper: Any, scene: Any, view_layer: Any) -> None:
    _follow(helper, scene, view_layer)
    _copy_live(helper, scene, WORLD)
    helper.world = view_layer.world_override or scene.world
    layer = helper.view_layers[0]
    layer.use_volumes = False
    layer.use_sky, layer.use_motion_blur = view_layer.use_sky, view_layer.use_motion_blur
    if (path := view_layer.path_from_id("use_sky")) in animated_paths(scene):
        follow(layer.driver_add("use_sky"), scene, path)
    helper.eevee.taa_render_samples = min(WORLD_SAMPLES, scene.eevee.taa_render_samples)
    if scene.render.engine == "CYCLES":
        helper.cycles.samples = scene.cycles.samples  # adaptive sampling stops early
        helper.cycles.use_denoising = False


def show_lit(helper: Any, scene: Any, view_layer: Any, extra: list[Any]) -> None:
    """All that the view layer holds, and these objects, for Cycles."""
    show_splats(helper, scene, view_layer)
    _copy_live(helper, scene, WORLD)
    _copy_live(helper, scene, SAMPLING)
    if scene.render.engine != "CYCLES":
        helper.cycles.samples, helper.cycles.use_denoising = scene.eevee.taa_render_samples, False
    helper.world = view_layer.world_override or scene.world
    helper.view_layers[0].use_motion_blur = view_layer.use_motion_blur
    for obj in extra:
        helper.collection.objects.link(obj)


def render_now(helper: Any, output: Any) -> None:
    """As the compositor would have it rendered, which it does not when only one layer is."""
    if helper.camera:
        _copy(helper, output, FRAME)
        context: Any = bpy.context
        with context.temp_override(scene=output):  # the operator takes its frame from there
            bpy.ops.render.render(scene=helper.name)


def rest(helper: Any) -> None:
    helper.view_layers[0].use = False
    helper.background_set = helper.world = None
    blind(helper)
    helper.animation_data_clear()
    for holder in (helper, helper.view_layers[0]):
        for name in _users_numbers(holder):
            del holder[name]
    for members in (helper.collection.children, helper.collection.objects):
        for member in list(members):
            members.unlink(member)


def blind(helper: Any) -> None:
    """Without a camera, a helper that is in use stops the whole render before anything is saved."""
    helper.timeline_markers.clear()
    helper.camera = None


def _follow(helper: Any, scene: Any, view_layer: Any) -> None:
    rest(helper)
    helper.view_layers[0].use = True
    helper.camera = scene.camera
    for marker in scene.timeline_markers:
        if marker.camera:
            helper.timeline_markers.new(marker.name, frame=marker.frame).camera = marker.camera
    _copy(helper, scene, TIME)
    _copy_views(helper, scene)
    _borrow_properties(helper, scene, view_layer)


def _copy_views(helper: Any, scene: Any) -> None:
    _copy(helper, scene, {"render": ("use_multiview", "views_format")})
    if not scene.render.use_multiview:
        return
    views = helper.render.views
    for view in list(views)[2:]:  # the left and the right one cannot be removed
        views.remove(view)
    for view in views:
        view.use = False
    for view in scene.render.views:
        ours = views.get(view.name) or views.new(view.name)
        ours.use, ours.camera_suffix = view.use, view.camera_suffix
    if scene.render.views_format == "MULTIVIEW":  # Blender looks their cameras up by name
        for obj in scene.objects:
            if obj.type == "CAMERA":
                helper.collection.objects.link(obj)


def _borrow_properties(helper: Any, scene: Any, view_layer: Any) -> None:
    """Drivers and Attribute nodes that read the active scene or view layer find the helper's."""
    holders = (helper, scene, ""), (helper.view_layers[0], view_layer, view_layer.path_from_id())
    for ours, theirs, prefix in holders:
        for name in _users_numbers(theirs):
            ours[name] = value = theirs[name]
            key = f'["{bpy.utils.escape_identifier(name)}"]'
            if not scene.animation_data:
                continue
            if isinstance(value, int | float):
                follow(ours.driver_add(key), scene, prefix + key)
            else:
                for index in range(len(value)):
                    follow(ours.driver_add(key, index), scene, f"{prefix}{key}[{index}]")


def _users_numbers(holder: Any) -> list[str]:
    numbers = (name for name, value in holder.items() if _is_numeric(value))
    return [name for name in numbers if not name.startswith("splats_")]


def _is_numeric(value: Any) -> bool:
    """A number, a vector or a colour. Longer arrays are an add-on's data."""
    is_array = type(value) is IDPropertyArray
    return len(value) <= 4 if is_array else isinstance(value, int | float)


def _copy(helper: Any, scene: Any, settings: Mapping[str, tuple[str, ...]]) -> None:
    for path, names in settings.items():
        if path and not hasattr(scene, path):  # Cycles is an add-on
            continue
        target, source = (getattr(x, path) if path else x for x in (helper, scene))
        for name in names:
            if getattr(target, name) != getattr(source, name):
                setattr(target, name, getattr(source, name))


def _copy_live(helper: Any, scene: Any, settings: Mapping[str, tuple[str, ...]]) -> None:
    """Those that are animated go on changing with the scene's."""
    _copy(helper, scene, settings)
    paths = {f"{path}.{name}" for path, names in settings.items() for name in names}
    for path in paths & animated_paths(scene):
        follow(helper.driver_add(path), scene, path)


def _mirror(target: Any, source: Any) -> None:
    for ours, theirs in zip(target.children, source.children, strict=True):
        ours.exclude, ours.holdout = theirs.exclude, theirs.holdout
        ours.indirect_only = theirs.indirect_only
        _mirror(ours, theirs)


def synchronise() -> None:
    """After any change to the file, before Blender goes on rendering.

    Linking or removing anything leaves the view layers of all scenes out of date until they are
    asked for their collections, and Blender crashes on rendering such a one.
    """
    for scene in bpy.data.scenes:
        for view_layer in scene.view_layers:
            _ = view_layer.active_layer_collection

"""Times F12 of a scan alone, through the add-on and through Blender's own splats."""

from typing import Any

import bpy

from ..cloud import Cloud
from ..render import Camera
from .stage import set_stage
from .timing import Method

HAS_OWN_SPLATS = bpy.app.version >= (5, 3, 0)


def time_f12(
    cloud: Cloud, camera: Camera, engine: str, view_transform: str = "Standard", runs: int = 3
) -> dict[str, float]:
    """Milliseconds for `ours` and, from 5.3, for `blender`, at the engine's default samples."""
    scan = set_stage(cloud, camera)
    scene: Any = bpy.context.scene
    scene.render.engine = engine
    scene.view_settings.view_transform = view_transform
    times = {"ours": time_render(runs)}
    if HAS_OWN_SPLATS:
        scan.splats.enabled = False
        times["blender"] = time_render(runs)
    return times


def time_own_sample(cloud: Cloud, camera: Camera, runs: int = 3) -> float:
    """Milliseconds for one noisy sample of Blender's own splats: what 24 more cost in Workbench."""
    set_stage(cloud, camera).splats.enabled = False
    scene: Any = bpy.context.scene
    scene.render.engine = "BLENDER_WORKBENCH"
    times = []
    for samples in ("8", "32"):
        scene.display.render_aa = samples
        times.append(time_render(runs))
    return (times[1] - times[0]) / 24


def time_render(runs: int) -> float:
    return Method(1, runs).milliseconds(lambda _: bpy.ops.render.render(), [0], tuple)

"""Saves a small scene that uses everything the add-on stores, with its render and its settings.

Run it at each release, under the oldest supported Blender, and commit what it writes:

    PYTHONPATH=.:tests .venv-5.2/bin/python tests/releases/make.py tests/releases/VERSION
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import reference
import stills
from saved import stored_state

import splat_addon
from splat_addon import formats
from splat_addon.scene.editing import select_only
from splat_addon.scene.looks.crops import add_crop

folder = Path(sys.argv[1]).resolve()
folder.mkdir(exist_ok=True)
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.context.preferences.filepaths.save_version = 0
splat_addon.register()
scene = stills.stage(bpy.context.scene, world=(0.1, 0.2, 0.3))
scene.splats.sorter, scene.splats.rasterizer, scene.splats.key_bits = "CPU", "QUADS", "32"
scene.splats.blur_samples, scene.splats.falloff = 5, 0.8
scene.splats.projection, scene.splats.order = "HTGS", "DISTANCE"
scene.splats.detail.mode, scene.splats.detail.budget = "OFF", 2_000_000
scene.camera.data.splats.use_blur, scene.camera.data.splats.blur = True, 0.6

first = stills.add_upright(reference.random_cloud(60, size=0.1), "First")
first.splats.sh_degree, first.splats.antialiased, first.splats.mask = 2, True, True
for frame, opacity in ((1, 0.7), (10, 0.2)):
    first.splats.opacity = opacity
    first.keyframe_insert("splats.opacity", frame=frame)
first.splats.exposure, first.splats.saturation = 0.4, 0.6
first.splats.use_blur, first.splats.blur = True, 1
add_crop([first], sphere=True, softness=0.3)
select_only(bpy.context, [first])
bpy.ops.splat.add_transform_modifier()

cloud = stills.sheet((0.2, 0.7, 0.3), z=1, half=0.6, count=12)
extras = {"label": np.arange(144, dtype=np.uint8), "time": np.linspace(0, 1, 144)}
formats.write(folder / "second.ply", replace(cloud, extras=extras, offset=(5e5, 0, 4e6)))
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))  # so that paths are relative
bpy.ops.import_scene.splat(filepath=str(folder / "second.ply"))
second = bpy.context.active_object
second.location.x, second.rotation_euler, second.scale = 0.5, (0, 0, 0), (-1, 0.7, 1)
bpy.ops.splat.apply_transform()
second.splats.effects.wave.enabled = True
bpy.ops.splat.new_script()
bpy.ops.splat.add_proxy(resolution=8)
bpy.ops.splat.add_generator(generator="SPARKLE")
stills.add_card((1, 0.3, 0), (-0.4, 0, 0))
scene.frame_set(1)

stills.shoot(scene)
scene.render.filepath = "//render"
bpy.data.images["Render Result"].save_render(str(folder / "render.png"))
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"), compress=True)
(folder / "second.ply").unlink()
(folder / "state.json").write_text(json.dumps(stored_state(), indent=1) + "\n")

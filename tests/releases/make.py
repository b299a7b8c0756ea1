"""Saves a small scene that uses everything the add-on stores, with its render and its settings.

Run it at each release, under the oldest supported Blender, and commit what it writes:

    PYTHONPATH=.:tests .venv-5.2/bin/python tests/releases/make.py tests/releases/VERSION
"""

import json
import sys
from pathlib import Path

import bpy
import reference
import stills
from saved import stored_state

import splat_addon

folder = Path(sys.argv[1]).resolve()
folder.mkdir(exist_ok=True)
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
splat_addon.register()
scene = stills.stage(bpy.context.scene, world=(0.1, 0.2, 0.3))
scene.splats.sorter, scene.splats.rasterizer, scene.splats.key_bits = "CPU", "QUADS", "32"
scene.splats.blur_samples = 5

first = stills.add_upright(reference.random_cloud(60, size=0.1), "First")
first.splats.sh_degree, first.splats.antialiased, first.splats.mask = 2, True, True
for frame, opacity in ((1, 0.7), (10, 0.2)):
    first.splats.opacity = opacity
    first.keyframe_insert("splats.opacity", frame=frame)
second = stills.add_upright(reference.random_cloud(40, seed=1, sh_degree=0, size=0.1), "Second")
second.location.x, second.scale = 0.5, (-1, 0.7, 1)
stills.add_card((1, 0.3, 0), (-0.4, 0, 0))
scene.frame_set(1)

stills.shoot(scene)
scene.render.filepath = "//render"
bpy.data.images["Render Result"].save_render(str(folder / "render.png"))
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"), compress=True)
(folder / "state.json").write_text(json.dumps(stored_state(), indent=1) + "\n")

"""Run in a Python that has only what Blender ships: installs the zip, converts, renders."""

import json
import sys
from math import pi
from pathlib import Path

folder = Path(sys.argv[1])
sys.path.append(str(folder / "shipped"))

from importlib.util import find_spec  # noqa: E402

import bpy  # noqa: E402

assert not any(find_spec(name) for name in ("PIL", "wgpu", "cffi", "zlib_ng", "splat_addon"))
assert not bpy.app.online_access

bpy.ops.wm.read_homefile(use_empty=True)
(archive,) = folder.glob("*.zip")
bpy.ops.extensions.package_install_files(
    filepath=str(archive), repo="user_default", enable_on_install=True
)
bpy.ops.import_scene.splat(filepath=str(folder / "scan.sog"))
for kind in bpy.ops.export_scene.splat.get_rna_type().properties["format"].enum_items:
    bpy.ops.export_scene.splat(filepath=str(folder / "exported"), format=kind.identifier)
for path in folder.glob("exported.*"):
    bpy.ops.import_scene.splat(filepath=str(path))
    assert len(bpy.context.object.data.points) == 200
    bpy.data.objects.remove(bpy.context.object)

scene = bpy.context.scene
bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(pi / 2, 0, 0))
scene.camera = bpy.context.object
scene.world = bpy.data.worlds.new("Black")
scene.world.color = (0, 0, 0)
scene.render.engine = "BLENDER_WORKBENCH"
scene.render.resolution_x = scene.render.resolution_y = 64
scene.render.filepath = str(folder / "picture.png")
bpy.ops.render.render(write_still=True)
scene.splats.render_device = "WGPU"
scene.render.filepath = str(folder / "picture_wgpu.png")
bpy.ops.render.render(write_still=True)

(folder / "modules.json").write_text(json.dumps([sys.modules[x].__file__ for x in ("PIL", "wgpu")]))
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.splat_addon")

"""Every operator that changes the file is one step to undo and redo, in the viewport too."""

import bpy
import pytest
import rooms
from reference import psnr, random_cloud

from splat_addon import formats, registration
from splat_addon.scene import storage
from splat_addon.scene.viewport import Tools

from .test_viewport import Screen

CORNERS = [(0, 0, 0), (1, 0, 0.2), (0, 1, 0)]
PAIRS = [(x + shift, y, z) for x, y, z in CORNERS for shift in (0, 0.1)]
LEAVE_THE_FILE_ALONE = {"playblast", "view_selected", "note_viewport", "place_at_mouse"}
NEED_A_WINDOW = {"select", "add_transform_node"}


def points(*places):
    return [{"name": "", "location": place} for place in places]


ARGUMENTS = {
    "add_proxy": {"resolution": 12},
    "align": {"start": "CURRENT"},
    "align_points": {"points": points(*PAIRS), "refine": False},
    "level_points": {"points": points(*CORNERS)},
    "place": {"points": points(CORNERS[1]), "target": "FOCUS"},
    "replace": {"filepath": "other.ply"},
    "set_size": {"points": points(*CORNERS[:2]), "length": 2},
}
FIRST = {"restore_seam": "blend_seam", "remove_render_setup": "add_render_setup", "reload": "join"}


def names():
    """Operators are found by their classes, so that a new one is tested too."""
    classes = (x for module in registration.MODULES for x in vars(module).values())
    ids = {x.bl_idname for x in classes if isinstance(x, type) and hasattr(x, "bl_idname")}
    ours = {name.removeprefix("splat.") for name in ids if name.startswith("splat.")}
    return sorted(ours - LEAVE_THE_FILE_ALONE - NEED_A_WINDOW)


def state():
    def describe(obj):
        values = obj.mode, obj.splats.grade, len(obj.splats.crops), len(obj.modifiers)
        splats = obj.type == "POINTCLOUD" and storage.fingerprint(obj.data)
        return *values, splats, obj.matrix_basis.copy()

    scene = bpy.context.scene
    blocks = [block.name for block in (*bpy.data.node_groups, *bpy.data.texts, *bpy.data.scenes)]
    settings = scene.splats.reserve, scene.splats.use_render, scene.camera.data.dof.use_dof
    return {obj.name: describe(obj) for obj in bpy.data.objects}, blocks, settings


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    room = rooms.room(0.2)
    room.positions[0] = 0, 0, 9  # a floater
    formats.write(folder / "room.ply", room)
    formats.write(folder / "other.ply", random_cloud(50))
    return folder


@pytest.mark.parametrize("name", names())
def test_undo_and_redo(name, folder, scene, device, monkeypatch):
    monkeypatch.chdir(folder)
    screen = Screen(Tools(device))
    scene.camera, scene.splats.reserve = screen.eye, 1000
    for shift in (0.02, 0):
        bpy.ops.import_scene.splat(filepath="room.ply")
        scan = bpy.context.object
        scan.location.x, scan.scale, scan.splats.exposure = shift, (0.3,) * 3, -0.5 + 10 * shift
    bpy.ops.object.empty_add()
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = scan
    if name in FIRST:
        getattr(bpy.ops.splat, FIRST[name])()

    def look():
        screen.eye = bpy.data.objects["Camera"]  # an undo makes every object anew
        return state(), screen.redraw()

    before = look()
    bpy.ops.ed.undo_push()
    operator = getattr(bpy.ops.splat, name)
    assert "UNDO" in operator.bl_options
    assert operator(**ARGUMENTS.get(name, {})) == {"FINISHED"}
    bpy.ops.ed.undo_push()
    after = look()
    assert after[0] != before[0]
    for step, (values, picture) in (bpy.ops.ed.undo, before), (bpy.ops.ed.redo, after):
        step()
        now = look()
        assert now[0] == values
        assert psnr(now[1], picture) > 60

"""A mesh in a closed, scanned room casts its shadow on the floor."""

import bpy
import numpy as np
import pytest
import stills
from rooms import room

from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera
from splat_addon.scene.editing import select_only
from splat_addon.scene.final import lifecycle

CAMERA = Camera.look_at((0, -2, 2), (0, 0, 0), (0, 0, 1), 30, stills.SIZE)


def pixel(point):
    x, y, z = np.array(CAMERA.axes) @ np.subtract(point, CAMERA.eye)
    return tuple((np.array(CAMERA.focal) * (x / z, y / z) + CAMERA.center).astype(int)[::-1])


def furnish(scene, engine):
    stills.stage(scene, engine)
    scene.camera = add_camera(scene, CAMERA)
    scene.cycles.samples = scene.eevee.taa_render_samples = 4
    scan = stills.add_upright(room(0.15))
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(-0.5, 0, 0.3))
    bpy.ops.object.light_add(type="SUN", rotation=(0, np.radians(-60), 0))
    return scan


def test_eevee_gets_the_shadow_too(scene):
    select_only(bpy.context, [furnish(scene, stills.EEVEE)])
    scene.eevee.taa_render_samples = 1
    bpy.ops.splat.add_proxy(resolution=16)
    picture = stills.shoot()
    assert [picture[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] == [True, False]


def test_the_shadow_moves_in_an_animation(scene, tmp_path):
    select_only(bpy.context, [furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=32)
    cube, scene.frame_end = bpy.data.objects["Cube"], 2
    for frame, y in (1, 0), (2, 0.8):
        cube.location.y = y
        cube.keyframe_insert("location", frame=frame)
    frames = stills.shoot_frames(scene, tmp_path)
    shaded = [[frame[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] for frame in frames]
    assert shaded == [[True, False], [False, True]]
    bpy.ops.splat.remove_render_setup()
    assert (bpy.data.scenes[:], set(bpy.data.objects)) == ([scene], set(scene.objects))


@pytest.mark.parametrize("blurred", [False, True])
def test_only_the_shadow_changes(scene, blurred):
    scan, scene.render.use_motion_blur = furnish(scene, stills.CYCLES), blurred
    before, names = stills.shoot(), set(bpy.data.objects.keys())
    select_only(bpy.context, [scan])
    bpy.ops.splat.add_proxy(resolution=32)
    after = stills.shoot()
    assert before[pixel((0.4, 0, 0))][0] > 0.6
    assert after[pixel((0.4, 0, 0))][0] < 0.05
    changed = abs(after - before).max(axis=2) > 0.01
    (top, left), (bottom, right) = pixel((-1, 0.5, 0)), pixel((1, -0.5, 0))
    changed[top : bottom + 1, left : right + 1] = False
    assert not changed.any()
    assert set(bpy.data.objects.keys()) - names == {"Scan Proxy"}
    scan.children[0].hide_render = True
    assert np.array_equal(stills.shoot(), before)


def test_an_instance_of_an_instance_catches_shadows(scene):
    select_only(bpy.context, [scan := furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=16)
    members = [scan, *scan.children]
    for height in (3, -3):
        instancer = bpy.data.objects.new("Instancer", None)
        instancer.instance_type, instancer.location.z = "COLLECTION", height
        instancer.instance_collection = bpy.data.collections.new("Scans")
        for member in members:
            scene.collection.objects.unlink(member)
            instancer.instance_collection.objects.link(member)
        scene.collection.objects.link(instancer)
        members = [instancer]
    blocks = {*bpy.data.objects, *bpy.data.collections}
    picture = stills.shoot()
    assert [picture[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] == [True, False]
    assert {*bpy.data.objects, *bpy.data.collections} == blocks


def test_no_handler_hears_the_progress_of_a_render_from_the_window(scene):
    """With one, Cycles and the image editor wait for each other. F12 adds none either."""
    furnish(scene, "BLENDER_WORKBENCH")
    assert not bpy.app.handlers.render_stats
    bpy.ops.render.render()
    assert not bpy.app.handlers.render_stats
    lifecycle._begin(scene, is_scripted=False)
    during = list(bpy.app.handlers.render_stats)
    lifecycle._end(scene.session_uid)
    assert not during

"""Crops and effects in final renders."""

from contextlib import suppress

import bpy
import numpy as np
import pytest
from reference import psnr, random_cloud
from stills import (
    add_card,
    add_upright,
    expected,
    shader_of,
    sheet,
    shoot,
    shoot_frames,
    shown_cloud,
    stage,
)

from splat_addon.cloud import rows
from splat_addon.scene.final import notices
from splat_addon.scene.looks.crops import add_crop
from splat_addon.scene.looks.scripts import add_example


def shown(scan):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return shown_cloud(scan.evaluated_get(depsgraph), scan.matrix_world, depsgraph)


def sliding_crop(scan, way):
    """Hidden everywhere. Its side passes the middle at frame 2."""
    shape = add_crop([scan], np.diag([9, 9, 9, 1]))
    for frame in (1, 3):
        shape.location.x = -9 + way * (frame - 2)
        shape.keyframe_insert("location", frame=frame)
    shape.hide_render = shape.hide_viewport = True


def test_an_animation_shows_what_is_exported(scene, tmp_path):
    stage(scene).frame_end = 2
    scan = add_upright(random_cloud(300))
    sliding_crop(scan, 0.6)
    scan.splats.temperature = 0.5
    wave = scan.splats.effects.wave
    wave.enabled, wave.height, wave.speed = True, 0.1, 5
    for frame, scene.splats.sh_degree in ((1, 3), (2, 0)):
        scene.splats.keyframe_insert("sh_degree", frame=frame)
    for frame, picture in enumerate(shoot_frames(scene, tmp_path), 1):
        scan.splats.sh_degree = 3 if frame == 1 else 0
        scene.frame_set(frame)
        assert psnr(picture, expected(shown(scan))) > 42


def test_a_render_has_the_crops_that_were_there_as_it_began(scene, tmp_path):
    """Its thread does not look for them in the file, which the window may be changing."""
    stage(scene).frame_end = 2
    scan = add_upright(sheet((1, 1, 1)))
    left, right = (add_crop([scan], np.eye(4), keeps_inside=False) for _ in range(2))
    left.location.x, right.location.x = -1.5, 1.5
    scene.collection.objects.unlink(left)

    def delete(*_):
        bpy.app.handlers.render_post.remove(delete)
        scene.collection.objects.unlink(right)
        bpy.context.view_layer.update()

    bpy.app.handlers.render_post.append(delete)
    for picture in shoot_frames(scene, tmp_path):
        assert (picture[32, [20, 76], 0] > 0.5).tolist() == [True, False]
    assert shoot(scene)[32, 76, 0] > 0.5


def test_a_moving_crop_is_blurred(scene):
    stage(scene, "CYCLES").cycles.samples = 1
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    scene.splats.blur_samples = 8
    sliding_crop(add_upright(sheet((1, 1, 1), half=1.5, count=60)), 1)
    scene.frame_set(2)
    row = shoot(scene)[32, :, 0]
    assert row[15] > 0.95 and row[85] < 0.02
    assert ((row > 0.15) & (row < 0.85)).sum() > 20


def test_a_mesh_cuts_sparkles_and_a_view_is_rendered(scene):
    stage(scene)
    bpy.ops.splat.add_generator()
    sparkle = bpy.context.object.splats.effects.sparkle
    sparkle.count, sparkle.size = 300, 0.1
    card = add_card((0, 0, 1), location=(0, 0, -1.5), size=0.6, rotation=(0, 0, 0))
    middle = np.s_[24:40, 40:56, 0]
    assert shoot(scene)[middle].max() < 0.04
    card.location.z = 1.5
    assert shoot(scene)[middle].max() > 0.5
    card.hide_render, scene.splats.view_mode = True, "DEPTH"
    picture = shoot(scene)[..., :3]
    assert np.ptp(picture, axis=2).max() < 0.01 < 0.5 < picture.max()


def test_a_render_takes_its_cameras_override(scene):
    stage(scene)
    add_upright(random_cloud(200))
    plain = shoot(scene)
    scene.splats.blur = 4
    assert psnr(shoot(scene), plain) < 30
    scene.camera.data.splats.use_blur = True
    assert psnr(shoot(scene), plain) > 70


@pytest.mark.parametrize(
    ("right", "wrong"), [("uniform float", "uniform flaot"), ("return", "ret")]
)
def test_a_faulty_effect_stops_a_render_and_an_export(scene, tmp_path, right, wrong):
    stage(scene).render.filepath = f"{tmp_path}/a"
    text = add_example(add_upright(random_cloud(20)))
    text.from_string(text.as_string().replace(right, wrong, 1))
    with suppress(RuntimeError):
        bpy.ops.render.render(write_still=True)
    assert "Effect.glsl, line" in notices.told[0]
    with pytest.raises(RuntimeError, match=r"Effect\.glsl, line"):
        bpy.ops.export_scene.splat(filepath=f"{tmp_path}/a.ply", scans="VISIBLE")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Cycles traces splats from 5.3 on")
@pytest.mark.parametrize("sphere", [False, True])
def test_a_mirror_shows_the_crop_and_the_grade(scene, sphere):
    stage(scene, "CYCLES").cycles.samples = 8
    cloud = rows.joined([sheet((0.8, 0.4, 0.2), z, half=3, count=30) for z in (-5, 1)])
    scan = add_upright(rows.joined([cloud, random_cloud(5, sh_degree=1)]))
    inputs = shader_of(add_card((0, 0, 0), size=1.5)).inputs
    inputs["Base Color"].default_value = (1, 1, 1, 1)
    inputs["Metallic"].default_value, inputs["Roughness"].default_value = 1, 0
    scan.splats.lights_scene = True
    plain = shoot(scene)
    scan.splats.temperature, scan.splats.contrast, scan.splats.size = -1, 0.7, 0.8
    add_crop([scan], np.diag([2, 2.5, 12, 1]), sphere, softness=0.4).location.x = 1
    add_crop([scan], np.diag([0.5, 0.5, 12, 1]), keeps_inside=False)
    groups, live = set(bpy.data.node_groups), shoot(scene)
    assert set(bpy.data.node_groups) == groups
    baked = add_upright(shown(scan))
    bpy.data.objects.remove(scan)
    baked.splats.lights_scene = True
    assert psnr(live, plain) < 20
    assert psnr(live, shoot(scene)) > 35

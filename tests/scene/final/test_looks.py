"""Crops and effects in final renders."""

import bpy
import numpy as np
from reference import psnr, random_cloud
from stills import add_card, add_upright, expected, sheet, shoot, shoot_frames, stage

from splat_addon.scene.looks.baking import shown_cloud
from splat_addon.scene.looks.crops import add_crop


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

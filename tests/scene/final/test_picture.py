"""A scan alone comes out of F12 as it was trained, in every engine and under every view."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from reference import psnr, random_cloud
from stills import (
    CYCLES,
    EEVEE,
    WORKBENCH,
    add_card,
    add_upright,
    decode,
    encode,
    expected,
    over,
    read,
    shoot,
    shoot_meshes,
    stage,
)

from splat_addon import formats
from splat_addon.bench.final import time_f12
from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera

CLOUD = random_cloud(400, size=0.08)
PALE = replace(CLOUD, sh=CLOUD.sh * np.float32(0.5))
"""No view transform but Standard reaches every saturated colour."""


@pytest.mark.parametrize("engine", [WORKBENCH, EEVEE, CYCLES])
def test_f12_straight_after_an_import(scene, engine, tmp_path):
    stage(scene, engine, world=(0.1, 0.3, 0.6))
    formats.write(tmp_path / "scan.ply", CLOUD)
    bpy.ops.import_scene.splat(filepath=str(tmp_path / "scan.ply"))
    wanted = expected(CLOUD, matrix=bpy.context.object.matrix_world)
    assert psnr(shoot(), over(wanted, encode(np.array([0.1, 0.3, 0.6])))) > 50


def test_golden(scene, shared):
    golden = json.loads((shared / "golden/scenes.json").read_text())["bonsai_ply"]
    camera = Camera.look_at(*(golden[key] for key in ("eye", "target", "up", "lens", "size")))
    stage(scene).camera = add_camera(scene, camera)
    scene.render.resolution_x, scene.render.resolution_y = golden["size"]
    add_upright(formats.read(shared / "corpus" / golden["objects"][0]["file"]))
    wanted = read(shared / "golden/bonsai_ply.png")
    assert psnr(shoot(), wanted) > 45
    scene.view_settings.view_transform = "AgX"
    assert psnr(shoot(), wanted) > 35


@pytest.mark.parametrize(
    "view",
    [
        {"view_transform": "AgX"},
        {"view_transform": "AgX", "look": "AgX - High Contrast"},
        {"view_transform": "Filmic", "exposure": 1.5, "gamma": 1.3},
        {"exposure": -1.0},
    ],
)
def test_scans_keep_their_colours_and_meshes_their_look(scene, view):
    stage(scene, CYCLES, world=(0.3, 0.2, 0.1))
    add_upright(PALE).location.x = 0.6
    add_card((2.0, 0.4, 0.1), (-1, 0, 2), size=3)
    shoot()  # the view changes after the nodes were made
    for name, value in view.items():
        setattr(scene.view_settings, name, value)
    splats = expected(PALE, matrix=scene.objects["Scan"].matrix_world)
    assert psnr(shoot(), over(splats, shoot_meshes(scene))) > 40
    bare = splats[..., 3] == 0
    assert bare.sum() > 500
    assert np.allclose(shoot(linear=True)[bare], shoot_meshes(scene, linear=True)[bare], atol=0.02)


def test_the_gpu_compositor_gives_the_same(scene):
    stage(scene, world=(0.5, 0.5, 0.5)).view_settings.view_transform = "AgX"
    add_upright(PALE)
    add_card((0.8, 0.1, 0.1))
    on_cpu = shoot()
    scene.render.compositor_device = "GPU"
    assert psnr(shoot(), on_cpu) > 45


def test_animated_exposure(scene):
    stage(scene)
    add_upright(CLOUD)
    for frame, exposure in ((1, 0), (2, 2)):
        scene.view_settings.exposure = exposure
        scene.keyframe_insert("view_settings.exposure", frame=frame)
    for frame in (1, 2):
        scene.frame_set(frame)
        assert psnr(shoot(), expected(CLOUD)) > 45


def test_scans_as_scene_light(scene):
    stage(scene).view_settings.view_transform = "AgX"
    add_upright(CLOUD)
    scene.splats.as_light = True
    assert psnr(encode(shoot(linear=True)), expected(CLOUD)) > 50
    assert psnr(shoot(), expected(CLOUD)) < 33


@pytest.mark.parametrize("transform", ["Standard", "AgX"])
def test_transparent_film(scene, transform):
    stage(scene, world=(1, 1, 1)).render.film_transparent = True
    scene.view_settings.view_transform = transform
    add_upright(PALE)
    picture, wanted = shoot(), expected(PALE)
    assert np.allclose(picture[..., 3], wanted[..., 3], atol=0.01)
    assert psnr(picture * picture[..., 3:], wanted) > 42


def test_colours_are_linear_in_an_exr(scene):
    stage(scene)
    add_upright(CLOUD)
    assert np.allclose(shoot(linear=True)[..., :3], decode(expected(CLOUD)[..., :3]), atol=0.02)


@pytest.mark.parametrize("path", [("CPU", "QUADS"), ("GPU", "TILES")])
def test_every_path_renders_with_meshes(scene, path):
    stage(scene)
    add_upright(CLOUD)
    add_card((0, 0, 0), size=9)
    scene.splats.sorter, scene.splats.rasterizer = path
    assert psnr(shoot(), expected(CLOUD, limits=np.full((64, 96), 4))) > 48


def test_wgpu_gives_the_same(scene):
    pytest.importorskip("wgpu")
    stage(scene)
    add_upright(CLOUD)
    for _ in range(2):
        scene.splats.render_device = "BLENDER"
        wanted = shoot()
        scene.splats.render_device = "WGPU"
        assert psnr(shoot(), wanted) > 50
        add_card((0.8, 0.1, 0.1))
        scene.camera.data.dof.use_dof = scene.display.shading.use_dof = True


def test_the_benchmark_times_both(scene):
    camera = Camera.look_at((0, 0, -4), (0, 0, 0), (0, -1, 0), 50, (32, 32))
    seconds = time_f12(CLOUD, camera, WORKBENCH, runs=1)
    assert set(seconds) == ({"ours", "blender"} if bpy.app.version >= (5, 3) else {"ours"})

"""Passes, animations, videos, farms and playblasts."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from reference import psnr, random_cloud
from stills import (
    CAMERA,
    CYCLES,
    OpenImageIO,
    add_card,
    add_upright,
    compositor,
    decode,
    expected,
    read,
    read_channels,
    run_blender,
    sheet,
    shoot,
    shoot_frames,
    shoot_meshes,
    stage,
)

from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera
from splat_addon.render.devices.blender import blender_device
from splat_addon.render.devices.wgpu import wgpu_device
from splat_addon.scene.final import notices

CLOUD = random_cloud(200, size=0.08)


def slide(scene, frames):
    """A scan that moves right by 0.1 a frame. Returns its picture in each."""
    scan, pictures = add_upright(CLOUD), []
    scene.frame_end = frames
    for frame in range(1, frames + 1):
        scan.location.x = frame / 10
        scan.keyframe_insert("location", frame=frame)
        pictures.append(expected(CLOUD, matrix=np.eye(4) + np.eye(4, k=3) * frame / 10))
    return pictures


def as_video(scene, folder):
    scene.render.image_settings.media_type = "VIDEO"
    scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "MKV", "FFV1"
    scene.render.filepath = f"{folder}/video.mkv"


def frames_of_video(folder):
    player = stage(bpy.data.scenes.new("Player"))
    player.view_layers[0].update()
    strip = player.sequence_editor_create().strips.new_movie("Video", f"{folder}/video.mkv", 1, 1)
    bpy.context.window.scene = player
    for frame in range(1, strip.content_duration + 1):
        player.frame_set(frame)
        yield shoot(player)


def test_passes_in_a_multilayer_exr(scene, tmp_path):
    stage(scene, CYCLES, world=(1, 1, 1)).view_settings.view_transform = "AgX"
    near = add_upright(sheet((0.8, 0.4, 0.2), z=-1, half=0.2, count=12))
    near.splats.mask = True
    slope = add_upright(sheet((0.2, 0.2, 0.6), half=1))
    slope.rotation_euler.y, slope.location.x = 0.5, 0.8
    add_card((1, 0, 0), (0, -0.2, -2), size=0.15)
    scene.render.filepath = f"{tmp_path}/shot"
    for _ in range(2):
        bpy.ops.splat.add_render_setup(file_output=True)
    bpy.ops.render.render()
    (path,) = tmp_path.iterdir()
    found = read_channels(path)
    color = np.stack([found[f"Splat Color.{channel}"] for channel in "RGBA"], axis=-1)
    depth, mask = found["Splat Depth.V"], found["Splat Mask.V"]
    assert np.allclose(color[34, 48], (*decode(np.array([0.8, 0.4, 0.2])), 1), atol=0.01)
    assert np.allclose((depth[34, 48], mask[34, 48]), (3, 1), atol=0.01)
    assert (color[0, 0, 3], mask[0, 0]) == (0, 0)
    assert depth[0, 0] > 1e9
    assert np.allclose((color[22, 48, 3], mask[22, 48]), 0, atol=0.01)  # behind the mesh
    assert mask[32, 75] == 0
    slopes = (np.arange(66, 90) + 0.5 - CAMERA.center[0]) / CAMERA.focal[0]
    plane = (4 + 0.8 * np.tan(0.5)) / (1 + slopes * np.tan(0.5))
    assert np.allclose(depth[32, 66:90], plane, atol=0.06)
    assert (np.diff(depth[32, 66:90]) < 0).all()


def as_multilayer(scene, path):
    scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.filepath = str(path)


def rgba(channels, name):
    return np.stack([channels[f"{name}.{letter}"] for letter in "RGBA"], axis=-1)


@pytest.mark.parametrize(("interleaved", "compositing"), [(False, True), (True, False)])
def test_blenders_own_multilayer_exr(scene, tmp_path, interleaved, compositing):
    stage(scene, CYCLES, world=(0.1, 0.2, 0.3)).cycles.samples = 4
    add_upright(sheet((0.8, 0.4, 0.2), half=0.5)).splats.mask = True
    add_card((1, 0, 0), (0, 0, -1), size=0.3)
    scene.view_layers.new("Second").use_pass_cryptomatte_object = True
    scene.frame_end, scene.render.use_compositing = 2, compositing
    as_multilayer(scene, tmp_path / "shot")
    scene.render.image_settings.use_exr_interleave = interleaved
    scene.render.image_settings.color_depth = "16"
    bpy.ops.render.render(animation=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["shot0001.exr", "shot0002.exr"]
    found = read_channels(tmp_path / "shot0002.exr")
    places, scan = ([0, 32, 32], [0, 48, 60]), (*decode(np.array([0.8, 0.4, 0.2])), 1)
    for layer in ("ViewLayer", "Second"):
        for name, wanted in {
            "Combined": [(0.1, 0.2, 0.3, 1), (1, 0, 0, 1), scan],
            "Without Splats": [(0, 0, 0, 0), (1, 0, 0, 1), (0, 0, 0, 0)],
            "Splat Color": [(0, 0, 0, 0), (0, 0, 0, 0), scan],
        }.items():
            assert np.allclose(rgba(found, f"{layer}.{name}")[places], wanted, atol=0.01)
        assert np.allclose(found[f"{layer}.Splat Depth.Z"][places], (1e10, 4, 4), atol=0.01)
        assert np.allclose(found[f"{layer}.Splat Mask.X"][places], (0, 0, 1), atol=0.01)
    spec = OpenImageIO.ImageBuf(str(tmp_path / "shot0002.exr")).nativespec()
    assert (spec.channelformat(0), spec.nchannels > 4) == ("half", interleaved)
    assert any(x.name.startswith("cryptomatte") for x in spec.extra_attribs)
    assert found["Second.CryptoObject00.g"][32, 48] == 1
    node = bpy.data.node_groups.new("Next", "CompositorNodeTree").nodes.new("CompositorNodeImage")
    node.image = bpy.data.images.load(str(tmp_path / "shot0002.exr"))
    node.layer = "Second"
    assert {"Splat Color", "Splat Depth", "Splat Mask"} < set(node.outputs.keys())
    assert not compositing or len(compositor(scene).nodes) == 3


def test_a_lossy_multilayer_exr_keeps_its_quality(scene, tmp_path):
    add_upright(CLOUD)
    exact = shoot(stage(scene), linear=True)
    as_multilayer(scene, tmp_path / "a")
    settings, errors = scene.render.image_settings, []
    settings.exr_codec = "DWAA"
    for settings.quality in (90, 100):
        bpy.ops.render.render(write_still=True)
        color = rgba(read_channels(tmp_path / "a.exr"), "ViewLayer.Combined")
        errors.append(np.abs(color - exact).mean())
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("name", ["a", "a##b", "a.exr", "a.png", "{scene_name}.1"])
def test_a_multilayer_still_by_any_name(scene, tmp_path, name):
    add_upright(CLOUD)
    as_multilayer(stage(scene), tmp_path / name)
    earlier = Path(scene.render.frame_path())
    earlier.write_text("A frame of an earlier animation")
    for _ in range(2):
        bpy.ops.render.render(write_still=True)
    assert earlier.read_text() == "A frame of an earlier animation"
    (path,) = set(tmp_path.iterdir()) - {earlier}
    alpha = read_channels(path)["ViewLayer.Splat Color.A"]
    assert np.allclose(alpha, expected(CLOUD)[..., 3], atol=0.02)


@pytest.mark.parametrize("meshes", [False, True])
def test_an_animation_uploads_once_and_writes_only_its_frames(scene, tmp_path, meshes):
    wanted = slide(stage(scene), 4)
    add_card((0, 0, 0), (0, 0, 3)).hide_render = not meshes
    device, sizes = blender_device(), []
    uploads = device.uploads

    def measure(*_):
        sizes.append(device.nbytes)

    bpy.app.handlers.render_post.append(measure)
    try:
        frames = shoot_frames(scene, tmp_path)
    finally:
        bpy.app.handlers.render_post.remove(measure)
    assert min(psnr(a, b) for a, b in zip(frames, wanted, strict=True)) > 48
    assert device.uploads == uploads + 1
    assert sizes[-1] <= sizes[1]
    assert len(list(tmp_path.iterdir())) == 4


def test_video(scene, tmp_path):
    wanted = slide(stage(scene), 3)
    as_video(scene, tmp_path)
    bpy.ops.render.render(animation=True)
    assert min(psnr(a, b) for a, b in zip(frames_of_video(tmp_path), wanted, strict=True)) > 48


def test_a_frame_handler_gets_the_users_scene(scene, tmp_path):
    stage(scene).frame_end = 2
    scan = add_upright(CLOUD)

    def move(shown, *_):
        if shown == scene:
            scan.location.x = shown.frame_current / 2

    bpy.app.handlers.frame_change_pre.append(move)
    try:
        frames = shoot_frames(scene, tmp_path)
    finally:
        bpy.app.handlers.frame_change_pre.remove(move)
    assert psnr(frames[1], expected(CLOUD, matrix=np.eye(4) + np.eye(4, k=3))) > 50


@pytest.mark.parametrize("event", ["render_pre", "frame_change_pre"])
def test_a_handler_may_change_the_camera(scene, event):
    stage(scene)
    add_upright(CLOUD)
    side = Camera.look_at((4, 0, 0), (0, 0, 0), (0, -1, 0), 50, CAMERA.size)
    camera, handlers = add_camera(scene, side), getattr(bpy.app.handlers, event)
    handlers.append(lambda *_: setattr(scene, "camera", camera))
    try:
        assert psnr(shoot(), expected(CLOUD, side)) > 50
    finally:
        handlers.pop()


def test_frames_split_over_processes_equal_those_of_one_run(scene, tmp_path):
    slide(stage(scene, CYCLES), 4)
    add_card((1, 0, 0))
    scene.cycles.samples, scene.render.use_motion_blur = 4, True
    scene.camera.data.dof.use_dof, scene.camera.data.dof.aperture_fstop = True, 0.5
    scene.render.filepath = f"{tmp_path}/farm/"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "job.blend"))
    script = (
        "import splat_addon; splat_addon.register()\n"
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\n"
        "first = int(sys.argv[2])\n"
        "bpy.ops.render.render(animation=True, frame_start=first, frame_end=first + 1)"
    )
    workers = [run_blender(script, tmp_path / "job.blend", first) for first in (1, 3)]
    whole = shoot_frames(scene, tmp_path / "whole")
    assert [worker.wait(120) for worker in workers] == [0, 0]
    assert np.array_equal([read(path) for path in sorted(tmp_path.glob("farm/*"))], whole)


def test_wgpu_can_start_after_blenders_own_device(scene, tmp_path):
    pytest.importorskip("wgpu")
    slide(stage(scene), 1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "job.blend"))
    script = (
        "import splat_addon; splat_addon.register()\n"
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\n"
        "for bpy.context.scene.splats.render_device in ('BLENDER', 'WGPU'):\n"
        "    bpy.ops.render.render()"
    )
    assert run_blender(script, tmp_path / "job.blend").wait(120) == 0


def test_without_wgpu_the_render_stops_clean_and_says_how_to_get_it(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wgpu", None)
    wgpu_device.cache_clear()
    slide(stage(scene), 2)
    add_card((1, 0, 0))
    scene.splats.render_device = "WGPU"
    assert shoot_frames(scene, tmp_path) == []
    assert "install" in notices.told[0]
    assert not scene.render.film_transparent


def test_any_panorama_renders_once_the_scans_are_hidden(scene):
    stage(scene, CYCLES).camera.data.type = "PANO"
    scene.camera.data.panorama_type = "MIRRORBALL"
    add_upright(CLOUD).hide_render = True
    add_card((1, 0, 0), size=3)
    assert psnr(shoot(), shoot_meshes(scene)) > 50


def test_a_failure_in_mid_render_stops_it_before_that_frame_is_saved(scene, tmp_path):
    slide(stage(scene, CYCLES), 3)
    scene.camera.data.panorama_type = "MIRRORBALL"
    for frame, kind in enumerate(("PERSP", "PANO"), 1):
        scene.camera.data.type = kind
        scene.camera.data.keyframe_insert("type", frame=frame)
    scene.frame_set(1)
    assert len(shoot_frames(scene, tmp_path)) == 1
    assert "cancelled at frame 2" in notices.told[0]
    assert len(bpy.data.scenes) == 2


@pytest.fixture
def in_viewport(scene, viewport):
    """Looks through the camera at flat meshes on black."""
    stage(scene)
    space = viewport.space
    space.region_3d.view_perspective, space.overlay.show_overlays = "CAMERA", False
    space.shading.light, space.shading.background_type = "FLAT", "WORLD"
    space.shading.show_object_outline = False
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        yield


@pytest.mark.usefixtures("in_viewport")
def test_playblast_still(scene):
    add_upright(CLOUD)
    add_card((0, 0, 0), size=9)
    shoot()  # which must leave a background script its GPU context
    bpy.ops.splat.playblast()
    picture = np.reshape(bpy.data.images["Splat Preview"].pixels, (64, 96, 4))[::-1]
    assert psnr(picture, expected(CLOUD, limits=np.full((64, 96), 4))) > 45


@pytest.mark.usefixtures("in_viewport")
@pytest.mark.parametrize("video", [False, True])
def test_playblast_animation(scene, tmp_path, video):
    wanted = slide(scene, 3)
    scene.view_settings.view_transform, scene.render.filepath = "AgX", f"{tmp_path}/"
    video and as_video(scene, tmp_path)
    bpy.ops.splat.playblast(animation=True)
    assert (len(bpy.data.scenes), scene.frame_current) == (1, 1)
    frames = frames_of_video(tmp_path) if video else map(read, sorted(tmp_path.iterdir()))
    assert min(psnr(a, b) for a, b in zip(frames, wanted, strict=True)) > 45

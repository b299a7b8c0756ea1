"""Panoramas and stereoscopy in F12: a scan lands on its mesh, and is cut by it."""

from contextlib import suppress

import bpy
import numpy as np
import pytest
from reference import psnr
from stills import (
    CYCLES,
    OpenImageIO,
    add_card,
    add_upright,
    assign,
    decode,
    encode,
    moments,
    read,
    sheet,
    shoot,
    shoot_meshes,
    stage,
    twins,
)

from splat_addon.cloud import SH_C0, Cloud
from splat_addon.render import frame
from splat_addon.scene.final import notices

GREEN, RED = (0.1, 0.3, 0.1), (0.3, 0.02, 0.02)
PANORAMA = {"camera.data.type": "PANO", "camera.data.panorama_type": "EQUIRECTANGULAR"}
EQUIDISTANT = PANORAMA | {"camera.data.panorama_type": "FISHEYE_EQUIDISTANT"}
EQUISOLID = PANORAMA | {"camera.data.panorama_type": "FISHEYE_EQUISOLID"}
RANGES = {
    "camera.data.longitude_min": -0.3,
    "camera.data.longitude_max": 1.2,
    "camera.data.latitude_min": -0.4,
    "camera.data.latitude_max": 0.7,
}
SHIFT = {"camera.data.shift_x": 0.1, "camera.data.shift_y": -0.15}


def shell(center, radius, color=GREEN, count=600):
    """An opaque sphere of splats of one colour."""
    z, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    aside = np.sqrt(1 - z * z)
    directions = np.column_stack([aside * np.cos(turn), aside * np.sin(turn), z])
    return Cloud(
        positions=(center + radius * directions).astype("f4"),
        scales=np.full((count, 3), 0.12 * radius, "f4"),
        rotations=np.tile(np.float32([1, 0, 0, 0]), (count, 1)),
        opacities=np.ones(count, "f4"),
        sh=np.tile((np.float32(color) - 0.5) / SH_C0, (count, 1, 1)).astype("f4"),
    )


def shoot_views(scene, folder):
    """By the suffix of each view."""
    scene.render.filepath = f"{folder}/view"
    bpy.ops.render.render(write_still=True)
    return {path.stem.removeprefix("view"): read(path) for path in sorted(folder.glob("*.png"))}


def centres(scene, folder):
    """In each view, of the twins' scan and of their mesh. Cycles' black rim has no colour."""
    scene.render.film_transparent, scene.cycles.samples, found = False, 24, []
    for hidden in ("Plane", "Scan"):
        for name in ("Plane", "Scan"):
            scene.objects[name].hide_render = name == hidden
        pictures = shoot_views(scene, folder).values()
        found.append([moments(decode(picture[..., 0]))[0] for picture in pictures])
    return np.array(found)


@pytest.mark.parametrize(
    "settings",
    [
        PANORAMA,
        PANORAMA | RANGES | SHIFT,
        EQUIDISTANT | SHIFT | {"camera.data.fisheye_fov": 2},
        EQUISOLID | {"camera.data.fisheye_lens": 15, "render.pixel_aspect_x": 1.3},
        EQUISOLID | SHIFT | {"camera.data.sensor_fit": "VERTICAL"},
    ],
)
def test_in_a_panorama_a_scan_lands_on_its_mesh(scene, settings, tmp_path):
    parent = twins(stage(scene, CYCLES))
    parent.location, parent.scale = (0.6, -0.5, -2.5), (1.2, 1.2, 1.2)
    assign(scene, settings)
    ours, theirs = centres(scene, tmp_path)
    assert np.allclose(ours, theirs, atol=0.25)


def test_an_engine_without_panoramas_sees_in_perspective(scene, tmp_path):
    twins(stage(scene))
    assign(scene, PANORAMA)
    ours, theirs = centres(scene, tmp_path)
    assert np.allclose(ours, theirs, atol=0.25)


@pytest.mark.parametrize("lens", [PANORAMA, EQUIDISTANT | {"camera.data.fisheye_fov": 5}])
def test_a_scan_round_the_camera_has_no_gap_and_is_cut_by_meshes(scene, lens):
    assign(stage(scene, CYCLES, world=(1, 1, 1)), lens)
    eye = np.array(scene.camera.location)
    add_upright(shell(eye, 3))
    for offset, turn in (((0, 0, 1), 0), ((0, 0, -1), 0), ((0, 1, 0), 1.57), ((0, -1, 0), 1.57)):
        add_card(RED, eye + offset, 0.8, (turn, 0, 0.3 * (not turn)))
    hidden = add_card((0, 0, 1), eye + np.array([6, 0, 0]), 5, (0, 1.57, 0))
    picture = shoot()
    hidden.hide_render = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value[:3] = decode(np.array(GREEN))
    wanted = shoot_meshes(scene)
    assert (wanted[..., 0] > 0.5).mean() > 0.05
    assert psnr(picture, wanted) > (40 if lens is PANORAMA else 27)  # a fisheye's rim is hard
    assert np.allclose(picture[32, 20], wanted[32, 20], atol=0.01)


def test_round_a_fisheye_there_is_no_world(scene):
    assign(stage(scene, CYCLES, world=(1, 1, 1)), EQUIDISTANT)
    add_upright(sheet(GREEN, half=0.5))
    assert np.allclose(
        shoot()[[0, 32, 32], [0, 3, 48], :3], [(0, 0, 0), (1, 1, 1), GREEN], atol=0.02
    )


def test_a_floor_cuts_a_panorama_by_distance(scene):
    assign(stage(scene, CYCLES), PANORAMA)
    eye = np.array(scene.camera.location)
    add_upright(shell(eye, 3))
    add_card(RED, eye + np.array([0, 1.5, 0]), 90, (np.pi / 2, 0, 0))
    picture = shoot()[..., :3]
    assert np.allclose(picture[:41], GREEN, atol=0.03)  # they meet 30° below the horizon
    assert np.allclose(picture[45:], encode(np.array(RED)), atol=0.03)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (PANORAMA | {"camera.data.panorama_type": "MIRRORBALL"}, "Equirectangular"),
        (PANORAMA | RANGES | {"camera.data.latitude_min": 1}, "latitude"),
        ({"render.use_multiview": True, "camera.data.stereo.use_spherical_stereo": True}, "Spher"),
    ],
)
def test_other_lenses_get_one_message_and_no_file(scene, settings, cause, tmp_path):
    assign(stage(scene, CYCLES), settings)
    add_upright(sheet(GREEN))
    scene.render.filepath = f"{tmp_path}/"
    with suppress(RuntimeError):
        bpy.ops.render.render(write_still=True)
    [message] = notices.told
    assert cause in message
    assert not list(tmp_path.iterdir())


def with_stereo(scene, mode="OFFAXIS", pivot="CENTER"):
    stereo, scene.render.use_multiview = scene.camera.data.stereo, True
    stereo.convergence_mode, stereo.pivot = mode, pivot
    stereo.interocular_distance, stereo.convergence_distance = 0.4, 2.5
    return scene


@pytest.mark.parametrize("pivot", ["LEFT", "CENTER", "RIGHT"])
@pytest.mark.parametrize("mode", ["OFFAXIS", "PARALLEL", "TOE"])
def test_each_eye_sees_a_scan_on_its_mesh(scene, mode, pivot, tmp_path):
    twins(with_stereo(stage(scene), mode, pivot))
    ours, theirs = centres(scene, tmp_path)
    assert abs(theirs[0, 0] - theirs[1, 0]) > 5
    assert np.allclose(ours, theirs, atol=0.25)


@pytest.mark.parametrize("lens", [{}, PANORAMA | RANGES])
def test_both_eyes_with_blur_a_border_and_a_rendered_world(scene, lens, tmp_path):
    parent = twins(with_stereo(stage(scene, CYCLES)))
    scene.world.keyframe_insert("color")
    for time in (0, 2):
        parent.location.x = 0.3 * time
        parent.keyframe_insert("location", frame=time)
    blurs = {"render.use_motion_blur": True, "camera.data.dof.use_dof": True}
    assign(scene, lens | blurs | {"render.use_border": True, "render.border_min_y": 0.2})
    scene.camera.data.dof.aperture_fstop, scene.splats.blur_samples = 0.3, 6
    ours, theirs = centres(scene, tmp_path)
    assert np.allclose(ours, theirs, atol=0.4)


def test_each_of_many_views_has_its_camera(scene, tmp_path):
    twins(with_stereo(stage(scene))).location.x = 0
    scene.render.views_format, scene.camera.name = "MULTIVIEW", "Rig_L"
    scene.render.views.new("top").camera_suffix = "_T"
    for name, place in (("Rig_R", (0.1, 0, -4)), ("Rig_T", (0, -0.5, -3))):
        other = scene.camera.copy()
        other.name, other.location = name, place
        scene.collection.objects.link(other)
    ours, theirs = centres(scene, tmp_path)
    assert len(np.unique(theirs.round(), axis=0)) == 3
    assert np.allclose(ours, theirs, atol=0.25)


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
@pytest.mark.parametrize("plain", [False, True])
def test_both_eyes_are_cut_from_one_sort(scene, sorter, plain, tmp_path, monkeypatch):
    with_stereo(stage(scene)).splats.sorter = sorter
    add_upright(sheet(GREEN))
    add_card(RED, (0, 0, -1), 0.6).show_in_front = not plain
    add_card((0, 0, 1), (0, 0, 1), 9)
    shoot_views(scene, tmp_path)  # the first draw is a self-test
    sorts, project = [], frame.project
    monkeypatch.setattr(frame, "project", lambda *x, **y: sorts.append(1) or project(*x, **y))
    pictures = shoot_views(scene, tmp_path)
    assert len(sorts) == 1
    scene.objects["Scan"].hide_render = scene.objects["Plane.001"].hide_render = True
    scene.world.color = decode(np.array(GREEN))
    for view, wanted in shoot_views(scene, tmp_path).items():
        assert psnr(pictures[view], wanted) > 40


@pytest.mark.parametrize(
    ("layout", "interleaved"), [("INDIVIDUAL", False), ("MULTIVIEW", False), ("MULTIVIEW", True)]
)
def test_each_eye_in_a_multilayer_exr(scene, layout, interleaved, tmp_path):
    twins(with_stereo(stage(scene)))
    scene.objects["Plane"].hide_render = True
    wanted = shoot_views(scene, tmp_path)
    settings = scene.render.image_settings
    settings.media_type = "MULTI_LAYER_IMAGE"
    settings.views_format, settings.use_exr_interleave = layout, interleaved
    bpy.ops.render.render(write_still=True)
    found = []
    for path in sorted(tmp_path.glob("*.exr")):
        file, part = OpenImageIO.ImageInput.open(str(path)), 0
        while file.seek_subimage(part, 0):
            planes = zip(file.spec().channelnames, file.read_image("float").T, strict=True)
            found += [x.T for name, x in planes if "Splat Color" in name and name.endswith(".A")]
            part += 1
    assert np.allclose(found, [picture[..., 3] for picture in wanted.values()], atol=0.01)

"""Features that are each tested alone, used together."""

import time
from dataclasses import replace
from pathlib import PureWindowsPath
from threading import Thread, current_thread

import bpy
import node_trees
import numpy as np
import pytest
import stills
from reference import psnr, random_cloud

import splat_addon
from splat_addon import formats
from splat_addon.cloud.progress import Cancelled, advance
from splat_addon.operators import export_scan
from splat_addon.operators.background import Task
from splat_addon.scene import storage
from splat_addon.scene.editing import outline, select_only
from splat_addon.scene.final import main_thread
from splat_addon.scene.looks.crops import add_crop

from .test_export import SITE, export, load, saved, true_positions
from .test_sequences import import_frames, write_frames

INSTANCERS = {
    "alone": lambda scan: scan,
    "collection": node_trees.instance_collection,
    "as_instance": lambda scan: node_trees.scatter(scan, True),
    "as_geometry": lambda scan: node_trees.scatter(scan, False),
}
HALF = np.array([[1, 0, 0, 1], [0, 3, 0, 0], [0, 0, 3, 0], [0, 0, 0, 1]])
"""A box that keeps x > 0."""


def dress(scan):
    scan.scale, scan.splats.exposure = (-0.6, 0.6, 0.6), 0.5
    scan.splats.effects.wave.enabled = True
    bpy.context.view_layer.update()
    add_crop([scan], HALF)
    return scan


def shoot_instead(scene, path):
    """The picture of a file, in place of all scans."""
    hidden = [obj for obj in scene.objects if obj.type != "CAMERA"]
    for obj in hidden:
        obj.hide_render = True
    scan = load(path)
    picture = stills.shoot(scene)
    bpy.data.objects.remove(scan)
    for obj in hidden:
        obj.hide_render = False
    return picture


@pytest.mark.parametrize("how", ["alone", "collection"])
def test_a_cropped_sequence_with_an_effect_renders_as_it_exports(scene, tmp_path, how):
    stills.stage(scene)
    scene.frame_end, scene.render.fps = 3, 4
    folder = write_frames(tmp_path / "in", [1, 2, 3], lambda n: random_cloud(100 + n, n, size=0.1))
    INSTANCERS[how](dress(import_frames(folder)))
    pictures = stills.shoot_frames(scene, tmp_path / "out")
    assert psnr(*pictures[1:]) < 35
    for frame in (1, 3):
        scene.frame_set(frame)
        path = export(tmp_path / "frame.ply", scans="VISIBLE")
        assert psnr(shoot_instead(scene, path), pictures[frame - 1]) > 45


@pytest.mark.parametrize("how", INSTANCERS)
def test_a_mirrored_cropped_instance_stays_on_its_site(tmp_path, how):
    scan = load(saved(tmp_path / "a.ply", replace(random_cloud(100), offset=SITE)))
    INSTANCERS[how](dress(scan)).select_set(True)
    places = true_positions(formats.read(export(tmp_path / "b.ply")))
    assert abs(places - SITE).max() < 4


def test_realized_instances_stay_on_their_site(tmp_path):
    scan = load(saved(tmp_path / "a.ply", replace(random_cloud(100), offset=SITE)))
    node_trees.realize(node_trees.scatter(scan, True))
    places = true_positions(formats.read(export(tmp_path / "b.ply")))
    assert len(places) == 400
    assert abs(places - SITE).max() < 4


@pytest.mark.parametrize("module", ["splat", "object"])
def test_joining_keeps_true_coordinates(tmp_path, module):
    for number in range(2):
        offset = tuple(np.add(SITE, (3000 * number, 0, 0)))
        scan = load(saved(tmp_path / "a.ply", replace(random_cloud(50, number), offset=offset)))
    scan.scale.x = -1
    bpy.ops.object.select_all(action="SELECT")
    before = true_positions(formats.read(export(tmp_path / "b.ply")))
    getattr(bpy.ops, module).join()
    after = true_positions(formats.read(export(tmp_path / "b.ply", scans="VISIBLE")))
    np.testing.assert_allclose(np.sort(after, axis=0), np.sort(before, axis=0), rtol=0, atol=1e-3)


def test_a_limited_render_of_a_cropped_sequence_in_stereo(scene, tmp_path):
    stills.stage(scene)
    scene.frame_end, scene.render.use_multiview = 2, True
    sheets = [stills.sheet(color, half=1.5, count=70) for color in np.eye(3)]
    scan = import_frames(write_frames(tmp_path / "in", [0, 1, 2], sheets.__getitem__))
    scan.rotation_euler = 0, 0, 0
    dress(scan)
    whole = stills.shoot_frames(scene, tmp_path / "whole")
    scene.splats.detail.use_render, scene.splats.detail.render_budget = True, 2500
    limited = stills.shoot_frames(scene, tmp_path / "limited")
    assert len(limited) == 4
    for pair in zip(whole, limited, strict=True):
        assert 27 < psnr(*pair) < 70


def test_tools_leave_a_hidden_scan_alone(add):
    scan = bpy.context.view_layer.objects.active = add()
    assert bpy.ops.splat.select_by_opacity.poll()
    scan.hide_viewport = True
    assert not bpy.ops.splat.select_by_opacity.poll()
    assert not bpy.ops.splat.remove_floaters.poll()


@pytest.mark.parametrize(("height", "cause"), [(0, "scale of 0"), (3, "a driver holds")])
def test_a_stretched_scan_that_cannot_follow_is_named(add, height, cause):
    scan = bpy.context.view_layer.objects.active = add()
    scan.driver_add("scale", 2).driver.expression = str(height)
    scan.driver_add("location", 0).driver.expression = "1"
    bpy.context.view_layer.update()
    ends = [{"name": "", "location": (x, 0, 0)} for x in (0, 1)]
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.splat.set_size(points=ends, length=2)
    assert scan.scale[:] == pytest.approx((1, 1, height))


def test_a_long_operator_can_tell_that_its_scans_have_changed(add):
    first, second = add(30), add(30)
    outlines = []
    for chosen in [first], [first], [second], [first, second], [second, first]:
        select_only(bpy.context, chosen)
        outlines.append(outline(bpy.context))
    storage.rewrite(first, random_cloud(29))
    outlines.append(outline(bpy.context))
    assert [outlines.index(each) for each in outlines] == [0, 0, 2, 3, 4, 5]


def test_paths_relative_to_the_blend_file(add, tmp_path, monkeypatch):
    """With Windows' pathlib, for which they are the names of servers."""
    monkeypatch.setattr(export_scan, "Path", PureWindowsPath)
    add(30).select_set(True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    export("//a.spz")
    bpy.ops.import_scene.splat(directory="//", files=[{"name": "a.spz"}])
    assert len(bpy.context.object.data.points) == 30


def test_a_file_is_not_swapped_where_undo_would_keep_its_name(tmp_path):
    load(saved(tmp_path / "a.ply", random_cloud(30)))
    bpy.ops.object.mode_set(mode="EDIT")
    assert not (bpy.ops.splat.reload.poll() or bpy.ops.splat.replace.poll())


def test_disabling_the_add_on_ends_what_is_running():
    def work():
        while True:
            advance(0)
            time.sleep(0.001)

    task = Task(bpy.context, "Endless", work)
    splat_addon.unregister()
    splat_addon.register()
    assert isinstance(task.future.exception(timeout=0), Cancelled)


def test_a_render_thread_is_served_while_the_main_thread_waits_for_it():
    ran = []
    thread = Thread(target=main_thread.run, args=(lambda: ran.append(current_thread()), 60))
    thread.start()
    main_thread.serve(lambda: not thread.is_alive(), 60)
    assert ran == [current_thread()]


def test_a_crop_is_followed_after_the_add_on_was_off(scene):
    stills.stage(scene)
    scan = stills.add_upright(stills.sheet((1, 1, 1)))
    bpy.context.view_layer.update()
    crop = add_crop([scan], HALF)
    crop.hide_render = crop.hide_viewport = True
    splat_addon.unregister()
    scene.frame_set(2)
    splat_addon.register()
    assert [curve.is_valid for curve in scan.animation_data.drivers] == [True]
    for frame, x in (1, 1), (2, -1):
        crop.location.x = x
        crop.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    first = stills.shoot(scene)
    scene.frame_set(2)
    assert psnr(stills.shoot(scene), first[:, ::-1]) > 25 > psnr(first, first[:, ::-1])

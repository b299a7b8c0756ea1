"""Numbered files as one object: the right file at each frame, in the viewport and in renders."""

import shutil
from dataclasses import replace

import bpy
import node_trees
import numpy as np
import pytest
import stills
from reference import random_cloud

import splat_addon
from splat_addon import formats
from splat_addon.cloud.transform import transformed
from splat_addon.scene import storage
from splat_addon.scene.files import read_ahead
from splat_addon.scene.files.sequences import player
from splat_addon.scene.final import notices
from splat_addon.scene.gather import Gatherer

COLORS = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]


def write_frames(folder, numbers, cloud=lambda number: random_cloud(10 + number)):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        formats.write(folder / f"take2_{number:04}.ply", cloud(number))
    return folder


def import_frames(folder, **options):
    files = [{"name": path.name} for path in sorted(folder.glob("*.ply"))]
    bpy.ops.import_scene.splat(directory=str(folder), files=files, **options)
    return bpy.context.active_object


def shown_at(scan, *frames):
    """The numbers of the files, by their counts."""
    numbers = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        evaluated = scan.evaluated_get(bpy.context.evaluated_depsgraph_get())
        numbers.append(len(evaluated.data.points) - 10)
    return numbers


def colored(scene, tmp_path):
    stills.stage(scene)
    scene.frame_end = 3
    folder = write_frames(
        tmp_path / "in", [1, 2, 3], lambda n: stills.sheet(COLORS[n - 1], count=8)
    )
    scan = import_frames(folder)
    scan.rotation_euler = (0, 0, 0)
    return scan


def middle_colors(pictures):
    return [tuple(picture[32, 48, :3].round().astype(int)) for picture in pictures]


@pytest.mark.parametrize(
    "operator", [bpy.ops.object.transform_apply, bpy.ops.splat.apply_transform]
)
def test_an_applied_transform_holds_for_every_file(scene, tmp_path, operator):
    scan = import_frames(write_frames(tmp_path, [1, 2, 3]))
    scan.location, scan.scale = (1, 2, 3), (2, 2, 2)
    scene.frame_set(1)
    wanted = transformed(formats.read(tmp_path / "take2_0002.ply"), scan.matrix_world)
    operator()
    scene.frame_set(2)
    now = storage.load(scan.data)
    assert np.allclose(now.positions, wanted.positions, atol=1e-5)
    assert np.allclose(now.scales, wanted.scales)


def test_each_frame_shows_its_file(scene, tmp_path):
    scene.frame_set(2)
    scan = import_frames(write_frames(tmp_path, [4, 6, 8]))
    assert (scan.name, len(bpy.data.objects), len(scan.data.points)) == ("take2", 1, 16)
    assert shown_at(scan, 0, 1, 2, 3, 4, 2) == [4, 4, 6, 8, 8, 6]
    settings = scan.data.splats
    settings.ending = "LOOP"
    assert shown_at(scan, 0, 4, 5) == [8, 4, 6]
    settings.ending = "BOUNCE"
    assert shown_at(scan, 3, 4, 5, 6) == [8, 6, 4, 6]
    settings.frame_start, settings.speed = 6, 0.5
    bpy.context.view_layer.update()
    assert len(scan.data.points) == 14
    assert shown_at(scan, 7, 8, 9, 10) == [4, 6, 6, 8]
    settings.is_sequence = False
    assert shown_at(scan, 1) == [8]
    assert not player.tracks


def test_the_choice_between_a_sequence_and_separate_scans(tmp_path):
    folder = write_frames(tmp_path, [1, 2, 3])
    import_frames(folder, numbered="SEPARATE")
    assert len(bpy.data.objects) == 3
    bpy.ops.import_scene.splat(filepath=str(folder / "take2_0002.ply"), numbered="SEQUENCE")
    assert shown_at(bpy.context.active_object, 1, 2, 3) == [1, 2, 3]


@pytest.mark.parametrize("is_modified", [False, True])
def test_the_viewport_gets_each_file_once(scene, device, tmp_path, is_modified):
    def cloud(number):
        return replace(random_cloud(9), positions=np.full((9, 3), number, "f4"))

    scan = import_frames(write_frames(tmp_path, [1, 2, 3], cloud))
    if is_modified:
        node_trees.shift(scan, (0, 0, 0))
    gatherer, uploads = Gatherer(device), device.uploads
    for frame in (1, 2, 3, 3, 4):
        scene.frame_set(frame)
        ((data, _),) = gatherer.collection(bpy.context.evaluated_depsgraph_get()).pairs
        assert data.bounds[0, 0] == min(frame, 3)
    assert device.uploads - uploads == 3


@pytest.mark.parametrize("has_mesh", [False, True])
def test_an_animation_render(scene, tmp_path, has_mesh):
    colored(scene, tmp_path)
    if has_mesh:
        stills.add_card((1, 1, 1), location=(1, 0, -1), size=0.3)
    assert middle_colors(stills.shoot_frames(scene, tmp_path / "out")) == COLORS
    scene.frame_current = 2
    assert middle_colors([stills.shoot(scene)]) == [COLORS[1]]


def test_a_script_may_clear_the_frame_handlers(scene, tmp_path):
    colored(scene, tmp_path)
    handlers = bpy.app.handlers.frame_change_pre
    before = list(handlers)
    handlers.clear()
    assert middle_colors(stills.shoot_frames(scene, tmp_path / "out")) == COLORS
    assert handlers == before
    handlers.clear()
    splat_addon.unregister()
    splat_addon.register()
    assert len(handlers) == len(before)


def test_motion_blur_does_not_mix_files(scene, tmp_path):
    scan = colored(scene, tmp_path)
    scene.render.engine, scene.cycles.samples, scene.splats.blur_samples = "CYCLES", 1, 4
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    for frame in (1, 3):
        scan.location.x = frame / 8
        scan.keyframe_insert("location", frame=frame)
    scene.frame_set(2)
    red, green, blue = stills.shoot(scene)[32, 48, :3]
    assert (red, blue) == (0, 0)
    assert green > 0.9


def test_a_missing_file_is_named_and_stops_a_render(scene, tmp_path, capfd):
    scan = colored(scene, tmp_path)
    (tmp_path / "in/take2_0002.ply").unlink()
    player.forget(scan.data)
    assert middle_colors(stills.shoot_frames(scene, tmp_path / "out")) == COLORS[:1]
    assert any("cancelled at frame 2" in x and "take2_0002.ply" in x for x in notices.told)
    scene.frame_set(2)
    assert "take2_0002.ply" in player.fault(scan.data)
    with pytest.raises(RuntimeError, match=r"take2_0002\.ply"):
        bpy.ops.export_scene.splat(filepath=str(tmp_path / "a.ply"))
    scan.hide_render = True
    assert len(stills.shoot_frames(scene, tmp_path / "without")) == 3
    scene.frame_set(3)
    assert player.fault(scan.data) is None
    capfd.readouterr()
    import_frames(write_frames(tmp_path / "gap", [1, 2, 4]))
    assert "lacks take2_0003.ply" in capfd.readouterr().out


def test_reading_ahead_is_bounded(scene, tmp_path, monkeypatch):
    folder = write_frames(tmp_path / "in", range(1, 10))
    scan = import_frames(folder)
    shown_at(scan, 2)
    (track,) = player.tracks.values()
    assert len(track.files) == read_ahead.MOST_FILES
    track.files._thread.submit(lambda: None).result()
    folder.rename(tmp_path / "gone")
    monkeypatch.setattr(read_ahead, "MOST_BYTES", 1)
    assert shown_at(scan, 3, 4) == [3, 4]
    assert len(track.files) == 1


def test_a_project_can_be_saved_elsewhere_moved_linked_and_appended(tmp_path):
    project = tmp_path / "project"
    (project / "shots").mkdir(parents=True)
    scan = import_frames(write_frames(project / "frames", [1, 2, 3]))
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "a.blend"))
    assert scan.data.splats.filepath == "//frames/take2_0001.ply"
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "shots/b.blend"), copy=True)
    assert scan.data.splats.filepath == "//frames/take2_0001.ply"
    blend = str(shutil.move(project, tmp_path / "moved") / "shots/b.blend")
    bpy.ops.wm.open_mainfile(filepath=blend)
    assert shown_at(bpy.data.objects["take2"], 3, 2) == [3, 2]
    for link in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.wm.append(directory=f"{blend}/Object", filename="take2", link=link)
        assert shown_at(bpy.data.objects["take2"], 3, 2) == [3, 2]


def test_a_sequence_renders_headless_from_its_blend_file(scene, tmp_path):
    colored(scene, tmp_path)
    scene.render.filepath = "//out/"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    script = (
        "import splat_addon; splat_addon.register()\n"
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1]); bpy.ops.render.render(animation=True)"
    )
    assert stills.run_blender(script, tmp_path / "a.blend").wait(120) == 0
    assert middle_colors(map(stills.read, sorted(tmp_path.glob("out/*")))) == COLORS


def test_saving_elsewhere_looks_for_no_file(tmp_path, capfd):
    """The application evaluates the scene for a thumbnail, after the paths have been changed."""
    scan = import_frames(write_frames(tmp_path / "frames", [1, 2, 3]))
    (tmp_path / "other").mkdir()
    shown_at(scan, 2)
    bpy.app.handlers.save_pre.append(evaluate := lambda *_: bpy.context.view_layer.update())
    for name in ("a.blend", "other/b.blend"):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / name))
    bpy.app.handlers.save_pre.remove(evaluate)
    assert player.fault(scan.data) is None
    assert "keeps its last file" not in "".join(capfd.readouterr())
    assert shown_at(scan, 2, 3) == [2, 3]

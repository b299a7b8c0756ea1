"""File > Export: the file looks as the scene did, and an untouched scan comes back unchanged."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import bpy
import node_trees
import numpy as np
import pytest
import stills
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Matrix
from reference import psnr, random_cloud

from splat_addon import formats
from splat_addon.cloud.progress import Cancelled, Watcher, watched
from splat_addon.scene.files import exporting
from splat_addon.scene.files.importing import UPRIGHT
from splat_addon.scene.final import main_thread
from splat_addon.scene.looks import baking
from splat_addon.scene.looks.crops import add_crop

WRITTEN = [format for format in formats.FORMATS if format.write_suffixes]
SITE = (451_000.0, -120.0, 5_411_000.0)


def export(path, **options):
    assert bpy.ops.export_scene.splat(filepath=str(path), **options) == {"FINISHED"}
    return path


def load(path, **options):
    bpy.ops.import_scene.splat(filepath=str(path), **options)
    return bpy.context.active_object


def saved(path, cloud, **options):
    formats.write(path, cloud, **options)
    return path


def true_positions(cloud):
    return cloud.positions + np.array(cloud.offset)


def assert_close(a, b):
    np.testing.assert_allclose(true_positions(a), true_positions(b), rtol=0, atol=1e-6)
    for name in ("scales", "rotations", "opacities", "sh"):
        np.testing.assert_allclose(getattr(a, name), getattr(b, name), atol=1e-6, err_msg=name)


def test_import_then_export_changes_nothing(tmp_path):
    rng = np.random.default_rng(1)
    extras = {
        "confidence": rng.random(60, np.float32),
        "red": rng.integers(0, 256, 60, np.uint8),
        "label": rng.integers(2**31, 2**32, 60, np.uint32),
        "gps_time": 1.3e9 + rng.random(60),
        "radius": rng.random(60, np.float32),
    }
    source = saved(tmp_path / "a.ply", replace(random_cloud(60), extras=extras, antialiased=True))
    load(source)
    before, after = formats.read(source), formats.read(export(tmp_path / "b.ply"))
    assert_close(after, before)
    assert np.array_equal(after.positions, before.positions)
    assert np.array_equal(after.sh, before.sh)
    assert after.antialiased
    assert {name: (x.dtype, x.tolist()) for name, x in after.extras.items()} == {
        name: (x.dtype, x.tolist()) for name, x in extras.items()
    }


def test_a_render_of_the_export_equals_a_render_of_the_scene(scene, tmp_path):
    stills.stage(scene)
    mirrored = stills.add_upright(random_cloud(150, 1))
    mirrored.location, mirrored.rotation_euler = (0.6, 0.1, 0), (0.4, 1.1, -0.7)
    mirrored.scale = (-0.6, 0.6, 0.6)
    mirrored.splats.opacity, mirrored.splats.sh_degree = 0.6, 2
    stretched = stills.add_upright(random_cloud(100, 2, sh_degree=0))
    stretched.scale, stretched.rotation_euler = (0.3, 0.9, 0.5), (0.2, 0, 0.9)
    node_trees.shift(stretched, (-1.5, 0.3, 0.2))
    instancer = node_trees.instance_collection(stills.add_upright(random_cloud(80, 3)))
    instancer.scale, instancer.location = (0.4, 0.4, 0.4), (-0.8, 0.5, -0.5)
    before = stills.shoot(scene)
    export(tmp_path / "all.ply", scans="VISIBLE")
    for obj in [obj for obj in bpy.data.objects if obj.type != "CAMERA"]:
        bpy.data.objects.remove(obj)
    load(tmp_path / "all.ply")
    assert before[..., :3].std() > 0.1
    assert psnr(stills.shoot(scene), before) > 50


@pytest.mark.parametrize("format", WRITTEN, ids=lambda format: format.key)
def test_every_format_comes_back_the_same_way_up(add, tmp_path, format):
    cloud = random_cloud(40, sh_degree=0)
    cloud.positions[:] += (3, -2, 1)
    add(cloud).select_set(True)
    export(tmp_path / "scan", format=format.key)
    back = load(tmp_path / f"scan{format.write_suffixes[0]}")
    assert back.rotation_euler[:] == pytest.approx(UPRIGHT)
    middle = np.mean([point.co for point in back.data.points], axis=0)
    np.testing.assert_allclose(middle, cloud.positions.mean(axis=0), atol=0.01)


def test_selected_or_visible(add, tmp_path):
    chosen, _, hidden = add(10), add(20), add(40)
    chosen.select_set(True)
    hidden.hide_set(True)
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(RuntimeError, match="Select a scan"):
        export(tmp_path / "a.ply")
    chosen.select_set(True)
    assert len(formats.read(export(tmp_path / "a.ply"))) == 10
    assert len(formats.read(export(tmp_path / "a.ply", scans="VISIBLE"))) == 30


def test_what_a_collections_eye_hides_is_not_visible(add, scene, tmp_path):
    add(10)
    scene.collection.children.link(bpy.data.collections.new("Hidden"))
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Hidden"]
    node_trees.scatter(add(20), as_instance=True)
    assert len(formats.read(export(tmp_path / "a.ply", scans="VISIBLE"))) == 110
    layer.layer_collection.children["Hidden"].hide_viewport = True
    assert len(formats.read(export(tmp_path / "a.ply", scans="VISIBLE"))) == 10
    front = bpy.context.window.scene = bpy.data.scenes.new("Front")
    front.background_set = scene
    assert len(formats.read(export(tmp_path / "a.ply", scans="VISIBLE"))) == 10


def test_a_scan_that_blender_draws_and_one_in_edit_mode(add, tmp_path):
    add(10).splats.enabled = False
    cloud = random_cloud(20)
    edited = bpy.context.view_layer.objects.active = add(cloud, "Z")
    edited.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.pointcloud.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(1, 0, 0))
    cloud.positions[:, 0] += 1
    back = formats.read(export(tmp_path / "a.ply"))
    assert_close(back, cloud)
    assert (edited.mode, back.extras) == ("EDIT", {})
    assert len(formats.read(export(tmp_path / "a.ply", scans="VISIBLE"))) == 30


def test_a_scan_of_loose_vertices_in_edit_mode(add, tmp_path):
    scan = bpy.context.view_layer.objects.active = add(20)
    scan.select_set(True)
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.mode_set(mode="EDIT")
    assert_close(formats.read(export(tmp_path / "a.ply")), random_cloud(20))
    assert scan.mode == "EDIT"


def test_one_file_each_stays_in_the_folder(add, tmp_path):
    for count, name in enumerate(["../up", "a/b", "A:b", "x.compressed", "日本"], 1):
        add(count, name)
    export(tmp_path / "site.ply", scans="VISIBLE", merge=False)
    assert {path.name: len(formats.read(path)) for path in tmp_path.iterdir()} == {
        "site____up.ply": 1,
        "site_a_b_2.ply": 2,
        "site_A_b.ply": 3,
        "site_x_compressed.ply": 4,
        "site_日本.ply": 5,
    }


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=90) | st.sampled_from(["CON", "..", "a", "A"])))
def test_any_names_give_distinct_files_of_one_format(names):
    paths = list(exporting.file_paths(Path("/out/.ply"), names))
    assert len({path.name.casefold() for path in paths}) == len(names)
    for path in paths:
        assert (path.parent, path.suffixes) == (Path("/out"), [".ply"])
        assert len(path.name.encode()) < 255
        assert path.stem != "CON"


def test_losses_are_reported(add, tmp_path, capfd):
    scan = add(replace(random_cloud(20), extras={"label": np.arange(20, dtype="i4")}))
    scan.scale.x = 2
    export(tmp_path / "a.compressed.ply", scans="VISIBLE")
    told = capfd.readouterr().out
    assert "label" in told
    assert "uneven scale" in told


@pytest.mark.parametrize(("name", "cause"), [("a.obj", "must end in"), ("no/a.ply", "a.ply")])
def test_a_bad_name_writes_nothing(add, tmp_path, name, cause):
    add(5)
    with pytest.raises(RuntimeError, match=cause):
        export(tmp_path / name, scans="VISIBLE")
    assert not list(tmp_path.iterdir())


def test_a_scan_that_is_cropped_away_gets_no_file(add, tmp_path):
    def export():
        bpy.ops.export_scene.splat(filepath=f"{tmp_path}/a.ply", scans="VISIBLE", merge=False)

    add_crop([add(name="Gone")], np.diag([99, 99, 99, 1]), keeps_inside=False)
    with pytest.raises(RuntimeError, match="nothing to export"):
        export()
    add(name="Kept")
    export()
    assert [path.name for path in tmp_path.iterdir()] == ["a_Kept.ply"]


def test_cancelling_leaves_the_old_file(add, tmp_path):
    class Impatient(Watcher):
        cancelled = property(lambda self: self.fraction > 0.5, lambda *_: None)

    add(40_000, sh_degree=0)
    path = tmp_path / "a.ply"
    path.write_bytes(b"old")
    outputs = exporting.collect(bpy.context, path, selected=False)
    with pytest.raises(Cancelled), watched(Impatient()):
        exporting.write(outputs)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


@pytest.mark.parametrize("effect", ["dissolve", "sparkle"])
def test_another_thread_has_effects_baked_in_slices(add, tmp_path, monkeypatch, effect):
    scan = add(300)
    getattr(scan.splats.effects, effect).enabled = True
    scan.splats.effects.sparkle.count = 300
    whole = export(tmp_path / "whole.ply", scans="VISIBLE")
    monkeypatch.setattr(baking, "SLICE", 128)
    outputs = exporting.collect(bpy.context, tmp_path / "sliced.ply", selected=False)
    with ThreadPoolExecutor(1) as thread:
        written = thread.submit(exporting.write, outputs)
        main_thread.serve(written.done, 120)
    assert written.result()[0][0].read_bytes() == whole.read_bytes()


def test_an_export_that_waits_for_the_main_thread_can_be_cancelled(add, tmp_path):
    """To load a file or to quit, the main thread waits for the export in turn."""

    class Impatient(Watcher):
        cancelled = property(lambda _: not main_thread._tasks.empty(), lambda *_: None)

    add().splats.effects.wave.enabled = True
    outputs = exporting.collect(bpy.context, tmp_path / "a.ply", selected=False)
    with ThreadPoolExecutor(1) as thread:
        written = thread.submit(watched(Impatient())(exporting.write), outputs)
    main_thread.run(lambda: None, 0)
    assert isinstance(written.exception(), Cancelled)
    assert not list(tmp_path.iterdir())


def test_a_z_up_file_stands_and_goes_back_as_it_was(tmp_path):
    cloud = random_cloud(30)
    source = saved(tmp_path / "a.ply", cloud, axes="RFU")
    scan = load(source, axes="RFU")
    stored = formats.read(source)
    world = [scan.matrix_world @ point.co for point in scan.data.points]
    np.testing.assert_allclose(world, stored.positions, atol=1e-6)
    assert_close(formats.read(export(tmp_path / "b.ply")), stored)
    assert np.array_equal(
        formats.read(export(tmp_path / "c.ply", axes="RDF")).positions, cloud.positions
    )


def test_georeferenced_scans_meet_and_get_their_coordinates_back(tmp_path):
    east = replace(random_cloud(30, 1), offset=(SITE[0] + 300, SITE[1] - 7, SITE[2] + 40))
    paths = [saved(tmp_path / "a.ply", replace(random_cloud(30), offset=SITE))]
    paths.append(saved(tmp_path / "b.ply", east))
    first, second = map(load, paths)
    files = [formats.read(path) for path in paths]
    a, b = (scan.matrix_world @ scan.data.points[0].co for scan in (first, second))
    x, y, z = true_positions(files[1])[0] - true_positions(files[0])[0]
    assert a.length < 200
    assert (b - a)[:] == pytest.approx((x, z, -y), abs=1e-3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "site.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "site.blend"))
    assert_close(formats.read(export(tmp_path / "c.ply")), files[1])
    bpy.data.objects["b"].location.z += 2
    both = true_positions(formats.read(export(tmp_path / "d.ply", scans="VISIBLE")))
    wanted = np.vstack([true_positions(files[0]), true_positions(files[1]) - (0, 2, 0)])
    np.testing.assert_allclose(both, wanted, rtol=0, atol=1e-4)


def test_a_format_without_an_offset_keeps_the_place_on_the_site(tmp_path):
    scan = load(saved(tmp_path / "a.ply", replace(random_cloud(30), offset=SITE)))
    before = formats.read(export(tmp_path / "b.splat")).positions
    scan.location.x += 5
    after = formats.read(export(tmp_path / "b.splat")).positions
    np.testing.assert_allclose(after - (5, 0, 0), before, atol=1e-5)


def test_another_site_is_not_placed_out_of_sight(tmp_path):
    load(saved(tmp_path / "a.ply", replace(random_cloud(9), offset=SITE)))
    far = load(saved(tmp_path / "b.ply", replace(random_cloud(9), offset=(9e5, 0.0, 1e6))))
    assert far.location.length == 0


def test_crops_grades_and_effects_are_baked(scene, tmp_path):
    stills.stage(scene)
    scan = stills.add_upright(random_cloud(300))
    scan.rotation_euler, scan.splats.exposure, scan.splats.saturation = (0.3, 0.5, 0), 0.4, 0.5
    add_crop([scan], Matrix.Translation((0.6, 0, 0)), sphere=True)
    scan.splats.effects.wave.enabled = True
    before = stills.shoot(scene)
    export(tmp_path / "a.ply", scans="VISIBLE")
    bpy.data.objects.remove(scan)
    assert 20 < len(load(tmp_path / "a.ply").data.points) < 200
    assert psnr(stills.shoot(scene), before) > 45


@pytest.mark.parametrize("as_instance", [True, False])
def test_what_geometry_nodes_scatter_is_exported_with_its_owner(add, tmp_path, as_instance):
    scan = add(replace(random_cloud(10), extras={"red": np.arange(10, dtype="u1")}))
    owner = node_trees.scatter(scan, as_instance)
    owner.select_set(True)
    scan.hide_set(True)
    back = formats.read(export(tmp_path / "a.ply"))
    copies = len(owner.data.vertices)
    assert (back.extras["red"].dtype, back.extras["red"].tolist()) == ("u1", [*range(10)] * copies)
    assert len(np.unique(back.positions, axis=0)) == 10 * copies

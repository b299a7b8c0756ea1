"""Importing, and what is stored."""

import shutil
from dataclasses import replace

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Vector
from reference import random_cloud

from splat_addon import formats
from splat_addon.scene import storage

FIELDS = ("positions", "scales", "rotations", "opacities", "sh")


def assert_same(a, b):
    for name in FIELDS:
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)


def written(path, count=50, **changes):
    formats.write(path, replace(random_cloud(count), **changes))
    return path


def import_file(path, **options):
    assert bpy.ops.import_scene.splat(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.active_object


@settings(max_examples=15, derandomize=True, deadline=None)
@given(count=st.integers(1, 70), degree=st.integers(0, 3), seed=st.integers(0, 99))
def test_a_cloud_reads_back_as_it_was_stored(count, degree, seed):
    cloud, data = random_cloud(count, seed, degree), bpy.data.pointclouds.new("Points")
    storage.store(cloud, data)
    assert storage.fingerprint_of(cloud) == storage.fingerprint(data)
    assert_same(storage.load(data), cloud)


def test_edited_attributes_are_mended(add):
    data = add(3).data
    data.attributes["rotation"].data.foreach_set("value", [0, 0, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0])
    data.attributes["scale"].data[0].vector = (-1, 2, -3)
    data.attributes["radiance:base"].data[0].vector = (0, 0, 0, 7)
    data.attributes.remove(data.attributes["radiance:sh_9"])
    cloud = storage.load(data)
    assert cloud.rotations.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]]
    assert cloud.scales[0].tolist() == [1, 2, 3]
    assert (cloud.opacities[0], cloud.sh_degree) == (1, 2)


def test_a_scan_arrives_upright_selected_and_ours(tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    path = written(tmp_path / "garden.ply", antialiased=True)
    obj = import_file(path)
    assert (obj.name, obj.type) == ("garden", "POINTCLOUD")
    assert bpy.context.selected_objects == [obj]
    assert obj.splats.enabled
    assert obj.splats.antialiased
    assert (obj.matrix_world @ Vector((1, -2, 3)))[:] == pytest.approx((1, 3, 2), abs=1e-6)
    assert_same(storage.load(obj.data), formats.read(path))


def test_importing_in_edit_mode_leaves_it(tmp_path):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    import_file(written(tmp_path / "a.ply"))
    assert {obj.mode for obj in bpy.data.objects} == {"OBJECT"}


def test_several_files_at_once_survive_a_bad_one(tmp_path):
    written(tmp_path / "a.ply"), written(tmp_path / "c.ply")
    (tmp_path / "b.ply").write_bytes(b"")
    files = [{"name": name} for name in ("a.ply", "b.ply", "c.ply")]
    with pytest.raises(RuntimeError, match=r"b\.ply: The file is empty"):
        bpy.ops.import_scene.splat(directory=str(tmp_path), files=files)
    assert sorted(obj.name for obj in bpy.context.selected_objects) == ["a", "c"]


@pytest.mark.parametrize("keep", [None, 0, 2000])
def test_a_failure_leaves_nothing_behind(tmp_path, keep):
    path = tmp_path / "cut.ply"
    if keep is not None:
        path.write_bytes(written(path).read_bytes()[:keep])
    with pytest.raises(RuntimeError, match=r"cut\.ply"):
        import_file(path)
    assert (len(bpy.data.objects), len(bpy.data.pointclouds)) == (0, 0)


def test_notices_are_reported(tmp_path, capfd):
    path = written(tmp_path / "holes.ply")
    contents = path.read_bytes()
    start = contents.index(b"end_header\n") + 11
    path.write_bytes(contents[:start] + np.float32("nan").tobytes() + contents[start + 4 :])
    import_file(path)
    (notice,) = formats.read(path).notices
    assert notice in capfd.readouterr().out


def test_a_path_can_be_relative_to_the_blend_file(tmp_path):
    written(tmp_path / "near.ply")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert import_file("//near.ply").name == "near"


@pytest.mark.parametrize("member", ["", "lod-meta.json"])
def test_a_streamed_scan_takes_its_folders_name_and_a_level(shared, member):
    folder = shared / "corpus/scenes/playbot"
    obj = import_file(folder / member, level=6)
    assert obj.name == "playbot"
    assert len(obj.data.points) == formats.describe(folder).levels[6]


def test_the_environment_becomes_a_child(shared, tmp_path):
    (index,) = (shared / "corpus/formats/cloud2k").glob("*/lod-meta.json")
    folder = shutil.copytree(index.parent, tmp_path / "site.v2")
    bpy.ops.import_scene.splat(directory=str(folder), files=[{"name": ""}])
    scan = bpy.context.active_object
    (sky,) = scan.children
    assert (scan.name, len(scan.data.points), len(sky.data.points)) == ("site.v2", 2000, 50)
    assert sky.matrix_world == scan.matrix_world
    assert not import_file(folder, environment=False).children


def test_a_saved_scan_outlives_its_source_file(tmp_path):
    path = written(tmp_path / "a.ply")
    cloud = formats.read(path)
    import_file(path).splats.opacity = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    path.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    obj = bpy.data.objects["a"]
    assert (obj.splats.enabled, obj.splats.opacity) == (True, 0.5)
    assert_same(storage.load(obj.data), cloud)


def test_an_import_is_one_undo_step(tmp_path):
    bpy.ops.ed.undo_push()
    bpy.ops.import_scene.splat("EXEC_DEFAULT", True, filepath=str(written(tmp_path / "a.ply")))
    bpy.ops.ed.undo()
    assert not bpy.data.pointclouds
    bpy.ops.ed.redo()
    assert bpy.data.objects["a"].splats.enabled


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender has its own splats from 5.3")
def test_blenders_own_importer_stores_the_same(tmp_path):
    path = written(tmp_path / "a.ply")
    bpy.ops.wm.ply_import(filepath=str(path))
    theirs, ours = storage.load(bpy.context.active_object.data), formats.read(path)
    for name in FIELDS:
        np.testing.assert_allclose(getattr(theirs, name), getattr(ours, name), atol=1e-5)

"""Reload and Replace, and the swapping of splats beneath them."""

from dataclasses import replace

import bpy
import node_trees
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud

from splat_addon import formats
from splat_addon.render import Camera
from splat_addon.scene import attributes, extras, handover, storage
from splat_addon.scene.gather import Gatherer

CAMERA = Camera.look_at((5, 3, 4), (0, 0, 0), (0, 0, 1), 40, (48, 48))


def imported(path, cloud, **options):
    formats.write(path, cloud)
    bpy.ops.import_scene.splat(filepath=str(path), **options)
    return bpy.context.active_object


def test_reload_keeps_all_but_the_splats(tmp_path, device):
    labelled = replace(random_cloud(30), extras={"label": np.ones(30, "u1")})
    scan = imported(tmp_path / "a.ply", labelled, axes="RFU")
    scan.location, scan.splats.opacity, scan.splats.antialiased = (1, 2, 3), 0.5, True
    node_trees.shift(scan, (0, 0, 1))
    gatherer = Gatherer(device)
    assert gatherer.collection(bpy.context.evaluated_depsgraph_get()).count == 30
    formats.write(tmp_path / "a.ply", random_cloud(50, 1, sh_degree=1))
    bpy.ops.splat.reload()
    now, wanted = storage.load(scan.data), formats.read(tmp_path / "a.ply", axes="RFU")
    assert np.array_equal(now.sh, wanted.sh)
    assert not now.extras
    assert (scan.location[:], scan.splats.opacity, len(scan.modifiers)) == ((1, 2, 3), 0.5, 1)
    assert scan.splats.antialiased
    assert handover.is_muted(scan.data)
    assert not any(point.radius for point in scan.data.points)
    assert gatherer.collection(bpy.context.evaluated_depsgraph_get()).count == 50


@pytest.mark.parametrize("twins", [False, True])
def test_reload_keeps_applied_transforms_through_undo(scene, tmp_path, twins):
    def shown():
        bpy.context.view_layer.update()
        scan = bpy.data.objects["a"]
        return reference.render([(storage.load(scan.data), scan.matrix_world)], CAMERA)

    scan = imported(tmp_path / "a.ply", random_cloud(30, size=0.2))
    scan.location, scan.scale, scene.cursor.location = (0.3, 0, 0.2), (2, 2, 2), (0, 1, 0)
    if twins:
        bpy.ops.object.duplicate(linked=True)
        scan.select_set(True)
    before = shown()
    bpy.ops.ed.undo_push()
    bpy.ops.object.origin_set("EXEC_DEFAULT", True, type="ORIGIN_CURSOR")
    bpy.ops.object.transform_apply("EXEC_DEFAULT", True, scale=False)
    bpy.ops.splat.apply_transform("EXEC_DEFAULT", True)
    for step in ("undo", "undo", "undo", "redo", "redo", "redo"):
        getattr(bpy.ops.ed, step)()
        shown()
        with bpy.context.temp_override(object=bpy.data.objects["a"]):
            bpy.ops.splat.reload()
        assert reference.psnr(shown(), before) > 70


def test_replace_takes_the_new_files_flag_and_is_what_reloads(tmp_path):
    scan = imported(tmp_path / "a.ply", random_cloud(30))
    formats.write(tmp_path / "b.ply", replace(random_cloud(7), antialiased=True))
    bpy.ops.splat.replace(filepath=str(tmp_path / "b.ply"))
    bpy.ops.splat.reload()
    assert (scan.name, len(scan.data.points), scan.splats.antialiased) == ("a", 7, True)


def test_a_bad_file_leaves_the_scan(tmp_path):
    scan = imported(tmp_path / "a.ply", random_cloud(30))
    before = storage.fingerprint(scan.data)
    (tmp_path / "a.ply").write_bytes(b"ply\n")
    with pytest.raises(RuntimeError, match=r"a\.ply"):
        bpy.ops.splat.reload()
    with pytest.raises(RuntimeError, match=r"b\.ply"):
        bpy.ops.splat.replace(filepath=str(tmp_path / "b.ply"))
    assert storage.fingerprint(scan.data) == before
    assert scan.data.splats.source.path.name == "a.ply"


def test_a_cropped_survey_keeps_its_true_place(tmp_path):
    cloud = replace(random_cloud(30), offset=(5e5, 0.0, 4e6))
    scan = imported(tmp_path / "a.ply", cloud)
    before = scan.data.points[0].co.copy()
    cloud.positions[1:] += 900
    formats.write(tmp_path / "a.ply", cloud)
    bpy.ops.splat.reload()
    assert (scan.data.points[0].co - before).length < 1e-4


def test_other_attributes_follow_their_rows(add):
    scan, tint = add(6), attributes.Field("tint", "FLOAT_COLOR")
    colors, rows = np.arange(24, dtype="f4").reshape(6, 4), np.array([4, 1])
    attributes.write(scan.data, tint, colors)
    storage.rewrite(scan, random_cloud(2), rows)
    assert np.array_equal(attributes.read(scan.data, tint), colors[rows])
    cloud = random_cloud(2)
    cloud.positions[:] = [(0, 0, 0), (7, 8, 9)]
    storage.rewrite(scan, cloud)
    bpy.context.view_layer.update()
    assert scan.dimensions[:] == pytest.approx((7, 8, 9))
    assert attributes.has(scan.data, tint)


NAMES = st.text("ab:._", min_size=1, max_size=4) | st.sampled_from(
    [*extras.TAKEN, "radiance:base", "radiance", "a:uint8", "id", ".selection"]
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(kinds=st.dictionaries(NAMES, st.sampled_from(list(extras.DATA_TYPES)), max_size=6))
def test_extras_of_any_name_and_type_read_back(kinds):
    bits = np.random.default_rng(0).integers(0, 2**63, 5)
    values = {
        name: (bits if "int" in kind else bits / 2**62).astype(kind) for name, kind in kinds.items()
    }
    data = bpy.data.pointclouds.new("Points")
    storage.store(replace(random_cloud(5), extras=values), data)
    back = storage.load(data).extras
    assert {name: (x.dtype, x.tolist()) for name, x in back.items()} == {
        name: (x.dtype, x.tolist()) for name, x in values.items()
    }

"""Align, Match Color and Blend Seam, on objects."""

import bpy
import numpy as np
import pytest
from terrain import strips, terrain

from splat_addon.cloud.grade import Grade, graded
from splat_addon.cloud.matrices import moved
from splat_addon.cloud.transform import transformed
from splat_addon.scene import storage

LEFT, RIGHT = strips((-1, 0.3), (-0.3, 1), count=5000)
POINTS = np.array([(0, 0.5, 0), (0.2, -0.5, 0), (-0.2, 0, 0)])


def select(*objects):
    """The last becomes the active one."""
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]
    bpy.context.view_layer.update()


def pose(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


def throw(obj):
    obj.location, obj.rotation_euler, obj.scale = (3, -1, 2), (1, 2, 3), (1.6,) * 3


def opacities(obj):
    return storage.load(obj.data).opacities


@pytest.fixture
def pair(add):
    moving, fixed = add(RIGHT, "Moving"), add(LEFT, "Fixed")
    select(moving, fixed)
    return moving, fixed


def test_the_selected_scan_goes_to_the_active_one_even_if_that_is_its_child(pair):
    moving, fixed = pair
    throw(moving)
    fixed.parent = moving
    fixed.rotation_euler = 0, 1, 2
    before = pose(fixed)
    assert bpy.ops.splat.align() == {"FINISHED"}
    assert pose(fixed) == pytest.approx(before, abs=1e-4)
    assert pose(moving) == pytest.approx(before, abs=0.02)


def test_a_scan_turns_under_a_stretched_parent(pair, scene):
    moving, fixed = pair
    moving.parent = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(moving.parent)
    moving.parent.scale, moving.scale, moving.rotation_euler = (1, 2, 0.5), (1, 0.5, 2), (0, 0, 0)
    fixed.rotation_euler = 1, 2, 3
    bpy.ops.splat.align()
    assert pose(moving) == pytest.approx(pose(fixed), abs=0.01)


def test_scans_under_one_stretched_parent_take_its_stretch(pair, scene):
    moving, fixed = pair
    throw(moving)
    moving.parent = fixed.parent = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(fixed.parent)
    fixed.parent.scale = 1, 3, -0.5
    bpy.ops.splat.align()
    assert pose(moving) == pytest.approx(pose(fixed), abs=0.02)


def test_a_stretch_that_mends_a_scan_stays(add):
    moving, fixed = add(transformed(RIGHT, np.diag([1, 3, 1, 1]))), add(LEFT)
    moving.scale.y, moving.location.x = 1 / 3, 5
    select(moving, fixed)
    bpy.ops.splat.align()
    assert pose(moving) == pytest.approx(pose(fixed) @ np.diag([1, 1 / 3, 1, 1]), abs=0.01)


def test_refining_keeps_a_locked_scale(pair):
    moving, fixed = pair
    moving.location.x += 0.08
    moving.rotation_euler.z += 0.15
    bpy.ops.splat.align(start="CURRENT", lock_scale=True)
    assert pose(moving) == pytest.approx(pose(fixed), abs=0.01)
    assert moving.scale[:] == pytest.approx((1, 1, 1), abs=1e-5)


def clicks(moving, fixed, miss=0):
    pairs = zip(moved(POINTS, pose(moving)), moved(POINTS, pose(fixed)) + miss, strict=True)
    return [{"name": "", "location": point} for both in pairs for point in both]


def test_careless_points_are_refined(pair):
    moving, fixed = pair
    throw(moving)
    bpy.ops.splat.align_points(points=clicks(moving, fixed, 0.04 * np.eye(3)))
    assert pose(moving) == pytest.approx(pose(fixed), abs=0.01)


def test_a_constraint_is_named_and_nothing_moves(pair):
    moving, fixed = pair
    throw(moving)
    moving.constraints.new("COPY_LOCATION").target = fixed
    fixed.location.x = 1
    points, before = clicks(moving, fixed, 2), np.array(moving.matrix_basis)
    with pytest.raises(RuntimeError, match="constraint or a driver holds Moving"):
        bpy.ops.splat.align_points(refine=False, points=points)
    assert np.array(moving.matrix_basis) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("name", ["align", "match_color", "blend_seam"])
def test_a_stranger_is_refused_and_stays_as_it_is(add, name):
    cloud = terrain(seed=1, count=4000)
    stranger = add(cloud, "Stranger")
    select(stranger, add(LEFT))
    before = pose(stranger)
    with pytest.raises(RuntimeError, match=r"They (have|fit|do not|overlap)"):
        getattr(bpy.ops.splat, name)()
    assert (pose(stranger) == before).all()
    assert stranger.splats.grade == Grade()
    assert (opacities(stranger) == cloud.opacities).all()


def test_colour_is_matched_to_the_active_scan_as_it_is_graded(add):
    moving, fixed = add(graded(RIGHT, Grade(-1))), add(LEFT)
    fixed.splats.temperature, moving.splats.exposure, moving.splats.size = 0.5, 3, 0.5
    select(moving, fixed)
    bpy.ops.splat.match_color()
    settings = moving.splats
    assert (settings.exposure, settings.temperature) == pytest.approx((1, 0.5), abs=0.06)
    assert settings.size == 0.5


def test_a_seam_fades_once_spares_twins_and_can_be_restored(pair, tmp_path):
    moving, fixed = pair
    twin = bpy.data.objects.new("Twin", moving.data)
    bpy.ops.splat.blend_seam()
    once = opacities(moving)
    assert once[RIGHT.positions[:, 0] < -0.22].max() < 0.01
    assert opacities(fixed)[LEFT.positions[:, 0] > 0.22].max() < 0.01
    assert (opacities(twin) == RIGHT.opacities).all()
    assert not storage.load(moving.data).extras
    bpy.ops.splat.blend_seam()
    assert opacities(moving) == pytest.approx(once, abs=1e-3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "seam.blend"))
    bpy.ops.wm.revert_mainfile()
    bpy.ops.splat.restore_seam()
    assert opacities(bpy.data.objects["Moving"]) == pytest.approx(RIGHT.opacities, abs=1e-6)
    assert not bpy.ops.splat.restore_seam.poll()

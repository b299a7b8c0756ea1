"""Blender's own Apply, Join, Set Origin and Edit Mode move the splats with their points."""

import bpy
import numpy as np
import pytest
import reference

from splat_addon.cloud.rows import window
from splat_addon.render import Camera
from splat_addon.scene import storage
from splat_addon.scene.editing import select_only
from splat_addon.scene.files.applied import applied_to
from splat_addon.scene.tools.selection import select

CAMERA = Camera.look_at((5, 3, 4), (0, 0, 0), (0, 0, 1), 40, (48, 48))


def picture():
    bpy.context.view_layer.update()
    scans = [obj for obj in bpy.context.scene.objects if storage.holds_splats(obj.data)]
    return reference.render([(storage.load(o.data), o.matrix_world) for o in scans], CAMERA)


@pytest.fixture
def placed(add):
    def placed(scale=(1.5, 1.5, 1.5), seed=0, count=40, **options):
        obj = add(count, seed=seed, size=0.15, **options)
        obj.location, obj.rotation_euler = np.random.default_rng(seed).uniform(-1, 1, (2, 3))
        obj.scale = scale
        select_only(bpy.context, [obj])
        return obj

    return placed


@pytest.mark.parametrize("parts", [{}, {"rotation": False}, {"scale": False, "location": False}])
@pytest.mark.parametrize(
    ("scale", "degree"), [((2, 2, 2), 3), ((-1, 1, 1), 3), ((-1, -1, -1), 0), ((2, 1, 0.5), 0)]
)
def test_apply(placed, parts, scale, degree):
    placed(scale, sh_degree=degree)
    before = picture()
    bpy.ops.object.transform_apply(**parts)
    assert reference.psnr(picture(), before) > 70


def test_apply_and_join_after_converting_to_meshes(placed):
    scans = [placed(), placed(seed=1)]
    before = picture()
    select_only(bpy.context, scans)
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    assert reference.psnr(picture(), before) > 70


def test_applying_an_uneven_scale_fits_the_colour(placed):
    placed((1.5, 1, 0.8))
    before = picture()
    bpy.ops.object.transform_apply()
    assert reference.psnr(picture(), before) > 35


def test_apply_to_parent_child_and_shared_data_at_once(placed, scene):
    parent, child = placed(), placed(seed=1)
    child.parent = parent
    before = picture()
    select_only(bpy.context, [child, parent])
    bpy.ops.object.transform_apply()
    assert reference.psnr(picture(), before) > 70
    twin = placed(seed=2)
    other = twin.copy()
    scene.collection.objects.link(other)
    other.rotation_euler.x += 1
    before = picture()
    select_only(bpy.context, [twin, other])
    bpy.ops.object.transform_apply()
    assert twin.data == other.data
    assert reference.psnr(picture(), before) > 70


def test_join(placed, scene):
    scans = [placed(seed=n, count=c, sh_degree=n) for n, c in enumerate((40, 2, 40, 30))]
    scans.insert(0, scans[0].copy())
    scene.collection.objects.link(scans[0])
    scans[0].scale = -1, 1, 1
    before = picture()
    select_only(bpy.context, scans[:2] + scans[:1:-1])
    bpy.ops.object.join()
    assert len(scene.objects) == 1
    assert reference.psnr(picture(), before) > 70


@pytest.mark.parametrize("operator", ["transform_apply", "join"])
def test_undo_and_redo(placed, operator):
    select_only(bpy.context, [placed(), placed((-1, -1, -1), seed=1)])
    before = picture()
    bpy.ops.ed.undo_push()
    getattr(bpy.ops.object, operator)("EXEC_DEFAULT", True)
    bpy.ops.object.empty_add("EXEC_DEFAULT", True)
    for step in ("undo", "undo", "redo", "redo", "undo"):
        getattr(bpy.ops.ed, step)()
        assert reference.psnr(picture(), before) > 70


def test_apply_straight_after_opening_a_file(placed, tmp_path):
    placed()
    before = picture()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.object.transform_apply()
    assert reference.psnr(picture(), before) > 70


def test_other_edits_leave_the_shapes_alone(placed):
    obj = placed()
    stored = storage.fingerprint(obj.data)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    bpy.ops.object.transform_apply(rotation=False, scale=False)
    doubled = storage.load(obj.data).positions.ravel() * 2
    obj.data.attributes["position"].data.foreach_set("vector", doubled)
    obj.rotation_euler.x += 1
    bpy.context.view_layer.update()
    assert storage.fingerprint(obj.data)[2:] == stored[2:]


def test_the_last_hair_of_a_drag_is_no_apply(placed):
    obj = placed()
    picture()
    obj.data.attributes["position"].data[0].vector.x += 1e-6
    obj.data.update_tag()
    picture()
    assert not applied_to(obj.data)


def test_a_script_that_applies_everything_itself_is_not_mended_again(placed):
    obj = placed((2, 2, 2))
    before = picture()
    cloud = storage.load(obj.data)
    cloud.positions[:] *= 2
    cloud.scales[:] *= 2
    storage.store(cloud, obj.data)
    obj.scale = 1, 1, 1
    assert reference.psnr(picture(), before) > 70


def test_apply_under_a_constraint(placed):
    obj = placed()
    limit = obj.constraints.new("LIMIT_LOCATION")
    limit.use_min_x, limit.min_x, limit.enabled = True, 3, False
    before = picture()
    limit.enabled = True
    bpy.ops.object.transform_apply()
    limit.enabled = False
    assert reference.psnr(picture(), before) > 70


EDITS = {
    "rotate": {"value": 1.0, "orient_axis": "X"},
    "resize": {"value": (2, 2, 2)},
    "mirror": {"constraint_axis": (True, False, False)},
    "translate": {"value": (0.3, 0, 0)},
}


@pytest.fixture
def edit(placed):
    """Transforms the first half of a scan's points, and returns the picture that should give."""

    def edit(name, flat=False, **options):
        obj = placed(sh_degree=0 if options else 2)
        cloud = storage.load(obj.data)
        cloud.positions[:, 2] *= not flat
        storage.rewrite(obj, cloud)
        bpy.ops.object.mode_set(mode="EDIT")
        select(obj.data, np.arange(40) < 20)
        bpy.ops.ed.undo_push()
        getattr(bpy.ops.transform, name)("EXEC_DEFAULT", True, **(options or EDITS[name]))
        return cloud, obj

    return edit


def moved_as_a_whole(cloud, obj):
    """The picture of the first half under the matrix that its points went through."""
    old, new = (np.c_[x.positions[:20], np.ones(20)] for x in (cloud, storage.load(obj.data)))
    matrix, world = np.linalg.lstsq(old, new)[0].T, np.array(obj.matrix_world)
    assert not np.allclose(matrix, np.eye(4), atol=0.01)
    if not matrix[:, 2].any():
        matrix[:3, 2] = np.cross(*matrix[:3, :2].T)
    halves = window(cloud, slice(20)), window(cloud, slice(20, None))
    return reference.render(list(zip(halves, (world @ matrix, world), strict=True)), CAMERA)


@pytest.mark.parametrize("name", EDITS)
def test_a_transform_in_edit_mode_takes_the_splats_along(edit, name):
    wanted = moved_as_a_whole(*edit(name))
    assert reference.psnr(picture(), wanted) > 70
    bpy.ops.pointcloud.select_all("EXEC_DEFAULT", True, action="DESELECT")
    for step in ("undo", "undo", "redo"):
        getattr(bpy.ops.ed, step)()
        picture()
    assert reference.psnr(picture(), wanted) > 70


@pytest.mark.parametrize(
    ("name", "options"), [("rotate", {"flat": True}), ("resize", {"value": (2, 1, 0.5)})]
)
def test_a_flat_selection_and_an_uneven_scale(edit, name, options):
    wanted = moved_as_a_whole(*edit(name, **options))
    assert reference.psnr(picture(), wanted) > 70


def test_points_that_are_gathered_in_one_place_keep_their_shapes(edit):
    cloud, obj = edit("resize", value=(0, 0, 0))
    assert np.array_equal(storage.load(obj.data).scales, cloud.scales)

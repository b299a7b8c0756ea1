"""The tools' operators, as a script calls them."""

from types import SimpleNamespace

import bpy
import node_trees
import numpy as np
import pytest
import reference
from mathutils import Euler, Matrix, Vector
from rooms import room, with_floaters
from stills import shown_cloud

import splat_addon
from splat_addon.cloud.transform import transformed
from splat_addon.render import Camera
from splat_addon.scene import attributes, storage
from splat_addon.scene.editing import is_scan, select_only
from splat_addon.scene.looks.crops import add_crop
from splat_addon.scene.tools.proxies import catchers
from splat_addon.scene.tools.selection import selected
from splat_addon.scene.tools.transform_nodes import transform_group

CAMERA = Camera.look_at((5, 3, 4), (0, 0, 0), (0, 0, 1), 40, (48, 48))
ROOM = room(0.12)


def picture():
    depsgraph = bpy.context.evaluated_depsgraph_get()
    scans = list(filter(is_scan, depsgraph.objects))
    pairs = [(shown_cloud(x, x.matrix_world, depsgraph), x.matrix_world) for x in scans]
    return reference.render(pairs, CAMERA)


def points(*locations):
    return [{"name": "", "location": tuple(location)} for location in locations]


def world(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


@pytest.fixture
def placed(add):
    def placed(cloud=60, seed=0, scale=(1.5, 1.5, 1.5), **options):
        obj = add(cloud, **({"seed": seed, "size": 0.15, **options} if cloud == 60 else {}))
        obj.location, obj.rotation_euler = np.random.default_rng(seed).uniform(-0.6, 0.6, (2, 3))
        obj.scale = scale
        select_only(bpy.context, [obj])
        bpy.context.view_layer.update()
        return obj

    return placed


def test_level_moves_the_selection_as_one(placed):
    other, child, scan = placed(seed=1), placed(seed=2), placed(ROOM)
    child.parent = scan
    select_only(bpy.context, [other, child, scan])
    before = [np.linalg.solve(world(scan), world(obj)) for obj in (other, child)]
    bpy.ops.splat.level()
    assert world(scan)[2] == pytest.approx((0, 0, 1.5, 0), abs=0.01)
    assert np.allclose(
        before, [np.linalg.solve(world(scan), world(x)) for x in (other, child)], atol=1e-5
    )
    bpy.ops.splat.level(flip=True)
    assert world(scan)[2] == pytest.approx((0, 0, -1.5, 0), abs=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_level_and_size_from_points(placed, order):
    scan = placed(ROOM)
    floor = [Vector(x) for x in [(0, 0, 0), (2, 0, 0), (0, 1, 0)][::order]]
    bpy.ops.splat.level_points(points=points(*(scan.matrix_world @ x for x in floor)))
    assert world(scan)[2] == pytest.approx((0, 0, 1.5, 0), abs=1e-5)
    ends = (scan.matrix_world @ Vector((1, 1, z)) for z in (1, 2))
    bpy.ops.splat.set_size(points=points(*ends), length=4)
    assert world(scan)[2] == pytest.approx((0, 0, 4, 0), abs=1e-4)
    with pytest.raises(RuntimeError, match="takes 2"):
        bpy.ops.splat.set_size(length=4)


def test_floaters_are_selected_and_removed(placed):
    scan = placed(with_floaters(room(), 30, 0, clearance=0.1, enlarge=0.2))
    count = storage.count(scan.data) - 30
    bpy.ops.splat.select_floaters()
    assert np.flatnonzero(selected(scan.data)).tolist() == list(range(count, count + 30))
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.splat.remove_floaters()
    assert np.array_equal(storage.load(scan.data).positions, room().positions)


def test_select_separate_and_delete(placed, scene):
    scan = placed(scale=(2, 2, 2))
    scan.splats.exposure, cloud = 0.5, storage.load(scan.data)
    before = picture()
    bpy.ops.splat.select_by_opacity(opacity=0.5)
    bpy.ops.splat.select_by_size(size=0.6, mode="AND")
    expected = (cloud.opacities < 0.5) & (cloud.scales.max(axis=1) >= 0.15)
    assert expected.any()
    assert np.array_equal(selected(scan.data), expected)
    bpy.ops.pointcloud.separate()
    assert {storage.count(x.data) for x in scene.objects} == {expected.sum(), (~expected).sum()}
    assert reference.psnr(picture(), before) > 70
    scan.splats.exposure = -16
    bpy.ops.splat.select_by_color(color=(0, 0, 0), tolerance=0.05)
    bpy.ops.pointcloud.delete()
    assert storage.count(scan.data) == 0


def test_edit_mode_starts_with_nothing_selected(placed):
    scan = placed()
    bpy.ops.object.mode_set(mode="EDIT")
    assert not selected(scan.data).any()
    bpy.ops.pointcloud.select_all(action="SELECT")
    bpy.context.view_layer.update()
    assert selected(scan.data).all()


@pytest.mark.parametrize("parts", [{}, {"rotation": False}, {"scale": False, "location": False}])
@pytest.mark.parametrize(("scale", "degree"), [((2, 2, 2), 3), ((-1, 1, 1), 3), ((2, 1, 0.5), 0)])
def test_apply_keeps_the_picture(placed, scene, parts, scale, degree):
    child, scan = placed(seed=1), placed(scale=scale, sh_degree=degree)
    child.parent, twin = scan, scan.copy()
    scene.collection.objects.link(twin)
    twin.location.x += 1
    add_crop([scan], Matrix.Translation((0.5, 0, 0)), sphere=True, softness=0.3)
    select_only(bpy.context, [scan])
    before = picture()
    bpy.ops.splat.apply_transform(**parts)
    assert reference.psnr(picture(), before) > 70
    assert np.array_equal(scan.matrix_basis, np.eye(4)) == (not parts)


def test_apply_refuses_what_would_move_again(placed):
    scan = placed()
    scan.keyframe_insert("rotation_euler")
    with pytest.raises(RuntimeError, match="keyframes"):
        bpy.ops.splat.apply_transform()


@pytest.mark.parametrize("kind", ["ORIGIN_GEOMETRY", "ORIGIN_CURSOR", "apply"])
def test_blenders_set_origin_and_apply_keep_the_crops(placed, kind):
    scan = placed()
    add_crop([scan], Matrix.Translation((0.5, 0, 0)))
    before, origin = picture(), world(scan)
    bpy.ops.object.transform_apply() if kind == "apply" else bpy.ops.object.origin_set(type=kind)
    assert not np.allclose(world(scan), origin)
    assert reference.psnr(picture(), before) > 70


def test_join_keeps_the_picture(placed, scene):
    scans = [placed(seed=n, sh_degree=n, scale=(1 - n, n - 1, n - 1)) for n in (2, 3, 0)]
    scans[0].splats.exposure, scans[1].splats.sh_degree, scans[2].splats.opacity = 1, 1, 0.5
    scans[2].parent, carried = scans[0], placed(seed=7)
    carried.parent = scans[1]
    add_crop([scans[1]], Matrix.Translation((0.5, 0, 0)), softness=0.5)
    colors = attributes.Field("paint", "FLOAT_COLOR")
    attributes.write(scans[0].data, colors, np.ones((60, 4)))
    select_only(bpy.context, scans)
    before = picture()
    bpy.ops.ed.undo_push()
    bpy.ops.splat.join("EXEC_DEFAULT", True)
    assert set(scene.objects) == {scans[2], carried}
    assert attributes.read(scans[2].data, colors).sum() == 4 * 60
    assert reference.psnr(picture(), before) > 60
    for step in bpy.ops.ed.undo, bpy.ops.ed.redo:
        step()
        assert reference.psnr(picture(), before) > 60


def test_join_leaves_shared_settings_live(placed):
    scans = [placed(), placed(seed=1)]
    crop = add_crop(scans, Matrix.Translation((0.5, 0, 0)))
    scans[0].splats.exposure = scans[1].splats.exposure = 1
    select_only(bpy.context, scans)
    before = picture()
    bpy.ops.splat.join()
    assert (storage.count(scans[1].data), scans[1].splats.exposure) == (120, 1)
    assert crop.parent == scans[1]
    assert reference.psnr(picture(), before) > 70


@pytest.mark.parametrize("active", [0, 1, 2])
def test_blenders_join_bakes_what_differs(placed, active, capsys):
    scans = [placed(seed=n, sh_degree=n + 1) for n in range(3)]
    scans[0].splats.exposure, scans[1].splats.sh_degree, scans[2].splats.opacity = 1, 1, 0.5
    crop = add_crop([scans[1]], Matrix.Identity(4), softness=0.5)
    picture()
    crop.location.x += 0.5
    select_only(bpy.context, [*scans, scans[active]])
    before = picture()
    bpy.ops.ed.undo_push()
    bpy.ops.object.join("EXEC_DEFAULT", True)
    assert reference.psnr(picture(), before) > 60
    bpy.ops.object.empty_add("EXEC_DEFAULT", True)
    for step in ("undo", "undo", "redo", "redo", "undo"):
        getattr(bpy.ops.ed, step)()
        assert reference.psnr(picture(), before) > 60
    assert not capsys.readouterr().err


@pytest.mark.parametrize("active", [0, 1])
def test_blenders_join_keeps_a_shared_crop_in_place(placed, active):
    scans = [placed(), placed(seed=1)]
    add_crop(scans, Matrix.Translation((0.5, 0, 0)), softness=0.5)
    select_only(bpy.context, [*scans, scans[active]])
    before = picture()
    bpy.ops.object.join()
    assert reference.psnr(picture(), before) > 60
    assert (storage.count(scans[active].data) == 120) == (active == 0)


def test_blenders_join_tells_of_a_grade_that_it_cannot_bake(placed, capsys):
    scans = [placed(), placed(seed=1)]
    scans[0].splats.exposure = 1
    scans[1].splats.keyframe_insert("exposure")
    select_only(bpy.context, scans)
    bpy.ops.object.join()
    assert "Join Scans" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("angles", "scale", "degree"),
    [
        ((0.4, -1.1, 2.5), (2, 2, 2), 3),
        ((1, np.pi / 2, 0.3), (-1, -1, -1), 3),
        ((2, 0.5, -1), (1, -1, 1), 2),
        ((0.3, 0.2, 1), (2, 0.5, -1), 0),
    ],
)
def test_transform_splats_nodes(add, angles, scale, degree):
    cloud = reference.random_cloud(50, sh_degree=degree)
    scan = add(cloud)

    def build(tree, geometry):
        node = tree.nodes.new("GeometryNodeGroup")
        node.node_tree = transform_group()
        tree.links.new(geometry, node.inputs[0])
        for name, value in {"Translation": (1, 2, 3), "Rotation": angles, "Scale": scale}.items():
            node.inputs[name].default_value = value
        return node.outputs[0]

    node_trees.modify(scan, build)
    found = storage.load(scan.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    expected = transformed(cloud, Matrix.LocRotScale((1, 2, 3), Euler(angles), scale))
    shapes = (
        reference.rotation_matrices(x.rotations) * x.scales[:, None] for x in (found, expected)
    )
    assert np.allclose(*(axes @ axes.mT for axes in shapes), atol=1e-5)
    assert np.allclose(found.positions, expected.positions, atol=1e-5)
    assert found.sh == pytest.approx(expected.sh, abs=1e-4)


def test_the_transform_modifier_starts_neutral(placed):
    placed()
    before = picture()
    bpy.ops.splat.add_transform_modifier()
    assert reference.psnr(picture(), before) > 70


@pytest.mark.parametrize("instanced", [False, True])
def test_frame_selected_leaves_out_the_strays(add, viewport, instanced):
    cloud = reference.random_cloud(2000)
    cloud.positions[:5] = 500
    scan = add(cloud)
    scan.location.x = 10
    select_only(bpy.context, [node_trees.instance_collection(scan) if instanced else scan])
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        bpy.ops.splat.view_selected()
    view = viewport.space.region_3d
    assert view.view_location[:] == pytest.approx((10, 0, 0), abs=0.05)
    assert 2 < view.view_distance < 6


def test_frame_selected_takes_in_instanced_meshes_and_a_scan_of_no_size(add, viewport):
    bpy.ops.mesh.primitive_cube_add(location=(9, 0, 0))
    instancer, scan = node_trees.instance_collection(bpy.context.object), add()
    scan.scale = 0, 0, 0
    select_only(bpy.context, [instancer, scan])
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        bpy.ops.splat.view_selected()
    assert viewport.space.region_3d.view_location[:] == pytest.approx((5, 0, 0))


class Layout:
    """Notes the operators of a menu. Blender makes no layout without a window."""

    operator_context = "INVOKE_REGION_WIN"

    def __init__(self):
        self.entries = {}

    def __getattr__(self, _name):
        return lambda *_, **__: self

    def operator(self, name, text=None, **_):
        self.entries[text] = name
        return self


@pytest.mark.parametrize(
    ("name", "text"),
    [("VIEW3D_MT_view", "Frame Selected"), ("VIEW3D_MT_view_pie", "View Selected")],
)
def test_blenders_menus_frame_the_bulk_while_a_scan_is_selected(add, viewport, name, text):
    def entry():
        shown = SimpleNamespace(layout=Layout())
        with bpy.context.temp_override(area=viewport.area, region=viewport.region):
            menu.draw(shown, bpy.context)
        assert others.pop() is shown
        return shown.layout.entries[text]

    def another_addons(shown, _context):
        others.append(shown)

    menu, others = getattr(bpy.types, name), []
    menu.prepend(another_addons)
    assert entry() == "view3d.view_selected"
    select_only(bpy.context, [add()])
    assert entry() == "splat.view_selected"
    splat_addon.unregister()
    without = entry()
    splat_addon.register()
    menu.remove(another_addons)
    assert without == "view3d.view_selected"


def test_cursor_pivot_and_focus(scene, viewport):
    bpy.ops.object.camera_add(location=(0, 0, 10), rotation=(0, 0, 0))
    scene.camera = bpy.context.object
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        for target in "CURSOR", "PIVOT", "FOCUS":
            bpy.ops.splat.place(target=target, points=points((1, 2, 3)))
    assert scene.cursor.location == viewport.space.region_3d.view_location == Vector((1, 2, 3))
    assert scene.camera.data.dof.focus_distance == pytest.approx(7)


def test_the_proxy_is_there_for_rays_and_follows_the_crop(placed, scene):
    scan = placed(ROOM, scale=(1, 1, 1))
    scan.location = scan.rotation_euler = 0, 0, 0

    def height():
        found, place, *_ = scene.ray_cast(
            bpy.context.evaluated_depsgraph_get(), (0, 0, 9), (0, 0, -1)
        )
        return place.z if found else None

    bpy.ops.splat.add_proxy(resolution=32)
    assert height() == pytest.approx(2.6, abs=0.02)
    add_crop([scan], Matrix.Diagonal((9, 9, 2, 1)))
    bpy.ops.splat.add_proxy(resolution=32)
    assert height() == pytest.approx(0, abs=0.02)
    assert len(bpy.data.meshes) == 1


def test_a_proxy_without_its_scan_catches_nothing(placed, scene):
    scan = placed(ROOM)
    bpy.ops.splat.add_proxy(resolution=8)
    assert catchers(scene, bpy.context.view_layer) == list(scan.children)
    bpy.ops.object.delete()
    assert not catchers(scene, bpy.context.view_layer)


def test_a_rigid_body_lands_on_the_proxy(placed, scene):
    scan = placed(ROOM, scale=(1, 1, 1))
    scan.location = scan.rotation_euler = 0, 0, 0
    bpy.ops.splat.add_proxy(resolution=24)
    select_only(bpy.context, list(scan.children))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    bpy.context.object.rigid_body.collision_shape = "MESH"
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0, 0.6))
    bpy.ops.rigidbody.object_add()
    for frame in range(1, 30):
        scene.frame_set(frame)
    assert world(bpy.context.object)[2, 3] == pytest.approx(0.2, abs=0.06)


def test_transform_splats_takes_fields(add):
    cloud = reference.random_cloud(50)
    scan = add(cloud)

    def build(tree, geometry):
        node = tree.nodes.new("GeometryNodeGroup")
        node.node_tree = transform_group()
        index = tree.nodes.new("GeometryNodeInputIndex").outputs[0]
        for name, socket in {"Geometry": geometry, "Selection": index, "Scale": index}.items():
            tree.links.new(socket, node.inputs[name])
        return node.outputs[0]

    node_trees.modify(scan, build)
    found = storage.load(scan.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    assert found.scales == pytest.approx(cloud.scales * np.arange(50).clip(1)[:, None])
    assert found.sh == pytest.approx(cloud.sh, abs=1e-5)

"""From the depsgraph to one collection: who is in it, and when data is uploaded or freed."""

import weakref

import bpy
import node_trees
import numpy as np
import pytest
from reference import random_cloud

from splat_addon import formats
from splat_addon.scene import storage
from splat_addon.scene.gather import Gatherer


@pytest.fixture
def gather(device, viewport):
    gatherer = Gatherer(device)

    def gather():
        (area,) = [area for area in bpy.context.screen.areas if area.type == "VIEW_3D"]
        return gatherer.collection(bpy.context.evaluated_depsgraph_get(), area.spaces.active)

    return gather


@pytest.fixture
def gather_render(device):
    """The collection of a final render's own depsgraph."""
    found = []

    class Probe(bpy.types.RenderEngine):
        bl_idname = bl_label = "PROBE"
        bl_use_gpu_context = True

        def update_render_passes(self, scene, layer):
            self.register_pass(scene, layer, "Combined", 4, "RGBA", "COLOR")
            self.register_pass(scene, layer, "Depth", 1, "Z", "VALUE")

        def render(self, depsgraph):
            found.append(Gatherer(device).collection(depsgraph))

    def gather_render():
        scene = bpy.context.scene
        scene.camera = scene.camera or bpy.data.objects.new("Camera", bpy.data.cameras.new("C"))
        bpy.ops.mesh.primitive_cube_add()  # With only scans to render, no engine is started.
        scene.render.engine = "PROBE"
        scene.render.use_compositing = False
        scene.render.film_transparent = True  # Or the probe would render the world alone too.
        scene.render.resolution_x = scene.render.resolution_y = 4
        bpy.ops.render.render()
        return found.pop()

    bpy.utils.register_class(Probe)
    yield gather_render
    bpy.utils.unregister_class(Probe)


def only_data(collection):
    (data,) = {data for data, _ in collection.pairs}
    return data


def select(obj):
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj


def in_own_collection(obj):
    collection = bpy.data.collections.new("Own")
    bpy.context.scene.collection.children.link(collection)
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    return bpy.context.view_layer.layer_collection.children["Own"]


HIDERS = {
    "eye": lambda obj, layer, hide: obj.hide_set(hide),
    "monitor": lambda obj, layer, hide: setattr(obj, "hide_viewport", hide),
    "collection eye": lambda obj, layer, hide: setattr(layer, "hide_viewport", hide),
    "collection monitor": lambda obj, layer, hide: setattr(layer.collection, "hide_viewport", hide),
    "exclusion": lambda obj, layer, hide: setattr(layer, "exclude", hide),
}


@pytest.mark.parametrize("how", HIDERS)
def test_hiding_and_unhiding_upload_nothing(add, gather, device, how):
    obj = add()
    layer = in_own_collection(obj)
    assert gather().count == 200
    before = device.uploads, device.compiles
    HIDERS[how](obj, layer, True)
    assert gather().count == 0
    HIDERS[how](obj, layer, False)
    assert gather().count == 200
    assert (device.uploads, device.compiles) == before


def test_the_camera_icon_is_for_renders_and_the_others_for_the_viewport(add, gather, gather_render):
    add(10).hide_render = True
    add(20).hide_viewport = True
    add(40).hide_set(True)
    assert (gather().count, gather_render().count) == (10, 60)


def test_local_view_and_type_filter(add, gather, viewport):
    add(10)
    select(add(20))
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        bpy.ops.view3d.localview(frame_selected=False)
        assert gather().count == 20
        add(40)
        assert gather().count == 60
        bpy.ops.view3d.localview(frame_selected=False)
    assert gather().count == 70
    viewport.space.show_object_viewport_pointcloud = False
    assert gather().count == 0


def test_moving_parenting_animating_and_alt_d_upload_nothing(add, gather, device, scene):
    obj = add()
    first = gather()
    ((_, instance),) = first.pairs
    before = device.uploads, device.compiles
    bpy.ops.object.empty_add(location=(0, 5, 0))
    obj.parent = bpy.context.active_object
    for frame in (1, 2, 3):
        obj.location.x, obj.hide_viewport, obj.splats.opacity = frame, frame == 2, 1 / frame
        for path in ("location", "hide_viewport", "splats.opacity"):
            obj.keyframe_insert(path, frame=frame)
    scene.frame_set(3)
    assert gather() is first
    assert np.array(instance.record)[[3, 7, 12]] == pytest.approx([3, 5, 1 / 3])
    scene.frame_set(2)
    assert gather().count == 0
    scene.frame_set(1)
    select(obj)
    bpy.ops.object.duplicate(linked=True)
    assert gather().count == 400
    assert only_data(gather()) is only_data(first)
    assert (device.uploads, device.compiles) == before


@pytest.mark.parametrize("as_instance", [True, False])
def test_geometry_nodes_instances_share_the_data(add, gather, gather_render, as_instance):
    obj = add()
    host = node_trees.scatter(obj, as_instance)
    assert gather().count == 5 * only_data(gather()).count
    assert gather_render().count == 1000
    obj.hide_set(True)
    places = sorted((each.record[3], each.record[7]) for _, each in gather().pairs)
    assert places == [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    host.hide_set(True)
    assert gather().count == 0


def test_a_collection_instance_follows_its_empty(add, gather, viewport):
    empty = node_trees.instance_collection(add())
    empty.location.z = 4
    ((_, instance),) = gather().pairs
    assert instance.record[11] == 4
    viewport.space.show_object_viewport_empty = False
    assert gather().count == 200
    empty.hide_set(True)
    assert gather().count == 0


def test_an_edit_shows_at_once_and_frees_the_old_data(add, gather):
    obj = add()
    old = weakref.ref(only_data(gather()))
    obj.data.points[0].co.x = 50
    assert only_data(gather()).bounds[1][0] == 50
    assert old() is None


def test_an_edit_before_the_first_picture_shows(add, gather):
    add().data.points[0].co.x = 50
    assert only_data(gather()).bounds[1][0] == 50


def test_edit_mode_shows_at_once(add, gather):
    select(add())
    low = only_data(gather()).bounds[0][0]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.pointcloud.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(3, 0, 0))
    assert only_data(gather()).bounds[0][0] == pytest.approx(low + 3)
    bpy.ops.pointcloud.delete()
    assert gather().count == 0


def test_modifiers_show_at_once_also_when_animated(add, gather, scene):
    obj = add()
    low = only_data(gather()).bounds[0][0]
    modifier = node_trees.shift(obj)
    for frame in (1, 7, 2):
        scene.frame_set(frame)
        assert only_data(gather()).bounds[0][0] == pytest.approx(low + frame, abs=1e-5)
    modifier.show_viewport = False
    assert only_data(gather()).bounds[0][0] == low


@pytest.mark.parametrize("modified", [False, True])
def test_a_render_uses_the_viewports_data(add, gather, gather_render, modified):
    obj = add()
    if modified:
        node_trees.shift(obj, (1, 2, 3))
    assert only_data(gather()) is only_data(gather_render())


def test_unchanged_data_is_never_read_back(add, gather, gather_render, monkeypatch):
    obj = add()
    monkeypatch.delattr(storage, "fingerprint")
    assert gather().count == 200
    obj.location.x = 1
    assert gather().count == gather_render().count == 200


def test_imported_files_are_never_read_back(gather, tmp_path, monkeypatch):
    for count in (10, 20):
        formats.write(tmp_path / f"{count}.ply", random_cloud(count))
    files = [{"name": "10.ply"}, {"name": "20.ply"}]
    bpy.ops.import_scene.splat(directory=str(tmp_path), files=files)
    monkeypatch.delattr(storage, "fingerprint")
    assert gather().count == 30


def test_a_background_scenes_scans_show(add, gather, scene):
    obj = add()
    scene.background_set = bpy.data.scenes.new("Set")
    scene.background_set.collection.objects.link(obj)
    scene.collection.objects.unlink(obj)
    assert gather().count == 200


def test_a_linked_scan_shows(add, gather, tmp_path):
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {add()})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = ["Scan"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    assert gather().count == 200


def test_a_library_override_keeps_its_own_settings(add, gather, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.data.libraries.write(library, {add()})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Scan"]
    bpy.context.scene.collection.objects.link(linked := wanted.objects[0])
    override = linked.override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    override.splats.opacity = 0.25
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert 0.25 in [instance.record[12] for _, instance in gather().pairs]


def test_a_surface_built_on_the_points_is_not_drawn_as_splats(add, gather, gather_render):
    def cubes(tree, points):
        cube = node_trees.node(tree, "GeometryNodeMeshCube").outputs[0]
        copies = node_trees.node(tree, "GeometryNodeInstanceOnPoints", Points=points, Instance=cube)
        real = node_trees.node(tree, "GeometryNodeRealizeInstances", Geometry=copies.outputs[0])
        return real.outputs[0]

    node_trees.modify(add(10), cubes)
    assert gather().count == gather_render().count == 0


def test_a_script_that_writes_an_attribute_is_seen(add, gather, gather_render):
    position = add(1).data.attributes["position"]
    for x, collect in (5, gather), (6, gather_render), (7, gather):
        position.data.foreach_set("vector", (x, 0, 0))
        assert only_data(collect()).bounds[1][0] == x


def test_a_render_sees_edits_that_the_viewport_did_not(add, gather_render):
    obj = add()
    obj.hide_viewport = True
    gather_render()
    obj.data.points[0].co.x = 50
    assert only_data(gather_render()).bounds[1][0] == 50


def test_data_is_freed_with_the_last_object_that_shows_it(add, gather):
    select(add())
    bpy.ops.object.duplicate(linked=True)
    data = weakref.ref(only_data(gather()))
    bpy.ops.object.delete()
    assert only_data(gather()) is data()
    bpy.data.objects.remove(bpy.data.objects["Scan"])
    assert gather().count == 0
    assert data() is None


def test_undo_leaves_no_stale_data(add, gather):
    add()
    high = only_data(gather()).bounds[1][0]
    bpy.ops.ed.undo_push()
    bpy.data.objects["Scan"].data.points[0].co.x = 50
    gather()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert only_data(gather()).bounds[1][0] == high
    bpy.ops.ed.redo()
    assert only_data(gather()).bounds[1][0] == 50


def test_reverting_a_file_leaves_no_stale_data(add, gather, tmp_path):
    obj = add()
    high = only_data(gather()).bounds[1][0]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    obj.data.points[0].co.x = 50
    gather()
    bpy.ops.wm.revert_mainfile()
    assert only_data(gather()).bounds[1][0] == high

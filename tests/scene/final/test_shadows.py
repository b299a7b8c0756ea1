"""A mesh in a closed, scanned room casts its shadow on the floor."""

import bpy
import numpy as np
import pytest
import stills
from node_trees import instance_collection, modify, node
from rooms import room

from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera
from splat_addon.scene.editing import select_only
from splat_addon.scene.final import lifecycle

CAMERA = Camera.look_at((0, -2, 2), (0, 0, 0), (0, 0, 1), 30, stills.SIZE)


def pixel(point):
    x, y, z = np.array(CAMERA.axes) @ np.subtract(point, CAMERA.eye)
    return tuple((np.array(CAMERA.focal) * (x / z, y / z) + CAMERA.center).astype(int)[::-1])


def furnish(scene, engine):
    stills.stage(scene, engine)
    scene.camera = add_camera(scene, CAMERA)
    scene.cycles.samples = scene.eevee.taa_render_samples = 4
    scan = stills.add_upright(room(0.15))
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(-0.5, 0, 0.3))
    bpy.ops.object.light_add(type="SUN", rotation=(0, np.radians(-60), 0))
    return scan


def test_eevee_gets_the_shadow_too(scene):
    select_only(bpy.context, [furnish(scene, stills.EEVEE)])
    scene.eevee.taa_render_samples = 1
    bpy.ops.splat.add_proxy(resolution=16)
    picture = stills.shoot()
    assert [picture[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] == [True, False]


def test_the_shadow_moves_in_an_animation(scene, tmp_path):
    select_only(bpy.context, [furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=32)
    cube, scene.frame_end = bpy.data.objects["Cube"], 2
    for frame, y in (1, 0), (2, 0.8):
        cube.location.y = y
        cube.keyframe_insert("location", frame=frame)
    frames = stills.shoot_frames(scene, tmp_path)
    shaded = [[frame[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] for frame in frames]
    assert shaded == [[True, False], [False, True]]
    bpy.ops.splat.remove_render_setup()
    assert (bpy.data.scenes[:], set(bpy.data.objects)) == ([scene], set(scene.objects))


@pytest.mark.parametrize("blurred", [False, True])
def test_only_the_shadow_changes(scene, blurred):
    scan, scene.render.use_motion_blur = furnish(scene, stills.CYCLES), blurred
    before, names = stills.shoot(), set(bpy.data.objects.keys())
    select_only(bpy.context, [scan])
    bpy.ops.splat.add_proxy(resolution=32)
    after = stills.shoot()
    assert before[pixel((0.4, 0, 0))][0] > 0.6
    assert after[pixel((0.4, 0, 0))][0] < 0.05
    changed = abs(after - before).max(axis=2) > 0.01
    (top, left), (bottom, right) = pixel((-1, 0.5, 0)), pixel((1, -0.5, 0))
    changed[top : bottom + 1, left : right + 1] = False
    assert not changed.any()
    assert set(bpy.data.objects.keys()) - names == {"Scan Proxy"}
    scan.children[0].hide_render = True
    assert np.array_equal(stills.shoot(), before)


def test_an_instance_of_an_instance_catches_shadows(scene):
    select_only(bpy.context, [scan := furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=16)
    members = [scan, *scan.children]
    for height in (3, -3):
        instancer = bpy.data.objects.new("Instancer", None)
        instancer.instance_type, instancer.location.z = "COLLECTION", height
        instancer.instance_collection = bpy.data.collections.new("Scans")
        for member in members:
            scene.collection.objects.unlink(member)
            instancer.instance_collection.objects.link(member)
        scene.collection.objects.link(instancer)
        members = [instancer]
    blocks = {*bpy.data.objects, *bpy.data.collections}
    picture = stills.shoot()
    assert [picture[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] == [True, False]
    assert {*bpy.data.objects, *bpy.data.collections} == blocks


def lower(tree, geometry, by):
    """As an instance of an instance, turned by half a circle."""
    for _ in range(2):
        geometry = node(tree, "GeometryNodeGeometryToInstance", Geometry=geometry).outputs[0]
    inputs = {"Geometry": geometry, "Translation": by, "Rotation": (0, 0, np.pi)}
    return node(tree, "GeometryNodeTransform", **inputs).outputs[0]


@pytest.mark.parametrize("source", ["object", "geometry", "hidden", "collection", "itself"])
def test_what_geometry_nodes_instance_catches_shadows(scene, source):
    """The scan's own floor is far above the cube."""
    select_only(bpy.context, [scan := furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=16)
    (proxy,), scan.location.z = scan.children, 20
    bpy.ops.object.transform_apply()

    def build(tree, geometry):
        if source == "collection":
            info = node(tree, "GeometryNodeCollectionInfo", Collection=collection)
            geometry = info.outputs[0]
        elif source != "itself":
            info = node(
                tree, "GeometryNodeObjectInfo", Object=scan, As_Instance=source != "geometry"
            )
            geometry = info.outputs["Geometry"]
        return lower(tree, geometry, (0, 0, -20 if source == "itself" else -23))

    scan.hide_render = proxy.hide_render = source == "hidden"
    if source == "collection":
        collection = bpy.data.collections.new("Scans")
        for member in scan, proxy:
            scene.collection.objects.unlink(member)
            collection.objects.link(member)
    if source != "itself":
        bpy.ops.mesh.primitive_plane_add(location=(0, 0, 3))
    modify(bpy.context.active_object, build)
    if source == "object":
        instance_collection(bpy.context.active_object)
    proxy.is_shadow_catcher = False
    assert stills.shoot()[pixel((0.4, 0, 0))][0] > 0.3
    proxy.is_shadow_catcher = True
    blocks = {*bpy.data.objects, *bpy.data.collections, *bpy.data.node_groups}
    picture = stills.shoot()
    assert [picture[pixel((0.4, y, 0))][0] < 0.1 for y in (0, 0.8)] == [True, False]
    assert {*bpy.data.objects, *bpy.data.collections, *bpy.data.node_groups} == blocks


def test_shadows_follow_an_instance_that_nodes_move(scene, tmp_path):
    select_only(bpy.context, [scan := furnish(scene, stills.CYCLES)])
    bpy.ops.splat.add_proxy(resolution=16)

    def build(tree, geometry):
        frame = node(tree, "GeometryNodeInputSceneTime").outputs["Frame"]
        height = node(tree, "ShaderNodeMapRange", Value=frame, From_Min=1, From_Max=2)
        height.inputs["To Min"].default_value, height.inputs["To Max"].default_value = -0.5, 0
        info = node(tree, "GeometryNodeObjectInfo", Object=scan, As_Instance=True)
        by = node(tree, "ShaderNodeCombineXYZ", Z=height.outputs[0]).outputs[0]
        return lower(tree, info.outputs["Geometry"], by)

    scan.hide_render, scene.frame_end = True, 2
    bpy.ops.mesh.primitive_plane_add()
    modify(bpy.context.active_object, build)
    frames, points = stills.shoot_frames(scene, tmp_path), [(1.3, 0, -0.5), (0.4, 0.15, 0)]
    shaded = [[frame[pixel(point)][0] < 0.1 for point in points] for frame in frames]
    assert shaded == [[True, False], [False, True]]


def test_no_handler_hears_the_progress_of_a_render_from_the_window(scene):
    """With one, Cycles and the image editor wait for each other. F12 adds none either."""
    furnish(scene, "BLENDER_WORKBENCH")
    assert not bpy.app.handlers.render_stats
    bpy.ops.render.render()
    assert not bpy.app.handlers.render_stats
    lifecycle._begin(scene, is_scripted=False)
    during = list(bpy.app.handlers.render_stats)
    lifecycle._end(scene.session_uid)
    assert not during

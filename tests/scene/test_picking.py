"""Which scan a click lands on, and where."""

from dataclasses import replace

import bpy
import node_trees
import numpy as np
import pytest
import reference
from stills import CYCLES, add_upright, assign, sheet, stage

from splat_addon.render import Camera, Modifier
from splat_addon.scene.looks.attached import attach, detach
from splat_addon.scene.looks.crops import add_crop
from splat_addon.scene.tools.picking import Pick, pick_at
from splat_addon.scene.viewport.sight import Sight, sight_of

CAMERA = Camera.look_at((0, 0, 10), (0, 0, 0), (0, 1, 0), 18, (400, 400))


def pick_pixel(pixel, camera=CAMERA, space=None, among=None):
    return Pick(bpy.context.evaluated_depsgraph_get(), space, Sight(camera), pixel, among)


def pick(x, y, space=None):
    """Towards (x, y, 0), from above."""
    return pick_pixel((200 + 20 * x, 200 - 20 * y), space=space).scan()


def test_a_click_lands_where_the_picture_is_opaque(add):
    cloud = reference.random_cloud(60, size=0.15)
    obj = add(cloud)
    obj.scale = (-1, 0.5, 1.2)
    bpy.context.view_layer.update()
    camera = Camera.look_at((0, 0, 10), (0, 0, 0), (0, 1, 0), 36 * 4, (200, 200))
    alphas = reference.render([(cloud, obj.matrix_world)], camera)[15::25, 15::25, 3]
    places = range(15, 200, 25)
    picked = np.array([[pick_pixel((x, y), camera).scan() == obj for x in places] for y in places])
    assert picked.sum() > 5
    assert picked[alphas > 0.55].all()
    assert not picked[alphas < 0.45].any()


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_point_is_on_the_surface_behind_a_veil(add, orthographic):
    floor, veil = add(sheet((1, 0, 0), z=1)), add(sheet((0, 1, 0), z=5, opacity=0.05))
    floor.rotation_euler = veil.rotation_euler = 0, 0, 0
    camera = replace(CAMERA, orthographic=True, focal=(20, 20), far=99) if orthographic else CAMERA
    found, width = pick_pixel((219, 190), camera), 1 if orthographic else 0.9
    assert found.scan() == floor
    assert found.location()[:] == pytest.approx((0.975 * width, 0.475 * width, 1), abs=0.01)
    assert pick_pixel((219, 190), camera, among=[veil]).location() is None


def test_the_front_scan_wins_unless_a_mesh_hides_it(add):
    back, front = add(2000), add(2000, seed=1)
    front.location.z = 3
    assert pick(0, 0) == front
    front.hide_set(True)
    assert pick(0, 0) == back
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, -2))
    assert pick(0, 0) == back
    bpy.context.active_object.location.z = 2
    assert pick(0, 0) is None


def test_a_click_passes_through_what_the_viewport_does_not_fill(add, viewport):
    obj = add(2000)
    bpy.ops.mesh.primitive_cube_add(size=5)
    cage = bpy.context.active_object
    assert pick(0, 0, space=viewport.space) is None
    cage.display_type = "WIRE"
    assert pick(0, 0, space=viewport.space) == obj
    cage.display_type, viewport.space.show_object_viewport_mesh = "SOLID", False
    assert pick(0, 0, space=viewport.space) == obj


def test_an_instance_gives_its_owner(add):
    empty = node_trees.instance_collection(add(2000))
    empty.location.x = 5
    assert (pick(5, 0), pick(0, 0)) == (empty, None)


def test_crops_and_effects_count(add):
    low, high = add(sheet((1, 0, 0))), add(sheet((0, 1, 0), z=2))
    low.rotation_euler = high.rotation_euler = 0, 0, 0
    bpy.context.view_layer.update()
    add_crop([high], np.diag((1, 1, 3, 1)), keeps_inside=False)
    assert (pick(0, 0), pick(2, 0)) == (low, high)
    shift = Modifier("Splat modify(Splat s, Context c) { s.position.x += 9.0; return s; }")
    attach(low, shift())
    assert (pick(0, 0), pick(9, 0)) == (None, low)


@pytest.mark.parametrize("look", ["exposure", "effects.wave.enabled"])
def test_a_scene_past_the_devices_limit(device, monkeypatch, look):
    scans = [add_upright(sheet((1, 0, 0), half=1)) for _ in range(5)]
    for number, scan in enumerate(scans):
        scan.location.x = 3 * number - 6
        assign(scan, {f"splats.{look}": True})
    monkeypatch.setattr(type(device), "most_splats", 7500)
    assert (pick(-3, 0), pick(6, 0), pick(0, 5)) == (scans[1], scans[4], None)


def test_what_only_this_viewport_leaves_out_is_not_picked(viewport):
    scan = add_upright(sheet((1, 0, 0)))
    halve = "Splat modify(Splat s, Context c) { s.opacity *= step(0.0, s.position.x); return s; }"
    attach(viewport.space, Modifier(halve)())
    assert [pick(x, 0, viewport.space) for x in (-2, 2)] == [None, scan]
    detach(viewport.space)


def test_a_click_in_a_panorama(scene, viewport):
    """Behind the camera, where a view in perspective has nothing."""
    camera = stage(scene, CYCLES).camera
    camera.data.type, camera.data.panorama_type = "PANO", "FISHEYE_EQUIDISTANT"
    camera.data.fisheye_fov, camera.matrix_world = 2 * np.pi, np.eye(4)
    scan = add_upright(sheet((1, 0, 0), z=1, half=3, count=100))
    viewport.space.shading.type, view = "RENDERED", viewport.space.region_3d
    view.view_perspective = "CAMERA"
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        view.update()
        size = viewport.region.width, viewport.region.height
        lens = sight_of(bpy.context, bpy.context.evaluated_depsgraph_get(), size).camera
        x, y = lens.pixels(np.array(lens.axes) @ (2, 0, 1)).astype(int).tolist()
        found = pick_at(bpy.context, x, size[1] - 1 - y)
        assert found.scan() == scan
        assert found.location()[:] == pytest.approx((2, 0, 1), abs=0.15)

"""Either we draw a scan or Blender does, never both."""

import bpy
import gpu
import node_trees
import numpy as np
import pytest
from reference import random_cloud

from splat_addon import formats
from splat_addon.scene import handover
from splat_addon.scene.editing import select_only
from splat_addon.scene.gather import Gatherer

NATIVE = bpy.app.version >= (5, 3)


def drawn_by_us(device):
    return Gatherer(device).collection(bpy.context.evaluated_depsgraph_get()).count


@pytest.fixture
def blenders_picture(device, viewport):
    """Blender's own drawing of the viewport, which runs no draw handlers."""
    offscreen = gpu.types.GPUOffScreen(48, 48)
    viewport.space.overlay.show_overlays = False
    bpy.ops.object.camera_add(location=(0, 0, 8))
    camera = bpy.context.active_object

    def picture():
        context = bpy.context
        matrices = (
            camera.matrix_world.inverted(),
            camera.calc_matrix_camera(context.evaluated_depsgraph_get()),
        )
        where = context.scene, context.view_layer, viewport.space, viewport.region
        offscreen.draw_view3d(*where, *matrices)
        return np.array(offscreen.texture_color.read(), int)

    return picture


@pytest.mark.parametrize("shading", ["SOLID", pytest.param("MATERIAL", id="EEVEE")])
def test_blender_draws_nothing_of_a_scan_until_it_is_handed_back(
    add, viewport, blenders_picture, shading
):
    viewport.space.shading.type = shading
    empty = blenders_picture()
    obj = add(2000)
    assert abs(blenders_picture() - empty).max() <= 2
    node_trees.scatter(obj, as_instance=True)
    node_trees.scatter(obj, as_instance=False)
    node_trees.instance_collection(obj)
    assert abs(blenders_picture() - empty).max() <= 2
    obj.splats.enabled = False
    assert abs(blenders_picture() - empty).max() > 5


def test_switching_restores_the_users_settings(add, device):
    obj = add()
    obj.splats.enabled = False
    assert drawn_by_us(device) == 0
    assert "radius" not in obj.data.attributes
    assert not NATIVE or obj.data.type == "GAUSSIAN_SPLAT"
    obj.display_type, obj.visible_shadow = "WIRE", False
    obj.data.attributes.new("radius", "FLOAT", "POINT").data.foreach_set(
        "value", [0] + [0.25] * 199
    )
    assert drawn_by_us(device) == 0
    obj.splats.enabled = True
    obj.splats.enabled = True
    assert drawn_by_us(device) == 200
    obj.splats.enabled = False
    assert (obj.display_type, obj.visible_shadow, obj.visible_camera) == ("WIRE", False, True)
    assert obj.data.points[7].radius == 0.25


def test_objects_that_share_data_switch_one_by_one(add, device):
    first = add()
    first.select_set(True)
    bpy.ops.object.duplicate(linked=True)
    (second,) = bpy.context.selected_objects
    second.splats.enabled = False
    assert drawn_by_us(device) == 200
    assert (first.display_type, second.display_type) == ("BOUNDS", "TEXTURED")
    assert not handover.is_muted(first.data)
    second.splats.enabled = True
    assert drawn_by_us(device) == 400
    assert handover.is_muted(first.data)


@pytest.mark.skipif(not NATIVE, reason="Blender has its own splats from 5.3")
def test_blenders_own_import_can_be_taken_over(tmp_path, device):
    formats.write(tmp_path / "a.ply", random_cloud(30))
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "a.ply"))
    obj = bpy.context.active_object
    names = obj.data.attributes.keys()
    assert drawn_by_us(device) == 0
    obj.splats.enabled = True
    assert drawn_by_us(device) == 30
    obj.splats.enabled = False
    assert (obj.data.type, obj.data.attributes.keys()) == ("GAUSSIAN_SPLAT", names)


def test_a_new_object_for_a_scans_data_is_a_scan_too(add, scene, device):
    twin = bpy.data.objects.new("Twin", add().data)
    scene.collection.objects.link(twin)
    assert drawn_by_us(device) == 400
    assert (twin.splats.enabled, twin.display_type) == (True, "BOUNDS")


def test_a_switched_off_object_stays_off_with_other_data(add, device):
    first, second = add(10), add(20)
    second.splats.enabled = False
    second.data = first.data
    assert drawn_by_us(device) == 10


def test_a_scan_converted_to_a_mesh_shows_until_it_is_switched_off(add, device):
    obj = add()
    select_only(bpy.context, [obj])
    bpy.ops.object.convert(target="MESH")
    assert drawn_by_us(device) == 200
    obj.splats.enabled = False
    assert (drawn_by_us(device), obj.display_type) == (0, "TEXTURED")

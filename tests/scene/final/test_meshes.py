"""Meshes and splats hide each other in F12."""

import bpy
import node_trees
import numpy as np
import pytest
import ray_reference
from reference import psnr, random_cloud
from stills import (
    CAMERA,
    CYCLES,
    EEVEE,
    GREEN,
    MIDDLE,
    RED,
    WORKBENCH,
    add_card,
    add_upright,
    as_if_the_scan_were_the_world,
    encode,
    expected,
    over,
    shader_of,
    sheet,
    shoot,
    shoot_meshes,
    stage,
)

from splat_addon.scene.final import plan, shot
from splat_addon.scene.final.extent import extent_of

CLOUD = random_cloud(500, size=0.1)


@pytest.fixture(params=["exact", "layers"])
def cutting(request, monkeypatch):
    """Both ways to cut splats at meshes that are plain enough for either."""
    if request.param == "layers":
        monkeypatch.setattr(plan, "are_plain", lambda *_: False)
    return request.param


def gradient_world(scene):
    tree = scene.world.node_tree
    coordinates = tree.nodes.new("ShaderNodeTexCoord")
    checker = tree.nodes.new("ShaderNodeTexChecker")
    tree.links.new(coordinates.outputs["Generated"], checker.inputs["Vector"])
    tree.links.new(checker.outputs["Color"], tree.nodes["Background"].inputs["Color"])


@pytest.mark.parametrize("engine", [WORKBENCH, EEVEE, CYCLES])
def test_no_halo_against_a_white_world(scene, engine):
    stage(scene, engine, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    add_card(RED, (0, 0, -1))
    add_card(RED, (0.8, 0, -1)).scale.x = 0.015
    assert np.abs(shoot() - as_if_the_scan_were_the_world(scene)).max() < 0.07


def test_no_halo_from_a_mesh_behind_the_scan(scene, cutting):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    add_card(RED, (0, 0, -1))
    wall = add_card((1, 1, 1), (0, 0, 2), size=9)
    picture = shoot()
    wall.hide_render = True
    wanted = as_if_the_scan_were_the_world(scene)
    assert psnr(picture, wanted) > 40
    assert (picture - wanted).max() < 0.12


@pytest.mark.parametrize("samples", ["8", "32"])
def test_nothing_leaks_through_workbenchs_meshes(scene, samples):
    stage(scene).display.render_aa = samples
    add_upright(sheet((1, 1, 1)))
    add_card((0, 0, 0), (0, 0, -1))
    assert not shoot()[MIDDLE][..., :3].any()


def test_instances_of_a_hidden_scan_show(scene):
    stage(scene)
    scan = add_upright(sheet(GREEN, half=0.2, count=5))
    node_trees.scatter(scan, True)
    scan.location.x = 99
    wanted = shoot()
    assert wanted[..., 1].max() > 0.25
    scan.hide_render = True
    assert psnr(shoot(), wanted) > 60


def test_no_halo_on_transparent_film(scene):
    stage(scene, CYCLES, world=(1, 1, 1)).render.film_transparent = True
    add_upright(sheet(GREEN))
    add_card(RED, (0, 0, -1))
    picture = shoot()
    scene.render.film_transparent = False
    assert np.abs(picture - as_if_the_scan_were_the_world(scene)).max() < 0.02


@pytest.mark.parametrize("engine", [CYCLES, EEVEE])
def test_a_textured_world_stays_behind(scene, engine):
    gradient_world(stage(scene, engine))
    add_upright(CLOUD)
    assert psnr(shoot(), over(expected(CLOUD), shoot_meshes(scene))) > 48
    add_card(RED, (0.5, 0, 2), size=2)
    assert psnr(shoot(), over(expected(CLOUD), shoot_meshes(scene))) > 42
    assert not scene.render.film_transparent


@pytest.mark.parametrize("projection", ["EWA", "3DGUT", "HTGS", "RAYGS"])
def test_a_slanted_mesh_cuts_through_the_scan(scene, cutting, projection):
    stage(scene, CYCLES).splats.projection, scene.cycles.samples = projection, 4
    add_upright(CLOUD)
    add_card(RED, size=30, rotation=(0, 0.6, 0))
    slopes = (np.arange(96) + 0.5 - CAMERA.center[0]) / CAMERA.focal[0]
    depths = np.tile(4 / (1 + slopes * np.tan(0.6)), (64, 1))
    splats = expected(CLOUD, limits=depths)
    if projection != "EWA":
        splats, _ = ray_reference.render(CLOUD, CAMERA, depths)
    least = 48 if cutting == "exact" else 40
    assert psnr(shoot(), over(splats, encode(np.array(RED)))) > least


@pytest.mark.parametrize("device", ["BLENDER", "WGPU"])
def test_the_cut_is_the_same_100_km_out(scene, device):
    stage(scene).splats.render_device = device
    objects = scene.camera, add_upright(CLOUD), add_card(RED, size=30, rotation=(0, 0.6, 0))
    wanted = shoot()
    assert psnr(wanted, over(expected(CLOUD), encode(np.array(RED)))) < 30
    for obj in objects:
        obj.location.x += 100_000
    assert psnr(shoot(), wanted) > 50


def test_plain_meshes_need_no_depth_pass(scene):
    stage(scene)
    add_upright(sheet(GREEN))
    card = add_card(RED, (0, 0, -1), rotation=(np.pi, 0, 0))
    card.modifiers.new("Smooth", "SUBSURF")
    assert np.allclose(shoot()[MIDDLE][..., :3], encode(np.array(RED)), atol=0.01)
    assert not scene.view_layers[0].use_pass_z
    card.modifiers.new("Anything", "NODES")
    assert np.allclose(shoot()[MIDDLE][..., :3], encode(np.array(RED)), atol=0.01)
    assert scene.view_layers[0].use_pass_z


@pytest.mark.parametrize("engine", [CYCLES, EEVEE])
def test_cut_out_leaves(scene, engine):
    stage(scene, engine, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    leaf = add_card(RED, (0, 0, -1))
    tree = leaf.active_material.node_tree
    checker = tree.nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 3
    tree.links.new(checker.outputs[1], shader_of(leaf).inputs["Alpha"])
    assert np.abs(shoot() - as_if_the_scan_were_the_world(scene)).max() < 0.04


def test_hair(scene):
    stage(scene, CYCLES, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([2] * 12)
    ends = [(x, y, z) for x in np.linspace(-0.6, 0.6, 6) for z in (-1, 1) for y in (-0.5, 0.5)]
    ends = np.array(ends) + np.array(ends)[:, 1:2] * (0.2, 0, 0) + (np.array(ends)[:, 2:] > 0) * 9
    curves.attributes["position"].data.foreach_set("vector", ends.ravel())
    card = add_card(RED, (0, 0, -9))
    curves.materials.append(card.active_material)
    scene.collection.objects.link(bpy.data.objects.new("Hair", curves))
    picture, wanted = shoot(), as_if_the_scan_were_the_world(scene)
    assert wanted[..., 0].max() > 0.3
    assert psnr(picture, wanted) > 45


def test_displacement_that_only_the_engine_knows(scene):
    stage(scene, CYCLES)
    add_upright(CLOUD)
    card = add_card(RED, (0, 0, 3), size=30)
    tree = card.active_material.node_tree
    push = tree.nodes.new("ShaderNodeDisplacement")
    push.inputs["Height"].default_value, push.inputs["Scale"].default_value = -2.5, 1
    tree.links.new(push.outputs[0], tree.nodes["Material Output"].inputs["Displacement"])
    card.active_material.displacement_method = "DISPLACEMENT"
    wanted = over(expected(CLOUD, limits=np.full((64, 96), 4)), encode(np.array(RED)))
    assert psnr(shoot(), wanted) > 33


@pytest.mark.parametrize(
    ("engine", "kind"),
    [(CYCLES, "object"), (CYCLES, "shader"), (CYCLES, "collection"), (EEVEE, "object")],
)
def test_a_holdout_hides_only_what_is_behind_it(scene, engine, kind):
    stage(scene, engine, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    add_upright(sheet((1, 0, 0), z=-2, half=0.04, count=4)).location.x = 0.2
    card = add_card(RED, (0, 0, -1))
    if kind == "object":
        card.is_holdout = True
    elif kind == "shader":
        tree = card.active_material.node_tree
        holdout = tree.nodes.new("ShaderNodeHoldout")
        tree.links.new(holdout.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    else:
        bpy.ops.object.move_to_collection(
            is_new=True, new_collection_name="Held", collection_uid=scene.collection.session_uid
        )
        scene.view_layers[0].layer_collection.children["Held"].holdout = True
    picture = shoot()
    assert picture[MIDDLE][..., 3].max() < 0.02
    assert np.allclose(picture[32, 61], (1, 0, 0, 1), atol=0.03)
    assert np.allclose(picture[32, 5], (*GREEN, 1), atol=0.01)
    assert (picture[..., 2] * picture[..., 3]).max() < 0.15  # nothing of the white world


def test_a_scan_as_a_holdout(scene):
    stage(scene, CYCLES).render.film_transparent = True
    add_upright(sheet(GREEN, half=0.3, count=10)).is_holdout = True
    add_card(RED, (0, 0, 1), size=9)
    picture = shoot()
    assert picture[MIDDLE][..., 3].max() < 0.01
    assert picture[0, 0, 3] == 1


def test_fog_round_a_mesh_is_not_taken_for_the_mesh(scene):
    tree = stage(scene, CYCLES).world.node_tree
    fog = tree.nodes.new("ShaderNodeVolumeAbsorption")
    tree.links.new(fog.outputs[0], tree.nodes["World Output"].inputs["Volume"])
    add_upright(sheet(GREEN))
    add_card(RED, (0, 0, -1), size=0.36, rotation=(0, 0, 0))  # 16 pixels wide
    picture = shoot()
    assert np.allclose(picture[32, 58:, :3], GREEN, atol=0.02)
    assert picture[32, 48, 1] < 0.2


def test_a_mesh_in_thick_fog_has_no_gaps(scene):
    tree = stage(scene, CYCLES).world.node_tree
    fog = tree.nodes.new("ShaderNodeVolumeScatter")
    fog.inputs["Density"].default_value = 0.2
    tree.links.new(fog.outputs[0], tree.nodes["World Output"].inputs["Volume"])
    add_upright(sheet((0, 1, 0)))
    add_card(RED, (0, 0, -1))
    assert shoot()[MIDDLE][..., 1].max() < 0.3


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("switch", ["holdout", "indirect_only"])
def test_a_collections_switches_act_on_its_scans(scene, switch, first):
    stage(scene, CYCLES).render.film_transparent = True
    add_upright(sheet(GREEN, z=1))
    scan, collection = add_upright(sheet(RED, half=0.5)), bpy.data.collections.new("Switched")
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(scan)
    collection.objects.link(scan)
    layer = scene.view_layers[0] if first else scene.view_layers.new("Second")
    setattr(layer.layer_collection.children[0], switch, True)
    bpy.context.window.view_layer, scene.render.use_single_layer = layer, not first
    picture = shoot()
    assert np.allclose(picture[32, 90], (*GREEN, 1), atol=0.01)
    assert np.allclose(picture[32, 48, 3], switch != "holdout", atol=0.01)
    assert switch == "holdout" or np.allclose(picture[32, 48, :3], GREEN, atol=0.01)


@pytest.mark.parametrize("case", ["corner", "out of view", "glass", "border"])
def test_layers_only_round_the_meshes_give_the_same(scene, monkeypatch, case):
    render = stage(scene, world=(0.5, 0.5, 0.5)).render
    render.resolution_percentage, render.use_border = 200, case == "border"
    render.border_min_x, render.border_min_y = 0.3, 0.2
    add_upright(CLOUD)
    card = add_card(RED, (9 if case == "out of view" else 0.5, -0.4, 0), 0.5, (0.7, 0.3, 0))
    card.active_material.diffuse_color[3] = 0.5 if case == "glass" else 1
    card.visible_camera = case != "corner"  # Workbench shows it all the same
    found = []
    monkeypatch.setattr(shot, "extent_of", lambda *x: found.append(extent_of(*x)) or found[0])
    cropped = shoot()
    assert found[0].width < 96
    found[0] = None
    assert psnr(cropped, shoot()) > 60


def test_an_override_material_makes_glass_opaque(scene):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    card = add_card(RED, (0, 0, -1))
    scene.view_layers[0].material_override = card.active_material.copy()
    shader_of(card).inputs["Base Color"].default_value = (1, 1, 1, 1)
    shader_of(card).inputs["Transmission Weight"].default_value = 1
    assert np.allclose(shoot()[MIDDLE][..., :3], encode(np.array(RED)), atol=0.01)


def test_a_shadow_catcher_darkens_the_scan_behind_it(scene):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    catcher = add_card((0, 0, 0), (0, 0, -0.1), size=9)
    catcher.data.materials.clear()
    catcher.is_shadow_catcher = True
    add_card((0, 0, 0), (-0.7, 0, -0.8), size=0.5)
    bpy.ops.object.light_add(type="SUN", rotation=(0, np.radians(225), 0))
    picture = shoot()
    assert picture[MIDDLE][..., :3].max() < 0.02
    assert np.allclose(picture[32, 85, :3], GREEN, atol=0.01)


def test_grease_pencil_lies_where_it_is(scene):
    stage(scene, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    bpy.ops.object.grease_pencil_add(type="STROKE", location=(0, 0, -1), rotation=(1.57, 0, 0))
    assert psnr(shoot(), as_if_the_scan_were_the_world(scene)) > 35
    bpy.context.object.location.z = 1
    assert np.allclose(shoot()[..., :3], GREEN, atol=0.01)


def test_a_hidden_scan_leaves_the_picture_as_it_was(scene):
    stage(scene, CYCLES, world=(0.2, 0.3, 0.4))
    add_upright(CLOUD).hide_render = True
    assert psnr(shoot(), shoot_meshes(scene)) > 60
    add_card(RED)
    assert psnr(shoot(), shoot_meshes(scene)) > 60


def test_a_room_casts_no_shadow_and_lights_nothing_unless_asked(scene):
    stage(scene, CYCLES, world=(0.2, 0.2, 0.2))
    scan = add_upright(sheet((1, 0, 0), z=-5, half=20))
    card = add_card((0, 0, 0))
    shader_of(card).inputs["Base Color"].default_value = (1, 1, 1, 1)
    unlit = shoot_meshes(scene)[MIDDLE]
    assert np.allclose(shoot()[MIDDLE], unlit, atol=0.01)
    if bpy.app.version >= (5, 3):
        scan.splats.lights_scene = True
        assert shoot()[MIDDLE][..., 0].mean() > 0.8
        shader_of(card).inputs["Metallic"].default_value = 1
        shader_of(card).inputs["Roughness"].default_value = 0
        assert np.allclose(shoot()[MIDDLE][..., :3], (1, 0, 0), atol=0.25)
        scan.splats.lights_scene = False
        assert np.allclose(shoot()[MIDDLE], unlit, atol=0.01)

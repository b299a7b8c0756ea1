"""What materials and worlds let through in F12."""

import bpy
import numpy as np
import pytest
from reference import psnr
from stills import (
    CYCLES,
    EEVEE,
    GREEN,
    MIDDLE,
    RED,
    add_card,
    add_upright,
    as_if_the_scan_were_the_world,
    decode,
    encode,
    key_change,
    shader_of,
    sheet,
    shoot,
    shoot_frames,
    shoot_meshes,
    stage,
)


@pytest.mark.parametrize("engine", [CYCLES, EEVEE])
def test_a_scan_shows_through_glass_but_not_through_what_is_behind_that(scene, engine):
    stage(scene, engine, world=(0.5, 0.5, 0.5))
    add_upright(sheet(GREEN))
    add_card(RED, (0.35, 0, -0.5), size=0.3)
    glass = shader_of(add_card((0, 0, 0), (0, 0, -1), size=1.2)).inputs
    glass["Base Color"].default_value = (1, 1, 1, 1)
    glass["Transmission Weight"].default_value, glass["Roughness"].default_value = 1, 0
    glass["IOR"].default_value = 1.05
    picture = shoot()
    assert np.allclose(picture[MIDDLE][..., :3], GREEN, atol=0.07)
    assert np.allclose(picture[32, 61], shoot_meshes(scene)[32, 61], atol=0.01)
    assert picture[:, :50, :3].max() < 0.42  # no rim of the world


def test_a_faint_pane_tints_the_scan(scene):
    stage(scene, CYCLES, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    shader_of(add_card(RED, (0, 0, -1))).inputs["Alpha"].default_value = 0.3
    assert psnr(shoot(), as_if_the_scan_were_the_world(scene)) > 45


def mix_in(card, kind, other):
    """Puts a Mix or Add Shader between the card's own shader, first, and its output."""
    tree = card.active_material.node_tree
    mix = tree.nodes.new(kind)
    *_, first, second = mix.inputs
    tree.links.new(shader_of(card).outputs[0], first)
    tree.links.new(tree.nodes.new(other).outputs[0], second)
    tree.links.new(mix.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    return mix


@pytest.mark.parametrize(
    ("engine", "how"), [(CYCLES, "alpha"), (CYCLES, "mix"), (CYCLES, "facing"), (EEVEE, "alpha")]
)
def test_a_texture_too_faint_to_have_a_depth_still_veils_the_scan(scene, engine, how):
    stage(scene, engine, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    card = add_card(RED, (0, 0, -1))
    card.active_material.surface_render_method = "BLENDED"
    tree = card.active_material.node_tree
    share = tree.nodes.new("ShaderNodeLayerWeight" if how == "facing" else "ShaderNodeValue")
    if how == "facing":
        share.inputs["Blend"].default_value = 0.95
    else:
        share.outputs[0].default_value = 0.3 if how == "alpha" else 0.7
    if how == "alpha":
        tree.links.new(share.outputs[0], shader_of(card).inputs["Alpha"])
    else:
        mix = mix_in(card, "ShaderNodeMixShader", "ShaderNodeBsdfTransparent")
        tree.links.new(share.outputs[0], mix.inputs[0])
    picture = shoot()
    assert picture[MIDDLE][..., 0].mean() > GREEN[0] + 0.1
    assert psnr(picture, as_if_the_scan_were_the_world(scene)) > 45


def test_a_glow_shows_before_a_scan_and_not_behind_it(scene):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    card = add_card(RED, (0, 0, -1))
    mix_in(card, "ShaderNodeAddShader", "ShaderNodeBsdfTransparent")
    lit = encode(decode(np.array(GREEN)) + RED)
    assert np.allclose(shoot()[MIDDLE][..., :3], lit, atol=0.02)
    card.location.z = 1
    assert np.allclose(shoot()[..., :3], GREEN, atol=0.02)


def add_lamp(kind):
    bpy.ops.object.light_add(type=kind)
    lamp = bpy.context.object
    lamp.visible_camera, lamp.data.energy, lamp.data.shadow_soft_size = True, 5, 0.3
    return lamp


def add_sparks():
    card = add_card(RED)
    mix_in(card, "ShaderNodeAddShader", "ShaderNodeBsdfTransparent")
    points = bpy.data.pointclouds.new("Sparks")
    points.resize(1)
    points.attributes["position"].data[0].vector = (0, 0, 0)
    points.attributes.new("radius", "FLOAT", "POINT").data[0].value = 0.4
    points.materials.append(card.active_material)
    bpy.data.objects.remove(card)
    bpy.context.scene.collection.objects.link(sparks := bpy.data.objects.new("Sparks", points))
    return sparks


@pytest.mark.parametrize("kind", ["POINT", "AREA", "sparks"])
def test_lamps_and_sparks_shine_before_a_scan_and_not_behind_it(scene, kind):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    source = add_sparks() if kind == "sparks" else add_lamp(kind)
    source.location.z = -1
    assert shoot()[MIDDLE][..., 0].min() > 0.5
    source.location.z = 1
    assert np.allclose(shoot()[..., :3], GREEN, atol=0.02)


def test_a_lamp_that_comes_into_view_hides_no_splats(scene, tmp_path):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    add_card(RED, (0.8, 0, -1), size=0.1)
    lamp = add_lamp("POINT")
    lamp.location.z, lamp.visible_camera, lamp.data.color = -1, False, (1, 0, 0)
    key_change(lamp, "visible_camera", True)
    first, second = (frame[MIDDLE] for frame in shoot_frames(scene, tmp_path))
    assert np.allclose(first[..., :3], GREEN, atol=0.02)
    assert second[..., 0].min() > 0.5
    assert np.allclose(second[..., 1], GREEN[1], atol=0.02)


@pytest.mark.parametrize("holder", ["scene", "view layer"])
def test_a_world_reads_custom_properties(scene, tmp_path, holder):
    tree = stage(scene, CYCLES).world.node_tree
    add_upright(sheet(GREEN, half=0.3))
    add_card(RED, (0, 0, -1), size=0.3)
    attribute = tree.nodes.new("ShaderNodeAttribute")
    attribute.attribute_type, attribute.attribute_name = "VIEW_LAYER", "tint"
    tree.links.new(attribute.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    owner, scene.frame_end = scene if holder == "scene" else scene.view_layers[0], 2
    owner["tint"] = RED
    owner.keyframe_insert('["tint"]', frame=2)
    owner["tint"][:] = GREEN
    owner.keyframe_insert('["tint"]', frame=1)
    corners = [frame[0, 0, :3] for frame in shoot_frames(scene, tmp_path)]
    assert np.allclose(corners, encode(np.array([GREEN, RED])), atol=0.01)


def test_muted_nodes_and_reroutes_pass_their_input_on(scene):
    stage(scene, CYCLES)
    add_upright(sheet(GREEN))
    card = add_card(RED, (0, 0, -1))
    mix = mix_in(card, "ShaderNodeMixShader", "ShaderNodeBsdfGlass")
    mix.inputs[0].default_value, mix.mute = 1, True
    tree = mix.id_data
    reroute = tree.nodes.new("NodeReroute")
    tree.links.new(shader_of(card).outputs[0], reroute.inputs[0])
    tree.links.new(reroute.outputs[0], mix.inputs[1])
    assert np.allclose(shoot()[MIDDLE][..., :3], encode(np.array(RED)), atol=0.01)
    assert not scene.view_layers[0].use_pass_z


@pytest.mark.parametrize(
    ("engine", "how"), [(CYCLES, "muted"), (CYCLES, "filtered"), (EEVEE, "filtered")]
)
def test_a_world_that_is_switched_off_is_black(scene, engine, how):
    stage(scene, engine, world=(1, 1, 1))
    add_upright(sheet(GREEN, half=0.3))
    scene.world.node_tree.nodes["Background"].mute = how == "muted"
    scene.view_layers[0].use_sky = how != "filtered"
    assert shoot()[:4, :, :3].max() == shoot_meshes(scene)[..., :3].max() == 0


@pytest.mark.parametrize("meshes", [False, True])
@pytest.mark.parametrize(
    ("path", "value"), [("cycles.film_exposure", 0.2), ("view_layers[0].use_sky", False)]
)
def test_the_world_follows_animated_settings(scene, tmp_path, meshes, path, value):
    stage(scene, CYCLES, world=(0.5, 0.5, 0.5))
    add_upright(sheet(GREEN, half=0.3))
    if meshes:
        add_card(RED, (0, 0, -1), size=0.3)
    scene.cycles.samples = 4
    owner, _, name = path.rpartition(".")
    key_change(scene.path_resolve(owner), name, value)
    corners = [frame[0, 0, 0] for frame in shoot_frames(scene, tmp_path)]
    assert np.allclose(corners, encode(np.array([0.5, 0.5 * value])), atol=0.01)


def test_smoke_veils_the_scan(scene):
    stage(scene, CYCLES, world=(1, 1, 1))
    add_upright(sheet(GREEN))
    tree = add_card(RED, (0, 0, -1)).active_material.node_tree
    bpy.context.object.modifiers.new("Thick", "SOLIDIFY").thickness = 0.5
    output = tree.nodes["Material Output"]
    tree.links.remove(output.inputs["Surface"].links[0])
    smoke = tree.nodes.new("ShaderNodeVolumeAbsorption")
    smoke.inputs["Color"].default_value = (0, 0, 0, 1)
    tree.links.new(smoke.outputs[0], output.inputs["Volume"])
    assert psnr(shoot(), as_if_the_scan_were_the_world(scene)) > 45

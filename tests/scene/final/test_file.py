"""What a render adds to the user's file, and how that goes away."""

import bpy
import numpy as np
import pytest
from node_trees import instance_collection, scatter
from reference import psnr, random_cloud, render
from stills import (
    CAMERA,
    CYCLES,
    GREEN,
    MIDDLE,
    RED,
    add_card,
    add_upright,
    compositor,
    decode,
    encode,
    expected,
    over,
    own_compositor,
    read,
    run_blender,
    sheet,
    shoot,
    shoot_meshes,
    stage,
)

import splat_addon
from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera
from splat_addon.scene.final import helpers, notices, request, setup

CLOUD, OTHER = random_cloud(200, size=0.08), random_cloud(200, seed=1, size=0.08)
PICTURE = expected(CLOUD)
INVERTED = encode(1 - decode(PICTURE[..., :3]))


def state(scene):
    """All that a render may touch."""
    tree, settings = compositor(scene), scene.render
    return {
        "blocks": sorted(x.name for x in (*bpy.data.scenes, *bpy.data.node_groups)),
        "links": tree and sorted((x.from_node.name, x.to_node.name) for x in tree.links),
        "effects": len(getattr(scene, "compositor_effects", ())),
        "render": (settings.film_transparent, settings.use_compositing, settings.compositor_device),
        "layers": [(layer.use_pass_z, list(layer.keys())) for layer in scene.view_layers],
        "properties": [key for key in scene.keys() if key != "cycles"],  # noqa: SIM118
        "modifiers": sum(len(obj.modifiers) for obj in scene.objects),
    }


def add_far_card():
    return add_card((0, 0, 0), (0, 0, 3))


def test_a_scene_without_scans_is_never_touched(scene):
    stage(scene)
    add_upright(CLOUD)
    bare = stage(bpy.data.scenes.new("Bare"))
    bare.view_layers[0].update()
    before = state(bare)
    assert not shoot(bare)[..., :3].any()
    assert state(bare) == before


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("way", ["delete", "unlink", "operator"])
def test_all_goes_away(scene, own, way):
    stage(scene).render.compositor_device = "GPU" if way == "delete" and not own else "CPU"
    card = add_far_card()
    own and own_compositor(scene)
    before = state(scene)
    scan = add_upright(CLOUD)
    card.hide_render = scene.render.compositor_device == "GPU"
    assert psnr(shoot(), INVERTED if own else PICTURE) > 35
    assert state(scene) != before
    if way == "operator":
        bpy.ops.splat.remove_render_setup()
        shoot()
    else:
        (bpy.data.objects.remove if way == "delete" else scene.collection.objects.unlink)(scan)
        bpy.context.view_layer.update()
    assert state(scene) == before


def test_only_our_group_has_nodes_that_call_our_engine(scene):
    """Blender copies trees side by side, and miscounts calls into Python that come at once."""
    stage(scene)
    add_upright(CLOUD)
    read = []

    def note(*_):
        read.extend(node.scene for node in compositor(scene).nodes if node.type == "R_LAYERS")

    bpy.app.handlers.render_pre.append(note)
    picture = shoot()
    bpy.app.handlers.render_pre.remove(note)
    assert psnr(picture, PICTURE) > 48
    assert read == [scene]


def test_a_second_render_adds_nothing(scene):
    stage(scene)
    add_upright(CLOUD)
    add_far_card()
    shoot()
    before, users = state(scene), scene.users
    shoot()
    assert (state(scene), scene.users) == (before, users)
    assert not scene.render.film_transparent


def test_nodes_added_after_a_render_act_on_the_splats(scene):
    stage(scene)
    add_upright(CLOUD)
    shoot()
    tree = compositor(scene)
    invert = tree.nodes.new("CompositorNodeInvert")
    tree.links.new(tree.nodes["Render Layers"].outputs["Image"], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], tree.nodes["Group Output"].inputs[0])
    assert psnr(shoot(), INVERTED) > 35
    bpy.ops.splat.remove_render_setup()
    assert [link.to_node for link in tree.nodes["Render Layers"].outputs[0].links] == [invert]


def test_a_compositor_that_starts_from_its_group_input(scene):
    stage(scene)
    add_upright(CLOUD)
    add_far_card()
    tree = own_compositor(scene)
    tree.nodes.remove(tree.nodes["Render Layers"])
    tree.interface.new_socket("Image", in_out="INPUT", socket_type="NodeSocketColor")
    start = tree.nodes.new("NodeGroupInput")
    tree.links.new(start.outputs[0], tree.nodes["Invert Color"].inputs["Color"])
    assert psnr(shoot(), INVERTED) > 35


def test_compositing_that_is_off_stays_off(scene):
    stage(scene).render.use_compositing = False
    own_compositor(scene)
    add_upright(CLOUD)
    links = state(scene)["links"]
    for _ in range(2):
        assert psnr(shoot(), PICTURE) > 50
    assert not scene.render.use_compositing
    assert state(scene)["links"] == links
    scene.render.use_compositing = True
    assert psnr(shoot(), INVERTED) > 35


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_renamed_and_copied_scenes(scene, kind):
    stage(scene)
    add_upright(CLOUD)
    add_far_card()
    shoot()
    scene.name, scene.view_layers[0].name = "Renamed", "Also renamed"
    bpy.ops.scene.new(type=kind)
    copy = bpy.context.scene
    assert copy != scene
    add_upright(OTHER)
    assert psnr(shoot(copy), render([(CLOUD, np.eye(4)), (OTHER, np.eye(4))], CAMERA)) > 48
    assert psnr(shoot(scene), PICTURE) > 48
    bpy.data.scenes.remove(scene)
    shoot(copy)
    assert len(bpy.data.scenes) == 2


def test_deleting_the_only_scene_leaves_an_ordinary_one(scene):
    stage(scene)
    add_upright(CLOUD)
    shoot()
    assert bpy.data.scenes[0] == scene
    bpy.ops.scene.delete()
    bpy.context.view_layer.update()
    assert [other.name for other in bpy.data.scenes] == ["Scene"]
    assert not bpy.data.node_groups
    stage(bpy.context.scene)
    add_upright(OTHER)
    assert psnr(shoot(), expected(OTHER)) > 50


def test_objects_put_into_a_helper_scene_are_kept(scene):
    stage(scene)
    add_upright(CLOUD)
    shoot()
    helper = bpy.data.scenes[1]
    helper.collection.objects.link(bpy.data.objects.new("Mine", None))
    assert psnr(shoot(), PICTURE) > 50
    assert "Mine" in helper.objects


def two_layers(scene):
    """CLOUD in the first layer and OTHER in the second."""
    second = scene.view_layers.new("Second")
    for cloud, hidden_in in ((CLOUD, second), (OTHER, scene.view_layers[0])):
        scan, collection = add_upright(cloud), bpy.data.collections.new("Scans")
        scene.collection.children.link(collection)
        scene.collection.objects.unlink(scan)
        collection.objects.link(scan)
        hidden_in.layer_collection.children[collection.name].exclude = True
    return second


def test_each_view_layer_has_its_own_scans(scene):
    second = two_layers(stage(scene))
    tree = own_compositor(scene)
    layers = tree.nodes.new("CompositorNodeRLayers")
    layers.layer = second.name
    assert psnr(shoot(), INVERTED) > 35
    tree.links.new(layers.outputs["Image"], tree.nodes["Group Output"].inputs[0])
    assert psnr(shoot(), expected(OTHER)) > 50
    assert all(len(obj.users_scene) == 1 for obj in scene.objects)


def test_the_first_layer_in_use_is_the_picture(scene):
    two_layers(stage(scene))
    assert psnr(shoot(), PICTURE) > 50
    scene.view_layers[0].use = False
    assert psnr(shoot(), expected(OTHER)) > 50


def test_render_single_layer(scene):
    second = two_layers(stage(scene))
    scene.render.use_single_layer = True
    assert psnr(shoot(), PICTURE) > 50
    bpy.context.window.view_layer = second
    assert psnr(shoot(), expected(OTHER)) > 50


@pytest.mark.parametrize("meshes", [False, True])
def test_a_script_that_names_the_only_layer(scene, meshes):
    stage(scene)
    add_upright(CLOUD)
    add_far_card().hide_render = not meshes
    assert psnr(shoot(layer="ViewLayer"), PICTURE) > 48
    assert not notices.told


def test_a_layer_without_meshes_keeps_its_world(scene):
    second = two_layers(stage(scene, world=(0.2, 0.2, 0.2)))
    scene.world.keyframe_insert("color")
    card = add_far_card()
    scene.collection.objects.unlink(card)
    scene.collection.children[0].objects.link(card)
    tree = own_compositor(scene)
    layers = tree.nodes.new("CompositorNodeRLayers")
    layers.layer = second.name
    tree.links.new(layers.outputs["Image"], tree.nodes["Group Output"].inputs[0])
    assert psnr(shoot(), over(expected(OTHER), encode(np.full(3, 0.2)))) > 48


@pytest.mark.parametrize("name", ["Image", "Noisy Image"])
def test_the_splats_go_in_after_denoising(scene, name):
    stage(scene, CYCLES, world=(0.2, 0.2, 0.2)).cycles.samples = 1
    scene.cycles.use_denoising = scene.view_layers[0].cycles.denoising_store_passes = True
    add_upright(CLOUD)
    add_card((0.2, 0.2, 0.2), (0, 0, 3))
    tree = own_compositor(scene)
    denoise = tree.nodes.new("CompositorNodeDenoise")
    tree.links.new(tree.nodes["Render Layers"].outputs[name], denoise.inputs[0])
    tree.links.new(denoise.outputs[0], tree.nodes["Invert Color"].inputs["Color"])
    before = state(scene)["links"]
    bpy.ops.splat.add_render_setup()
    assert {("Denoise", "Splats"), ("Splats", "Invert Color")} < set(state(scene)["links"])
    tree.nodes["Invert Color"].mute = denoise.mute = True
    scene.cycles.use_denoising = name == "Noisy Image"
    assert psnr(shoot(), over(PICTURE, encode(np.full(3, 0.2)))) > 35
    bpy.ops.splat.remove_render_setup()
    assert state(scene)["links"] == before


def test_a_compositor_that_uses_no_picture_is_left_its_film(scene):
    stage(scene, CYCLES, world=(0.2, 0.2, 0.2)).view_layers[0].use_pass_mist = True
    add_upright(CLOUD)
    add_far_card()
    tree = own_compositor(scene)
    invert = tree.nodes["Invert Color"]
    tree.links.new(tree.nodes["Render Layers"].outputs["Mist"], invert.inputs["Color"])
    assert np.array_equal(shoot_meshes(scene), shoot())
    assert "no splats" in notices.told[0]


def test_a_script_that_names_a_layer_for_its_own_compositor(scene):
    second = two_layers(stage(scene))
    tree = own_compositor(scene)
    tree.nodes["Render Layers"].layer, tree.nodes["Invert Color"].mute = second.name, True
    assert psnr(shoot(layer=second.name), expected(OTHER)) > 50


@pytest.mark.parametrize("options", [{}, {"layer": "ViewLayer"}])
def test_a_script_gets_each_frames_own_world(scene, tmp_path, options):
    stage(scene).frame_end, scene.render.filepath = 3, f"{tmp_path}/"
    for frame in (1, 2, 3):
        scene.world.color = (frame / 10,) * 3
        scene.world.keyframe_insert("color", frame=frame)
    add_upright(CLOUD)
    add_card((0, 0, 0), (0, 0, -9))
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    bpy.ops.render.render(animation=True, scene=scene.name, **options)
    for frame in (1, 2, 3):
        wanted = over(PICTURE, encode(np.full(3, frame / 10)))
        assert psnr(read(tmp_path / f"000{frame}.png"), wanted) > 48


@pytest.mark.parametrize("kind", ["animation", "write_still"])
def test_a_named_layer_is_saved_right_or_not_at_all(scene, tmp_path, kind):
    two_layers(stage(scene))
    scene.frame_end, scene.render.filepath = 2, f"{tmp_path}/a"
    bpy.ops.render.render(layer="Second", **{kind: True})
    assert "layer=" in notices.told[0]
    assert not list(tmp_path.iterdir())
    scene.view_layers[0].use = False
    bpy.ops.render.render(layer="Second", **{kind: True})
    assert min(psnr(read(path), expected(OTHER)) for path in tmp_path.iterdir()) > 50


def forget_strip_camera(scene):
    """That of an earlier test's scene at the same address; see `helpers.haunted`."""
    shoot(scene)


def test_a_scan_in_another_scene_that_the_compositor_reads(scene):
    stage(scene)
    add_upright(CLOUD)
    final = stage(bpy.data.scenes.new("Final"))
    forget_strip_camera(scene)
    own_compositor(final).nodes["Render Layers"].scene = scene
    assert psnr(shoot(final), INVERTED) > 35


@pytest.mark.parametrize("how", ["strip", "compositor"])
@pytest.mark.parametrize("has_scan", [False, True])
def test_another_scene_without_scans_is_rendered(scene, how, has_scan):
    stage(scene)
    add_card(RED)
    other = scene.copy()
    forget_strip_camera(other)
    scene.collection.objects.unlink(bpy.context.object)
    if has_scan:
        add_upright(sheet(GREEN))
    if how == "strip":
        scene.sequence_editor_create().strips.new_scene("Shot", other, 1, 1)
    else:
        tree = own_compositor(scene)
        layers = tree.nodes.new("CompositorNodeRLayers")
        layers.scene = other
        tree.links.new(layers.outputs[0], tree.nodes["Group Output"].inputs[0])
    assert np.allclose(shoot()[MIDDLE][..., :3], encode(np.array(RED)), atol=0.01)


def test_no_helper_takes_the_place_of_a_scene_that_a_strip_rendered(scene):
    stage(scene)
    shots = [scene.copy() for _ in range(4)]
    strips = scene.sequence_editor_create().strips
    for channel, shot in enumerate(shots):
        strips.new_scene("Shot", shot, channel + 1, 1).blend_alpha = 0.5
    shoot()
    scene.sequence_editor_clear()
    addresses = {shot.as_pointer() for shot in shots}
    bpy.data.batch_remove(shots)
    assert not addresses & {helpers.new_helper().as_pointer() for _ in range(8)}


def test_a_helper_that_was_loaded_into_such_a_place_is_replaced(scene):
    stage(scene)
    add_upright(CLOUD)
    shoot()
    (helper,) = set(bpy.data.scenes) - {scene}
    helpers.haunted.add(helper.as_pointer())
    assert psnr(shoot(), PICTURE) > 48
    assert psnr(shoot(), PICTURE) > 48
    (helper,) = set(bpy.data.scenes) - {scene}
    assert helpers.is_sound(helper)


def test_a_scene_strip(scene):
    stage(scene)
    add_upright(CLOUD)
    edit = stage(bpy.data.scenes.new("Edit"))
    edit.view_layers[0].update()
    strip = edit.sequence_editor_create().strips.new_scene("Shot", scene, 1, 1)
    assert psnr(shoot(edit), PICTURE) > 48
    side = Camera.look_at((4, 0, 0), (0, 0, 0), (0, -1, 0), 50, CAMERA.size)
    strip.scene_camera = add_camera(scene, side)
    assert psnr(shoot(edit), expected(CLOUD, side)) > 48


@pytest.mark.parametrize("compositing", [False, True])
def test_a_strips_scan_keeps_its_colours_under_the_edits_view(scene, compositing):
    stage(scene).view_settings.view_transform = "AgX"
    scene.render.use_compositing = compositing
    add_upright(CLOUD)
    add_far_card()
    edit = stage(bpy.data.scenes.new("Edit"))
    edit.view_layers[0].update()
    edit.sequence_editor_create().strips.new_scene("Shot", scene, 1, 1)
    assert psnr(shoot(edit), PICTURE) > 48
    assert scene.render.use_compositing == compositing


def test_a_viewports_local_camera_serves_one_render(scene, viewport):
    stage(scene)
    add_upright(CLOUD)
    side = Camera.look_at((4, 0, 0), (0, 0, 0), (0, -1, 0), 50, CAMERA.size)
    viewport.space.use_local_camera = True
    viewport.space.camera = add_camera(scene, side)
    request.note_viewport(viewport.space)
    assert psnr(shoot(), expected(CLOUD, side)) > 50
    assert psnr(shoot(), PICTURE) > 50


def test_instances(scene):
    stage(scene)
    scan = add_upright(CLOUD)
    instance_collection(scan).location.x = 0.5
    moved = np.eye(4) + 0.5 * np.eye(4, k=3)
    assert psnr(shoot(), expected(CLOUD, matrix=moved)) > 50
    bpy.data.objects.remove(bpy.context.object)
    plane = scatter(scan, as_instance=True)
    corners = [np.eye(4) + np.outer((*v.co, 0), (0, 0, 0, 1)) for v in plane.data.vertices]
    assert psnr(shoot(), render([(CLOUD, corner) for corner in corners], CAMERA)) > 40


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("what", ["objects", "scenes"])
@pytest.mark.parametrize("rendered", [False, True])
def test_append_and_link(scene, tmp_path, link, what, rendered):
    stage(scene).name = "Scan"
    add_upright(CLOUD)
    add_far_card()
    rendered and shoot()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=link) as (_, wanted):
        setattr(wanted, what, ["Scan"])
    if what == "objects":
        scene = stage(bpy.context.scene)
        scene.collection.objects.link(wanted.objects[0])
        add_far_card()
    else:
        (scene,) = wanted.scenes
    assert psnr(shoot(scene), PICTURE) > 48


def test_undo(scene):
    stage(scene)
    add_far_card()
    bpy.ops.ed.undo_push()
    before = state(scene)
    add_upright(CLOUD)
    bpy.ops.ed.undo_push()
    shoot()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert psnr(shoot(), PICTURE) > 48
    bpy.ops.ed.undo()
    assert state(bpy.context.scene) == before
    bpy.ops.ed.redo()
    bpy.ops.ed.redo()
    assert psnr(shoot(), PICTURE) > 48


def test_no_old_picture_shows_once_the_add_on_is_disabled(scene):
    stage(scene)
    add_upright(CLOUD)
    shoot()
    splat_addon.unregister()
    try:
        assert not shoot()[..., :3].any()
    finally:
        splat_addon.register()
    assert psnr(shoot(), PICTURE) > 50


def test_a_file_saved_in_mid_render_gets_its_settings_back(scene, tmp_path):
    stage(scene)
    add_upright(CLOUD)
    add_far_card()
    shoot()
    before = state(scene)
    setup.prepare(scene, request.Request(scene))
    assert scene.render.film_transparent
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "busy.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "busy.blend"))
    assert state(bpy.context.scene) == before
    assert psnr(shoot(), PICTURE) > 48


@pytest.mark.parametrize("meshes_at_first", [False, True])
def test_without_the_add_on_meshes_render_and_scans_survive(scene, tmp_path, meshes_at_first):
    stage(scene, CYCLES, world=(0.1, 0.2, 0.3))
    add_upright(CLOUD)
    card = add_card((1, 0, 0))
    wanted = shoot_meshes(scene)
    card.hide_render = not meshes_at_first
    shoot()
    card.hide_render, scene.render.filepath = False, str(tmp_path / "bare")
    path = tmp_path / "scene.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    script = (
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\n"
        "bpy.ops.render.render(write_still=True)\n"
        "bpy.ops.wm.save_mainfile()"
    )
    assert run_blender(script, path).wait(120) == 0
    assert psnr(read(tmp_path / "bare.png"), wanted) > 60
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.data.objects["Plane"].hide_render = True
    bpy.data.worlds["World"].node_tree.nodes["Background"].inputs["Strength"].default_value = 0
    assert psnr(shoot(), PICTURE) > 50

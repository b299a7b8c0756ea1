"""Crops, grades, effects and tints: the viewport's picture, and the export that must match it."""

import re
from dataclasses import replace
from pathlib import Path

import bpy
import gpu
import node_trees
import numpy as np
import pytest
import reference
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reference import psnr, random_cloud
from stills import shown_cloud

from splat_addon import formats
from splat_addon.cloud import rows
from splat_addon.errors import ModifierError
from splat_addon.render import Camera, Generator, Modifier, Renderer
from splat_addon.render.effects.library import EFFECTS
from splat_addon.scene import storage
from splat_addon.scene.attributes import Field
from splat_addon.scene.editing import select_only
from splat_addon.scene.gather import render_settings
from splat_addon.scene.looks import highlights, scripts
from splat_addon.scene.looks.attached import attach, detach
from splat_addon.scene.looks.crops import add_crop
from splat_addon.scene.looks.generated import add_box
from splat_addon.scene.looks.recipe import recipe_of
from splat_addon.scene.nodes import Value, with_attribute
from splat_addon.scene.tools.selection import select
from splat_addon.scene.viewport import Display, Painter, Survey, Tools
from splat_addon.scene.viewport.regions import regions

CAMERA = Camera.look_at((1, -4, 1.5), (0, 0, 0), (0, 0, 1), 40, (96, 64))
SAME = 45  # dB: what packing the splats for the GPU costs
OTHER = 35
PAINT = """
uniform vec3 color = vec3(0.0, 1.0, 0.0); // [color] All of it
Splat modify(Splat splat, Context context)
{
  splat.color = color;
  return splat;
}
"""
BALL = """
Splat generate(Context context)
{
  return Splat(vec3(0.0), splat_axes(vec4(0.0, 0.0, 0.0, 1.0), vec3(0.2)), vec3(1.0), 0.5);
}
"""


class Viewport:
    """Looks at the scene only when told of a change, as a real one does."""

    def __init__(self, device):
        self.survey, self.view = Survey(device), Renderer(device).view()

    def __call__(self, space=None):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        self.survey.refresh(depsgraph, space)
        settings = render_settings(depsgraph.scene, space=space)
        return self.view.draw(self.survey.collection, CAMERA, settings).color.read()


@pytest.fixture
def see(device):
    return Viewport(device)


def baked():
    """The reference renderer's picture of every instance's shown cloud."""
    depsgraph, placed = bpy.context.evaluated_depsgraph_get(), []
    for entry in depsgraph.object_instances:
        if storage.holds_splats(entry.object.data):
            cloud = shown_cloud(entry.object, entry.matrix_world, depsgraph, entry.parent)
            placed.append((cloud, np.array(entry.matrix_world)))
    return reference.render(placed, CAMERA)


def shown(scan):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return shown_cloud(scan.evaluated_get(depsgraph), scan.matrix_world, depsgraph)


def slab(scan, x=0.0, **options):
    """A crop that holds the world's X from x − 1 to x."""
    shape = add_crop([scan], np.diag([0.5, 9, 9, 1]), **options)
    shape.location.x = x - 0.5
    return shape


def part(scan, low, high):
    """The reference picture of the stored splats between two values of the world's X."""
    cloud, matrix = storage.load(scan.data), np.array(scan.matrix_world)
    x = cloud.positions @ matrix[0, :3] + matrix[0, 3]
    kept = rows.take(cloud, np.flatnonzero((low < x) & (x < high)))
    return reference.render([(kept, matrix)], CAMERA)


def mean_color(picture):
    return picture[..., :3].sum(axis=(0, 1)) / picture[..., 3].sum()


def test_the_exported_file_is_the_viewports_picture(add, see, tmp_path):
    scan = add(600)
    scan.location, scan.rotation_euler, scan.scale = (0.2, 0, 0.1), (0.3, 0.5, 1), [1.2] * 3
    plain = see()
    select_only(bpy.context, [scan])
    bpy.ops.splat.add_crop(softness=0.5)
    bpy.context.object.rotation_euler.z = 0.6
    bpy.ops.splat.add_crop(shape="SPHERE", keep="OUTSIDE", softness=0.3)
    bpy.context.object.location.y = -0.6
    values = {"exposure": 0.6, "temperature": 0.5, "tint": -0.4, "saturation": 1.4}
    for name, value in {**values, "contrast": 1.3, "opacity": 0.8, "size": 1.3}.items():
        setattr(scan.splats, name, value)
    picture = see()
    assert psnr(picture, plain) < 25
    select_only(bpy.context, [scan])
    bpy.ops.export_scene.splat(filepath=str(tmp_path / "out.ply"))
    assert 100 < len(formats.read(tmp_path / "out.ply")) < 590
    bpy.data.objects.remove(scan)
    bpy.ops.import_scene.splat(filepath=str(tmp_path / "out.ply"))
    assert psnr(see(), picture) > SAME
    assert psnr(baked(), picture) > SAME


def test_a_plain_scan_has_no_modifier_and_exports_untouched(add, see):
    cloud = random_cloud(50)
    cloud.opacities[0] = 0
    scan = add(cloud)
    see()
    assert see.survey.collection.pairs[0][1].look.modifiers == ()
    assert all(map(np.array_equal, rows.planes(shown(scan)), rows.planes(cloud)))


def test_a_new_crop_fits_the_bulk_and_follows_its_scan(add):
    cloud = random_cloud(500)
    cloud.positions[:5] += 100
    scan = add(cloud)
    scan.location, scan.scale = (5, 0, 0), (1, 2, 3)
    select_only(bpy.context, [scan])
    bpy.ops.splat.add_crop()
    shape = bpy.context.object
    assert shape.scale[:] == pytest.approx((1.1, 3.3, 2.2), rel=0.06)
    scan.location, scan.rotation_euler = (-20, 3, 1), (1, 2, 3)
    assert np.array_equal(shown(scan).positions, cloud.positions[5:])


def test_dragging_a_crop_uploads_no_splats(add, see, device):
    scan = add(300)
    shape = slab(scan)
    see()
    uploads, collection = device.uploads, see.survey.collection
    for x in (0.3, 0.7):
        shape.location.x = x - 0.5
        assert psnr(see(), part(scan, x - 1, x)) > SAME
    shape.empty_display_size = 0.5
    assert psnr(see(), part(scan, -0.05, 0.45)) > SAME
    assert (device.uploads, see.survey.collection) == (uploads, collection)


@pytest.mark.parametrize("hidden", ["shown", "disabled", "excluded"])
def test_an_animated_crop_works_however_it_is_hidden(add, see, scene, hidden):
    scan = add(300)
    shape = slab(scan)
    shape.parent = None
    for frame, x in ((1, -0.5), (9, 0.2)):
        shape.location.x = x
        shape.keyframe_insert("location", frame=frame)
    shape.hide_viewport = hidden == "disabled"
    if hidden == "excluded":
        scene.collection.children.link(aside := bpy.data.collections.new("Aside"))
        scene.collection.objects.unlink(shape)
        aside.objects.link(shape)
        bpy.context.view_layer.layer_collection.children["Aside"].exclude = True
    for frame, x in ((1, 0), (9, 0.7)):
        scene.frame_set(frame)
        assert psnr(see(), part(scan, x - 1, x)) > SAME


@pytest.mark.parametrize("how", ["delete", "remove", "clear", "disable"])
def test_a_crop_that_is_gone_crops_nothing(add, see, how, console):
    scan = add(300)
    shape = slab(scan)
    assert psnr(see(), part(scan, -9, 9)) < OTHER
    if how == "delete":
        select_only(bpy.context, [shape])
        bpy.ops.object.delete()
    elif how == "remove":
        bpy.data.objects.remove(shape)
    elif how == "clear":
        scan.splats.crops[0].object = None
    else:
        scan.splats.crops[0].enabled = False
    assert psnr(see(), part(scan, -9, 9)) > SAME
    assert len(shown(scan)) == 300
    assert console() == ""


def test_a_duplicate_of_a_crop_crops_too(add, see):
    scan = add(300)
    select_only(bpy.context, [slab(scan, 1, keeps_inside=False)])
    bpy.ops.object.duplicate()
    bpy.context.object.location.x = -1
    assert psnr(see(), part(scan, -0.5, 0)) > SAME
    scan.splats.crops[1].object = None
    bpy.context.object.location.y = 1
    assert psnr(see(), part(scan, -9, 0)) > SAME


def test_a_duplicate_of_a_scan_and_its_crop_stands_alone(add):
    scan = add(300)
    shape = slab(scan)
    count = len(shown(scan))
    select_only(bpy.context, [shape, scan])
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    twin.location.x, shape.location.x = 7, 50
    assert (len(shown(scan)), len(shown(twin))) == (0, count)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_of_a_scan_alone_takes_its_crop_along(add, linked):
    scan = add(300)
    shape = slab(scan)
    count = len(shown(scan))
    select_only(bpy.context, [scan])
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    twin.location.x = 7
    assert (len(shown(scan)), len(shown(twin)), len(twin.children)) == (count, count, 1)
    twin.splats.crops[0].object = shape
    assert (len(shown(twin)), len(bpy.data.objects)) == (0, 4)


@pytest.mark.parametrize("link", [False, True], ids=["appended", "made local"])
def test_a_crop_that_comes_outside_all_collections_crops(add, tmp_path, link):
    scan, path = add(300), str(tmp_path / "library.blend")
    slab(scan)
    count = len(shown(scan))
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(path, link=link) as (_, loaded):
        loaded.objects = ["Scan"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    bpy.ops.object.make_local(type="ALL")
    assert len(shown(bpy.data.objects["Scan"])) == count
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.revert_mainfile()
    assert len(shown(bpy.data.objects["Scan"])) == count < 300


def test_the_crop_of_an_appended_hidden_scan_can_be_deleted(add, tmp_path):
    scan, path = add(300), str(tmp_path / "library.blend")
    slab(scan)
    scan.hide_viewport = True
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.append(directory=f"{path}/Scene/", filename="Scene")
    (shape,) = bpy.data.objects["Scan"].children
    shape.users_collection[0].objects.unlink(shape)
    assert not bpy.data.objects["Scan"].splats.crops[0].exists


def test_one_empty_splits_two_scans(add):
    first, second = add(300), add(300)
    shape = slab(first)
    select_only(bpy.context, [second, shape])
    bpy.ops.splat.use_crop(keep="OUTSIDE")
    assert 0 < len(shown(first)) == 300 - len(shown(second)) < 300


def test_a_linked_scan_brings_its_look(add, see, tmp_path):
    scan = add(300)
    slab(scan)
    select_only(bpy.context, [slab(scan, keeps_inside=False)])
    bpy.ops.object.delete()
    scan.splats.exposure, scan.splats.effects.wave.enabled = 1, True
    picture, path = see(), str(tmp_path / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = ["Scan"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    assert psnr(see(), picture) > 60
    select_only(bpy.context, linked.objects)
    with pytest.raises(RuntimeError, match="Scan is linked"):
        bpy.ops.splat.add_crop()
    own = linked.objects[0].override_create(remap_local_usages=True)
    own.splats.crops[0].enabled = False
    assert len(shown(own)) == 300


def test_instances_look_as_their_scan_and_take_their_instancers_look_too(add, see):
    scan = add(300)
    slab(scan)
    scan.splats.temperature = 1
    count = len(shown(scan))
    instancer = node_trees.instance_collection(scan)
    instancer.location.x = 0.8
    picture = see()
    assert psnr(picture, baked()) > SAME
    assert psnr(picture, part(scan, -9, 9)) < OTHER
    depsgraph = bpy.context.evaluated_depsgraph_get()
    assert len(shown_cloud(scan.evaluated_get(depsgraph), np.eye(4), depsgraph)) == count
    slab(instancer, 0.3)
    instancer.splats.saturation = 0
    assert np.ptp(mean_color(see())) < 0.01
    assert see()[..., 3].sum() < 0.8 * picture[..., 3].sum()
    assert psnr(see(), baked()) > SAME


def test_a_crop_cuts_across_what_nodes_scatter(add, see):
    scan = add(100)
    plane = node_trees.scatter(scan, as_instance=False)
    scan.hide_viewport = True
    select_only(bpy.context, [plane])
    whole = see()
    bpy.ops.splat.add_crop()
    assert bpy.context.object.scale[:] == pytest.approx((2.1, 2.1, 1.05), abs=0.15)
    bpy.context.object.scale, bpy.context.object.location = (1, 9, 9), (1, 0, 0)
    picture = see()
    assert picture[:, :25, 3].sum() < 0.01 * whole[:, :25, 3].sum()
    assert psnr(picture, baked()) > SAME


@pytest.mark.parametrize("name", EFFECTS)
def test_an_effect_is_exported_as_it_is_drawn(add, see, name):
    scan = add(400, sh_degree=1)
    slab(scan, 0.6)
    scan.scale, scan.splats.contrast = (1.2, 1, 0.8), 1.2
    plain = see()
    getattr(scan.splats.effects, name).enabled = True
    scan.splats.effects.wave.height = 0.1
    assert psnr(see(), plain) < OTHER
    assert psnr(see(), baked()) > SAME - 3


@pytest.mark.parametrize(("name", "gone", "whole"), [("reveal", 0, 1), ("dissolve", 1, 0)])
def test_progress_runs_between_nothing_and_all(add, see, scene, name, gone, whole):
    cloud = random_cloud(300)
    cloud.positions[:2], cloud.scales[:2] = [(0, 2, 20), (0, -4, 30)], 1
    effect = getattr(add(cloud).splats.effects, name)
    plain, effect.enabled = see(), True
    for frame, effect.progress in ((1, gone), (5, whole)):
        effect.keyframe_insert("progress", frame=frame)
    scene.frame_set(1)
    assert see().max() == 0
    scene.frame_set(5)
    assert psnr(see(), plain) > 70


def test_a_wave_moves_with_the_timeline_without_keyframes(add, see, scene):
    add(300).splats.effects.wave.enabled = True
    first = see()
    scene.frame_set(13)
    assert psnr(see(), first) < OTHER
    scene.frame_set(49)
    assert psnr(see(), first) > 60


def test_sparkles_sort_with_the_scans(add, see, scene):
    select_only(bpy.context, [add(200)])
    plain = see()
    bpy.ops.splat.add_generator(generator="SPARKLE")
    sparkle = bpy.context.object.splats.effects.sparkle
    sparkle.count, sparkle.size = 150, 0.08
    bpy.context.object.scale.x = 1.5
    scene.frame_set(20)
    assert psnr(see(), plain) < OTHER
    assert see.survey.collection.count == 350
    assert psnr(see(), baked()) > SAME - 3


def test_a_mesh_cuts_splats_that_leave_their_box(add, see):
    scan = add(50)
    scan.scale = [0.1] * 3
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=(1.3, 0, 0))

    def is_tested():
        see()
        return see.survey.boxes.overlaps(CAMERA)[0] is not None

    assert not is_tested()
    for group, name, on, off in (
        (scan.splats, "size", 20, 1),
        (scan.splats.effects.dissolve, "enabled", True, False),
    ):
        setattr(group, name, on)
        assert is_tested()
        setattr(group, name, off)
        assert not is_tested()
    attach(bpy.context.scene, Modifier(PAINT)())
    assert is_tested()


def test_a_text_is_drawn_with_controls_and_its_errors_name_the_line(add, see):
    scan = add(200)
    scan.splats.exposure = -1
    plain = see()
    select_only(bpy.context, [scan])
    bpy.ops.splat.new_script()
    script = scan.splats.effects.script
    assert psnr(see(), plain) < OTHER

    def type_in(source):
        script.text.from_string(source)
        scripts.look_again()
        scripts.look_again()
        return see()

    type_in(PAINT)
    script.uniforms["color"] = (1.0, 0.0, 0.0)
    scan.update_tag()
    assert mean_color(see()) == pytest.approx((1, 0, 0), abs=0.01)
    assert scripts.error_of(script.effect) is None
    assert psnr(type_in(PAINT.replace("= color", "= colour")), plain) > 70
    assert "Effect.glsl, line 5" in scripts.error_of(script.effect)
    with pytest.raises(ModifierError, match="line 5"):
        shown(scan)
    assert psnr(type_in("uniform float color;"), plain) > 70
    assert "modify" in scripts.error_of(script.effect)
    script.count, scan.splats.exposure = 1, 0
    assert type_in(BALL)[32, 48] == pytest.approx([0.5] * 4, abs=0.03)


def test_scripts_attach_to_an_object_a_scene_or_a_viewport(add, see, scene, viewport):
    scan, paint = add(200), Modifier(PAINT)
    plain = see()
    attach(scan, paint(color=(1, 0, 0)))
    assert mean_color(see()) == pytest.approx((1, 0, 0), abs=0.01)
    attach(scene, paint())
    attach(viewport.space, paint(color=(0, 0, 1)))
    assert mean_color(see(viewport.space)) == pytest.approx((0, 0, 1), abs=0.01)
    assert mean_color(see()) == pytest.approx((0, 1, 0), abs=0.01)
    for target in (scan, scene, viewport.space):
        detach(target)
    assert psnr(see(viewport.space), plain) > 70
    scan.hide_viewport = True
    attach(add_box(bpy.context, "Ball"), generator=Generator(BALL)(), count=2)
    assert see()[32, 48, 3] == pytest.approx(0.75, abs=0.03)


def test_each_scan_gets_a_tint_of_its_own_which_is_not_exported(add, see, scene):
    scans = add(200), add(200)
    scans[0].location.x, scans[1].location.x = -1.5, 1.5
    plain, scene.splats.view_mode = see(), "SCANS"
    left, right = map(mean_color, np.hsplit(see(), 2))
    assert abs(left - right).max() > 0.3
    assert psnr(baked(), plain) > SAME


def test_a_selection_and_a_preview_are_tinted_with_no_upload(add, see, device, viewport):
    cloud = random_cloud(301, sh_degree=0)
    scan = add(replace(cloud, sh=cloud.sh * 0))
    chosen = cloud.positions[:, 0] > 0
    plain, uploads = see(), device.uploads
    scan.data.attributes.new(".selection", "BOOLEAN", "POINT").data.foreach_set("value", chosen)
    select_only(bpy.context, [scan])
    bpy.ops.object.mode_set(mode="EDIT")

    def tinted_sides():
        picture = see(viewport.space)
        return [np.ptp(mean_color(side)) > 0.2 for side in (picture[:, :36], picture[:, 60:])]

    assert tinted_sides() == [False, True]
    bpy.ops.pointcloud.select_all(action="INVERT")
    assert tinted_sides() == [True, False]
    bpy.ops.pointcloud.select_all(action="SELECT")
    assert tinted_sides() == [True, True]
    bpy.ops.object.mode_set(mode="OBJECT")
    assert psnr(see(), plain) > 70
    highlights.preview(scan, chosen)
    assert tinted_sides() == [False, True]
    highlights.preview(scan, None)
    assert psnr(see(), plain) > 70
    assert device.uploads == uploads


def test_a_scan_overrides_a_camera_which_overrides_the_scene(add, see, scene):
    scan = add(200)
    bpy.ops.object.camera_add()
    camera = bpy.context.object
    scene.splats.blur, scene.splats.projection, scene.splats.falloff = 1, "HTGS", 0.5
    camera.data.splats.blur = 2
    assert render_settings(scene, camera=camera).blur == 1
    camera.data.splats.use_blur = True
    found = render_settings(scene, camera=camera)
    assert (found.blur, found.projection, found.falloff) == (2, "HTGS", 0.5)
    scene.splats.projection, scene.splats.falloff = "EWA", 1
    assert psnr(see(), part(scan, -9, 9)) < OTHER
    scan.splats.use_blur = True
    assert psnr(see(), part(scan, -9, 9)) > SAME


def test_undo_takes_back_a_crop_and_its_deletion(add, see):
    select_only(bpy.context, [add(300)])
    plain = see()
    bpy.ops.ed.undo_push()
    bpy.ops.splat.add_crop(keep="OUTSIDE", shape="SPHERE")
    bpy.context.object.scale = [1] * 3
    holed = see()
    bpy.ops.ed.undo_push()
    bpy.ops.object.delete()
    bpy.ops.ed.undo_push()
    assert psnr(see(), plain) > 70 > OTHER > psnr(holed, plain)
    for picture in (holed, plain):
        bpy.ops.ed.undo()
        assert psnr(see(), picture) > 70


def test_an_edit_after_a_selection_is_drawn(add, see):
    scan = add(100)
    select_only(bpy.context, [scan])
    bpy.ops.object.mode_set(mode="EDIT")
    see()
    bpy.ops.pointcloud.select_all(action="DESELECT")
    assert see()[..., 3].max() > 0.5
    scan.data.attributes["radiance:base"].data.foreach_set("vector", np.zeros(400, "f4"))
    scan.data.update_tag()
    assert see()[..., 3].max() == 0


def test_an_edit_together_with_a_selection_is_drawn(add, see):
    scan = add(100)
    select_only(bpy.context, [scan])
    bpy.ops.object.mode_set(mode="EDIT")
    select(scan.data, np.arange(100) == 41)
    see()
    uploaded = see.survey.collection.pairs[0][0]
    scan.data.attributes["radiance:base"].data[41].vector[3] = 0
    select(scan.data, np.zeros(100, bool))
    see()
    assert see.survey.collection.pairs[0][0] is not uploaded


def test_a_hidden_crop_outlives_clearing_the_scans_animation(add, see, scene):
    scan = add(300)
    shape = slab(scan)
    shape.keyframe_insert("location", frame=1)
    shape.location.x += 0.5
    shape.keyframe_insert("location", frame=2)
    shape.hide_viewport = True
    scan.animation_data_clear()
    see()
    scene.frame_set(2)
    assert psnr(see(), part(scan, -0.5, 0.5)) > SAME


def test_nodes_can_store_the_colour_and_the_opacity(add, see):
    scan = add(100, sh_degree=0)
    cloud = storage.load(scan.data)
    cloud.sh[:], cloud.opacities[:] = (1, 0, 2), 0.5
    base = Field(storage.BASE.name, "FLOAT_COLOR")
    node_trees.modify(
        scan, lambda _, points: with_attribute(Value(points), base, (1, 0, 2, 0.5)).socket
    )
    wanted = reference.render([(cloud, scan.matrix_world)], CAMERA)
    assert psnr(see(), wanted) > SAME
    select_only(bpy.context, [scan])
    bpy.ops.object.modifier_apply(modifier=scan.modifiers[0].name)
    bpy.ops.splat.apply_transform()
    assert psnr(see(), wanted) > SAME


def test_the_manuals_examples(add, see):
    page = (Path(__file__).parents[2] / "docs/effects.md").read_text()
    (glsl,), (python,) = (re.findall(rf"```{x}\n(.*?)```", page, re.S) for x in ("glsl", "python"))
    select_only(bpy.context, [scan := add(100)])
    exec(python, {})
    scripts.add_example(scan).from_string(glsl)
    assert psnr(see(), baked()) > SAME - 3
    assert len(see.survey.collection.pairs[0][1].look.modifiers) == 5
    assert not see.view.errors


NUMBERS = st.sampled_from(["", "0", "-3", "0.5", "1e40", "nan", "-inf", "vec2(1, 2)", "x", "1,2,3"])
UNIFORMS = st.builds(
    "uniform {} {} = {}; // [{}..{} {}] Tip".format,
    st.sampled_from(["float", "int", "vec2", "vec3", "vec4", "bool"]),
    st.sampled_from(["a", "name", "time", "values", "é", "long" * 20]),
    NUMBERS,
    NUMBERS,
    NUMBERS,
    st.sampled_from(["", "color", "direction", "distance", "angle"]),
)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=HealthCheck)
@given(st.lists(UNIFORMS, max_size=2))
def test_any_uniform_is_a_control_or_an_error(add, lines):
    scan = bpy.data.objects.get("Scan") or add(10)
    script = scan.splats.effects.script
    (script.text or scripts.add_example(scan)).from_string("\n".join([*lines, PAINT]))
    script.add_controls()
    scan.update_tag()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    recipe = recipe_of(scan.evaluated_get(depsgraph), depsgraph)
    assert len(recipe.effects) + len(recipe.errors) == 1


def test_reserved_buffers_stay_until_compact(add, scene, device, monkeypatch):
    add(100)
    monkeypatch.setattr(regions, "tools", tools := Tools(device))
    painter, target = Painter(tools, Survey(device)), gpu.types.GPUOffScreen(32, 32)
    bpy.ops.object.camera_add(location=(0, 0, 5))

    def scratch_bytes():
        depsgraph, eye = bpy.context.evaluated_depsgraph_get(), bpy.context.object
        eye.location.x += 0.1
        matrices = eye.matrix_world.inverted(), eye.calc_matrix_camera(depsgraph)
        with target.bind():
            painter.paint(depsgraph, *matrices, Display(overlays=False))
        return tools.renderer.nbytes

    fitted, scene.splats.reserve = scratch_bytes(), 200_000
    assert scratch_bytes() > fitted + 200_000 * 32
    bpy.ops.splat.compact()
    assert (scratch_bytes(), scene.splats.reserve) == (fitted, 0)

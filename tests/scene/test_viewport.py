"""A viewport's whole redraw, on an offscreen framebuffer, against the reference renderer."""

import gc
import threading
import time
from dataclasses import replace

import bpy
import gpu
import node_trees
import numpy as np
import pytest
import ray_reference
import reference
from mathutils import Matrix, Quaternion

import splat_addon
from splat_addon.errors import SplatError
from splat_addon.render import Camera, SplatData, stereo_pair
from splat_addon.render.devices.blender import blender_device
from splat_addon.scene import storage
from splat_addon.scene.editing import select_only
from splat_addon.scene.gather import Gatherer
from splat_addon.scene.viewport import Display, Painter, Survey, Tools, meter
from splat_addon.scene.viewport.boxes import Boxes, world_corners
from splat_addon.scene.viewport.display import GAMMA, display_of
from splat_addon.scene.viewport.mesh_depth import MeshDepth
from splat_addon.scene.viewport.regions import regions
from splat_addon.scene.viewport.sight import Sight, sight_of
from splat_addon.ui.panels import statistics

SIZE = 96, 64
PLAIN = Display()
ORANGE = (1.0, 0.6, 0.2)
OUTLINED = Display(outlines=True, active_color=ORANGE, selected_color=ORANGE)


class Screen:
    """A region of a viewport that looks down from 5 units above the origin."""

    def __init__(self, tools):
        self.painter = Painter(tools, Survey(tools.device))
        self.colors = gpu.types.GPUTexture(SIZE, format="RGBA16F")
        self.depths = gpu.types.GPUTexture(SIZE, format="DEPTH_COMPONENT32F")
        self.framebuffer = gpu.types.GPUFrameBuffer(color_slots=self.colors, depth_slot=self.depths)
        bpy.ops.object.camera_add(location=(0, 0, 5))
        self.eye = bpy.context.active_object

    def matrices(self):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        projection = self.eye.calc_matrix_camera(depsgraph, x=SIZE[0], y=SIZE[1])
        return self.eye.matrix_world.inverted(), projection

    def redraw(self, display=PLAIN, behind=(0, 0, 0), depth=1.0, sight=None):
        """What the screen shows, top row first."""
        depsgraph = bpy.context.evaluated_depsgraph_get()
        with self.framebuffer.bind():
            self.framebuffer.clear(color=(*np.power(behind, GAMMA), 1), depth=depth)
            if display.has_depth and any(obj.type == "MESH" for obj in bpy.data.objects):
                meshes = MeshDepth()
                meshes.refresh(1, depsgraph, None)
                meshes.draw(self.framebuffer, *self.matrices())
            self.painter.paint(depsgraph, *self.matrices(), display, None, sight)
            light = self.framebuffer.read_color(0, 0, *SIZE, 4, 0, "FLOAT")
        return np.asarray(light).ravel("K").reshape(*SIZE[::-1], 4)[::-1, :, :3] ** (1 / GAMMA)

    def expected(self, limits=None):
        camera = Camera.from_gl(*self.matrices(), SIZE)
        scans = [obj for obj in bpy.data.objects if obj.type == "POINTCLOUD"]
        placed = [(storage.load(obj.data), obj.matrix_world) for obj in scans]
        return reference.render(placed, camera, limits)


@pytest.fixture
def screen(device):
    return Screen(Tools(device))


def add_card(left, right, bottom, top, z=0.0):
    """A rectangle whose edges, at z = 0, lie on these pixel boundaries (from the top left)."""
    unit = 5 * 36 / 50 / SIZE[0]
    xs, ys = [(x - 48) * unit for x in (left, right)], [(32 - y) * unit for y in (bottom, top)]
    mesh = bpy.data.meshes.new("Card")
    mesh.from_pydata([(x, y, z) for x in xs for y in ys], [], [(0, 1, 3, 2)])
    obj = bpy.data.objects.new("Card", mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def limits_at(rows, columns, depth=5.0):
    limits = np.full(SIZE[::-1], np.inf)
    limits[rows, columns] = depth
    return limits


@pytest.mark.parametrize("lens", [{}, {"type": "ORTHO"}, {"shift_x": 0.2, "shift_y": -0.1}])
def test_over_black_the_screen_shows_the_trained_picture(add, screen, lens):
    add(300)
    other = add(200, seed=1, sh_degree=1)
    other.location, other.scale = (0.5, 0.2, 0), (-1, 0.6, 1.3)
    for name, value in lens.items():
        setattr(screen.eye.data, name, value)
    assert reference.psnr(screen.redraw(), screen.expected()) > 45


@pytest.mark.parametrize(
    ("behind", "known", "least"),
    [((0.24, 0.24, 0.24), True, 45), ((0.9, 0.8, 1), True, 45), ((0.6, 0.6, 0.6), False, 27)],
)
def test_thin_splats_blend_as_trained(add, screen, behind, known, least):
    """Exactly where the backdrop is known. Elsewhere a line in light has to stand for a curve."""
    add(300)
    shown = screen.redraw(Display(backdrop=behind) if known else PLAIN, behind)
    splats = screen.expected()
    assert reference.psnr(shown, splats[..., :3] + (1 - splats[..., 3:]) * behind) > least


@pytest.mark.parametrize("display", [PLAIN, Display(overlays=False, has_depth=False)])
@pytest.mark.parametrize("orthographic", [False, True])
def test_a_mesh_hides_the_splats_behind_it_but_for_its_rim(add, screen, display, orthographic):
    add(500)
    add_card(30, 52, 36, 14)
    if orthographic:
        screen.eye.data.type, screen.eye.data.ortho_scale = "ORTHO", 3.6
    shown = screen.redraw(display)
    assert reference.psnr(shown, screen.expected(limits_at(slice(15, 35), slice(31, 51)))) > 45
    assert reference.psnr(shown, screen.expected()) < 35


@pytest.mark.parametrize("projection", ["3DGUT", "HTGS", "RAYGS"])
def test_a_ray_method_is_cut_at_each_pixels_own_depth(scene, add, screen, projection):
    scene.splats.projection = projection
    cloud = reference.random_cloud(100, size=0.2)
    add(cloud).rotation_euler = (0, 0, 0)
    add_card(-50, 150, 100, -50)
    camera, limits = Camera.from_gl(*screen.matrices(), SIZE), np.full(SIZE[::-1], 5.0)
    assert reference.psnr(screen.redraw(), ray_reference.render(cloud, camera, limits)[0]) > 45


def test_a_panorama_is_cut_by_distance(scene, add, screen):
    scene.splats.projection = "3DGUT"
    cloud = reference.random_cloud(200)
    add(cloud).rotation_euler = (0, 0, 0)
    add_card(-5000, 5000, 5000, -5000, z=-0.2)
    screen.eye.location.z = 0.3
    lens = {"panorama": "EQUIRECTANGULAR", "focal": (48 / np.pi, 64 / np.pi)}
    camera = replace(Camera.from_gl(*screen.matrices(), SIZE), **lens)
    limits = 0.5 / camera.rays()[..., 2].clip(1e-9)
    wanted, _ = ray_reference.render(cloud, camera, limits, by_distance=True)
    shown = screen.redraw(sight=Sight(camera))
    assert reference.psnr(shown, wanted) > 40
    assert reference.psnr(shown, ray_reference.render(cloud, camera, by_distance=True)[0]) < 30


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_both_eyes_come_from_one_frame_and_then_rest(scene, add, screen, sorter):
    scene.splats.sorter, scene.splats.order = sorter, "DEPTH"
    add(300, sh_degree=0)
    head = Camera.from_gl(*screen.matrices(), SIZE)
    eyes = stereo_pair(*(replace(head, eye=(x, 0, 5)) for x in (-0.2, 0.2)))
    made = []
    for eye in eyes * 2:
        screen.eye.location = eye.eye
        shown = screen.redraw(sight=Sight(eye))
        assert reference.psnr(shown, screen.expected()) > 45
        made.append(screen.painter.tools.renderer.frames[screen.painter.view])
    assert all(frame is made[0] for frame in made)
    assert screen.painter.view.frames == 2


def sight_in(viewport):
    """And the camera of Blender's own matrices."""
    bpy.context.view_layer.update()
    data, region = viewport.space.region_3d, viewport.region
    size = region.width, region.height
    with bpy.context.temp_override(area=viewport.area, region=region):
        data.update()
        sight = sight_of(bpy.context, bpy.context.evaluated_depsgraph_get(), size)
    return sight, Camera.from_gl(data.view_matrix, data.window_matrix, size)


@pytest.mark.parametrize("fit", ["AUTO", "VERTICAL"])
def test_a_stereo_camera_lies_in_the_region_as_blenders_does(scene, screen, viewport, fit):
    data, lens = viewport.space.region_3d, screen.eye.data
    scene.camera, scene.render.use_multiview, scene.render.pixel_aspect_x = screen.eye, True, 1.2
    lens.sensor_fit, lens.shift_x, lens.shift_y = fit, 0.1, -0.2
    data.view_perspective, data.view_camera_zoom = "CAMERA", 7
    data.view_camera_offset = 0.1, 0.05
    sight, theirs = sight_in(viewport)
    assert sight.camera.partner.eye[0] == pytest.approx(lens.stereo.interocular_distance)
    assert np.allclose(sight.camera.focal + sight.camera.center, theirs.focal + theirs.center)


def test_only_an_engine_with_panoramas_shows_one(scene, screen, viewport):
    scene.camera, scene.render.engine, screen.eye.data.type = screen.eye, "CYCLES", "PANO"
    viewport.space.region_3d.view_perspective = "CAMERA"
    assert sight_in(viewport)[0].camera.panorama is None
    viewport.space.shading.type = "RENDERED"
    assert sight_in(viewport)[0].camera.panorama == "EQUISOLID"
    screen.eye.data.panorama_type = "MIRRORBALL"
    with pytest.raises(SplatError, match="Equirectangular"):
        sight_in(viewport)


def test_an_orbit_is_steady_100_km_out(add, screen, viewport):
    scan, data = add(300), viewport.space.region_3d
    for angle in (0.3, 0.31):
        pictures = []
        for place in ((0, 0, 0), (70_000, -70_000, 500)):
            scan.location = data.view_location = place
            data.view_distance, data.view_rotation = 4, Quaternion((1, 2, 3), angle)
            camera = sight_in(viewport)[0].camera
            camera = replace(camera, size=SIZE, focal=(400, 400), center=(48, 32))
            pictures.append(screen.redraw(sight=Sight(camera)))
        assert reference.psnr(*pictures) > 55


def test_the_clipping_region_cuts_splats(add, screen, viewport):
    cloud = reference.random_cloud(300)
    add(cloud).rotation_euler = (0, 0, 0)
    data = viewport.space.region_3d
    data.use_clip_planes, data.clip_planes = True, [(1, 0, 0, -0.1), *[(0, 0, 0, 1)] * 5]
    camera = Camera.from_gl(*screen.matrices(), SIZE)
    shown = screen.redraw(sight=replace(sight_in(viewport)[0], camera=camera))
    kept = replace(cloud, opacities=cloud.opacities * (cloud.positions[:, 0] > 0.1))
    assert reference.psnr(shown, reference.render([(kept, np.eye(4))], camera)) > 45


def test_a_thin_mesh_keeps_its_pixels(add, screen):
    add(500)
    add_card(40, 42, 60, 4)
    expected = screen.expected(limits_at(slice(4, 60), slice(40, 42)))
    assert reference.psnr(screen.redraw(), expected) > 45


def test_in_edit_mode_nothing_loses_its_rim(add, screen):
    add(500)
    add_card(30, 52, 36, 14)
    expected = screen.expected(limits_at(slice(14, 36), slice(30, 52)))
    assert reference.psnr(screen.redraw(Display(editing=True)), expected) > 45


def test_a_scan_of_no_splats_draws_nothing(add, screen):
    add(0)
    assert screen.redraw().max() == 0


def test_wires_hide_a_scan_only_from_the_front(add, screen):
    add(300)
    _, projection = screen.matrices()
    near, far = (0.5 + 0.5 * (projection[2][3] / z - projection[2][2]) for z in (3.5, 6.5))
    assert screen.redraw(depth=near).max() == 0
    assert reference.psnr(screen.redraw(depth=far), screen.expected()) > 45


def test_x_ray_fades_a_scan_and_hides_none_of_it(add, screen):
    add(300)
    add_card(0, 96, 64, 0)
    assert reference.psnr(screen.redraw(Display(xray=0.5)), screen.expected() / 2) > 45


def test_a_selected_scan_is_outlined(add, screen):
    cloud = reference.random_cloud(1)
    ball = replace(cloud, positions=cloud.positions * 0, scales=cloud.scales * 0 + 0.4)
    obj = add(replace(ball, opacities=np.ones(1, "f4")))
    before = screen.redraw(OUTLINED)
    obj.select_set(True)
    ring = abs(screen.redraw(OUTLINED) - before).max(2) > 0.02
    radii = np.hypot(*(np.argwhere(ring) + 0.5 - (32, 48)).T)
    # Alpha is one half at 1.177 standard deviations, which is 12.6 pixels here.
    assert len(radii) > 70
    assert 12.5 < radii.min() < radii.max() < 14.2


def test_a_meshs_outline_stays_visible(add, screen):
    """The whole backdrop has the outline's colour, so what counts is where it is looked for."""
    add(2000, size=0.2)
    card = add_card(40, 56, 40, 24, z=-3)
    drawn = np.power(ORANGE, 1 / GAMMA)
    assert abs(screen.redraw(OUTLINED, drawn)[32, 48] - ORANGE).max() > 0.1
    card.select_set(True)
    assert screen.redraw(OUTLINED, drawn)[32, 48] == pytest.approx(ORANGE, abs=0.03)


def test_the_cursor_and_the_origin_show_through_a_scan(add, screen):
    add(2000, size=0.2)
    shown = screen.redraw(replace(OUTLINED, cursor=(0, 0, 0), origin=(0.6, 0.3, 0)))
    assert shown[24, 64] == pytest.approx(ORANGE, abs=0.03)
    assert shown[33, 57, 0] > 0.8 > 0.5 > shown[33, 57, 1]


def test_the_backdrop_is_the_themes_background(viewport):
    gradients = bpy.context.preferences.themes[0].view_3d.space.gradients
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        backdrop = display_of(bpy.context).backdrop
    assert backdrop == pytest.approx(gradients.high_gradient[:], abs=0.02)


def test_a_still_view_only_shows_its_last_picture(add, screen):
    add(300)
    card = add_card(30, 52, 36, 14)
    first = screen.redraw()
    np.testing.assert_array_equal(screen.redraw(), first)
    assert screen.painter.view.frames == 1
    card.location.x = 0.5
    assert reference.psnr(screen.redraw(), first) < 40


def test_a_camera_move_never_walks_the_instances(add, screen, scene, device, monkeypatch):
    add(300)
    screen.eye.keyframe_insert("location", frame=1)
    screen.eye.location.x = 1
    screen.eye.keyframe_insert("location", frame=3)
    screen.redraw()
    monkeypatch.delattr(Gatherer, "walk")
    uploads = device.uploads
    scene.frame_set(2)
    assert reference.psnr(screen.redraw(), screen.expected()) > 45
    screen.eye.location.y = 0.5
    assert reference.psnr(screen.redraw(), screen.expected()) > 45
    assert device.uploads == uploads


def test_moving_one_object_needs_no_walk(add, screen, monkeypatch):
    obj, card = add(500), add_card(10, 32, 36, 14)
    screen.redraw()
    monkeypatch.delattr(Gatherer, "walk")
    obj.location.y, card.location.x = 0.2, 20 * 3.6 / 96
    expected = screen.expected(limits_at(slice(15, 35), slice(31, 51)))
    assert reference.psnr(screen.redraw(), expected) > 45


def instance_positions(collection):
    return sorted((data.bounds.tolist(), each.record) for data, each in collection.pairs)


@pytest.mark.parametrize("seed", range(3))
def test_a_survey_follows_any_animation_as_a_fresh_walk_does(add, scene, device, viewport, seed):
    rng = np.random.default_rng(seed)
    scans = [add(5, seed=number) for number in range(4)]
    node_trees.shift(scans[3])
    bpy.ops.object.empty_add()
    scans[0].parent = bpy.context.active_object
    others = [scans[0].parent, node_trees.instance_collection(scans[1])]
    others += [node_trees.scatter(scans[2], as_instance=bool(seed)), add_card(0, 9, 9, 0)]
    survey = Survey(device)
    for _ in range(40):
        obj = (scans + others)[rng.integers(8)]
        for path, value in ("hide_viewport", rng.random() < 0.3), ("location", rng.random(3)):
            if rng.random() < 0.6:
                setattr(obj, path, value)
                obj.keyframe_insert(path, frame=rng.integers(6))
        obj.splats.opacity = rng.random()
        for frame in rng.integers(6, size=2):
            scene.frame_set(frame)
            depsgraph, fresh = bpy.context.evaluated_depsgraph_get(), Survey(device)
            for each in survey, fresh:
                each.refresh(depsgraph, viewport.space)
            assert instance_positions(survey.collection) == instance_positions(fresh.collection)


def test_moving_and_copying_a_scan_compile_and_upload_nothing(add, screen, scene, device):
    obj = add(300)
    screen.redraw()
    before = device.uploads, device.compiles
    twin = obj.copy()
    scene.collection.objects.link(twin)
    twin.location.x, obj.scale.z = 0.7, -2
    assert reference.psnr(screen.redraw(), screen.expected()) > 45
    assert (device.uploads, device.compiles) == before


def test_the_cpu_sorter_catches_up(add, screen, scene):
    add(300)
    scene.splats.sorter = "CPU"
    screen.redraw()
    screen.eye.matrix_world = Matrix.Rotation(3, 4, "Y") @ screen.eye.matrix_world
    shown, view = screen.redraw(), screen.painter.view
    while view.sorting or view.outdated:
        time.sleep(0.005)
        shown = screen.redraw()
    assert view.path[0] == "CPU"
    assert reference.psnr(shown, screen.expected()) > 45


def overlap(surfaces, eye=(0, 0, -10)):
    """Where unit cubes at these places can hide a scan that fills -1 to 1."""

    def cubes(places, half):
        bounds = [[[-half] * 3, [half] * 3]] * len(places)
        return world_corners(bounds, [Matrix.Translation(place) for place in places])

    camera = Camera.look_at(eye, (0, 0, 1), (0, -1, 0), 36, (400, 400))
    return Boxes(cubes([(0, 0, 0)], 1), cubes(surfaces, 0.5), cubes([], 0)).overlaps(camera)[0]


def test_depth_is_read_only_where_a_surface_can_hide_a_splat():
    assert overlap([]) is overlap([(3, 0, 0)]) is overlap([(0, 0, 2)]) is None
    assert overlap([(0, 0, -20)]) is None
    assert overlap([(0, 0, 0.5), (3, 0, 0)]) == (174, 174, 52, 52)
    assert overlap([(0, 0, 0.5)] * 1000) == (174, 174, 52, 52)
    assert overlap([(0, 0, 0)], eye=(0, 0, 0)) == (0, 0, 400, 400)


def test_only_cycles_without_overlays_lacks_depth(viewport, scene):
    def has_depth():
        with bpy.context.temp_override(area=viewport.area, region=viewport.region):
            return display_of(bpy.context).has_depth

    viewport.space.shading.type, viewport.space.overlay.show_overlays = "RENDERED", False
    assert has_depth()
    scene.render.engine = "CYCLES"
    assert not has_depth()
    viewport.space.overlay.show_overlays = True
    assert has_depth()


def handle_redraw(viewport, screen):
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        with screen.framebuffer.bind():
            regions.draw(bpy.context)
        return regions.open[viewport.region.as_pointer()]


def test_a_failure_is_one_message_until_the_scene_changes(add, viewport, screen, monkeypatch):
    obj = add()
    with monkeypatch.context() as patch:
        patch.setattr(blender_device(), "largest_image", 16)
        region = handle_redraw(viewport, screen)
        assert "16" in region.error
    assert handle_redraw(viewport, screen).error
    assert regions.untold == [region.error]
    obj.location.x = 1
    bpy.context.view_layer.update()
    assert handle_redraw(viewport, screen).error is None
    assert region.meter.visible == 200


def test_a_scan_converted_to_a_mesh_shows_without_its_point_cloud(add, viewport, screen):
    select_only(bpy.context, [add()])
    bpy.ops.object.convert(target="MESH")
    bpy.data.batch_remove(list(bpy.data.pointclouds))
    assert statistics(handle_redraw(viewport, screen))["Visible"] == "200"


def test_the_panels_memory_includes_the_regions_picture(add, viewport, screen):
    add()
    shown = statistics(handle_redraw(viewport, screen))
    assert (shown["Total"], shown["Visible"]) == ("200", "200")
    assert shown["GPU Memory"] == f"{blender_device().nbytes / 1e6:,.1f} MB"


def test_playback_is_timed_but_an_upload_is_not(add, viewport, screen, scene, monkeypatch):
    monkeypatch.setattr(meter, "INTERVAL", 0)
    obj = add()
    for frame in (1, 9):
        obj.location.x = frame / 9
        obj.keyframe_insert("location", frame=frame)
    region = handle_redraw(viewport, screen)
    obj.data.points[0].co.x = 0
    bpy.context.view_layer.update()
    assert handle_redraw(viewport, screen).meter.seconds is None
    for frame in (2, 3):
        scene.frame_set(frame)
        handle_redraw(viewport, screen)
    assert region.meter.seconds is not None


def test_a_depth_that_eevee_may_have_changed_is_read_again(add, viewport, screen):
    add()
    add_card(30, 52, 36, 14)
    viewport.space.shading.type = "MATERIAL"
    view = handle_redraw(viewport, screen).painter.view
    frames = []
    for _ in range(3):
        handle_redraw(viewport, screen)
        frames.append(view.frames)
        regions.keep_house()
    assert frames == [1, 2, 2]


def test_a_closed_region_is_freed(add, viewport, screen):
    add()
    handle_redraw(viewport, screen)
    regions.keep_house()
    assert regions.open
    viewport.area.type = "CONSOLE"
    regions.keep_house()
    assert (regions.open, regions.tools) == ({}, None)


def test_disabling_leaves_nothing_behind(add, viewport, screen, scene):
    def leftovers():
        gc.collect()
        lists = [each for each in bpy.app.handlers if isinstance(each, list)]
        return (
            [each for handlers in lists for each in handlers if "splat" in each.__module__],
            [each for each in threading.enumerate() if "splat" in each.name.lower()],
            [each for each in gc.get_objects() if isinstance(each, SplatData) and each.count == 77],
            [name for name in dir(bpy.types) if name.startswith("SPLAT_")],
        )

    add(77)
    scene.splats.sorter = "CPU"
    for _ in range(2):
        handle_redraw(viewport, screen)
        assert all(leftovers()[i] for i in (0, 2, 3))
        splat_addon.unregister()
        try:
            assert leftovers() == ([], [], [], [])
            assert not hasattr(scene, "splats")
        finally:
            splat_addon.register()

"""Whatever the camera does, a scan lands and blurs where a mesh does."""

import bpy
import numpy as np
import pytest
from reference import psnr, random_cloud
from stills import (
    CAMERA,
    CYCLES,
    WORKBENCH,
    add_card,
    add_upright,
    assign,
    expected,
    moments,
    sheet,
    shoot,
    shoot_frames,
    shoot_meshes,
    stage,
    twins,
)

from splat_addon.bench.stage import add_camera
from splat_addon.render import Camera

CLOUD = random_cloud(300, size=0.08)


def spots(scene):
    """The moments of the scan's alpha, and of the mesh's."""
    card = scene.objects["Plane"]
    of_mesh = shoot_meshes(scene, linear=True)[..., 3]
    card.hide_render = True
    of_scan = shoot(linear=True)[..., 3]
    card.hide_render = False
    assert of_scan.shape == of_mesh.shape
    return moments(of_scan), moments(of_mesh)


def move(obj, velocity):
    """Steadily, through where it is at frame 1."""
    middle = np.array(obj.location)
    for frame in range(-2, 5):
        obj.location = middle + (frame - 1) * np.array(velocity)
        obj.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)


BORDER = {
    "render.use_border": True,
    "render.border_min_x": 0.33,
    "render.border_max_x": 0.9,
    "render.border_min_y": 0.21,
    "render.border_max_y": 0.87,
}


@pytest.mark.parametrize(
    "settings",
    [
        {"camera.data.lens": 30, "camera.data.shift_x": 0.15, "camera.data.shift_y": -0.1},
        {"camera.data.sensor_fit": "VERTICAL", "camera.data.sensor_height": 30},
        {"render.resolution_x": 50, "render.resolution_y": 90, "camera.data.shift_x": 0.1},
        {"camera.data.type": "ORTHO", "camera.data.ortho_scale": 3, "camera.data.shift_y": 0.1},
        {"render.resolution_percentage": 73},
        {"render.pixel_aspect_x": 1.6},
        {"render.pixel_aspect_y": 1.6, "camera.scale": (2, 2, 2)},
        BORDER,
        BORDER | {"render.use_crop_to_border": True},
    ],
)
def test_a_scan_lands_on_its_mesh(scene, settings):
    twins(stage(scene, CYCLES))
    assign(scene, settings)
    (ours, _), (theirs, _) = spots(scene)
    assert np.allclose(ours, theirs, atol=0.1)


@pytest.mark.parametrize("meshes", [False, True])
def test_a_border_is_a_part_of_the_whole(scene, meshes):
    stage(scene, world=(0.2, 0.2, 0.2))
    add_upright(CLOUD)
    add_card((1, 0, 0), size=9).hide_render = not meshes
    whole = shoot()
    assign(scene, BORDER)
    inside, bordered = np.s_[9:51, 31:86], shoot()
    assert psnr(bordered[inside], whole[inside]) > 50
    bordered[inside] = 0
    assert not bordered.any()
    scene.render.use_crop_to_border = True
    assert psnr(shoot(), whole[inside]) > 50


def test_clipping(scene):
    assign(stage(scene), {"camera.data.clip_start": 3.7, "camera.data.clip_end": 4.4})
    add_upright(CLOUD)
    assert psnr(shoot(), expected(CLOUD, Camera(**vars(CAMERA) | {"near": 3.7, "far": 4.4}))) > 50


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_markers_and_constraints(scene, sorter, tmp_path):
    stage(scene).frame_end, scene.splats.sorter = 2, sorter
    scan = add_upright(CLOUD)
    behind = Camera.look_at((0, 4, 1), (0, 0, 0), (0, 0, 1), 50, CAMERA.size)
    other = add_camera(scene, behind)
    other.rotation_euler = (0, 0, 0)
    other.constraints.new("TRACK_TO").target = scan
    for frame, camera in enumerate((scene.camera, other), 1):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    for picture, camera in zip(shoot_frames(scene, tmp_path), (CAMERA, behind), strict=True):
        assert psnr(picture, expected(CLOUD, camera)) > 50


DEFOCUS = {
    "camera.data.dof.use_dof": True,
    "camera.data.dof.aperture_fstop": 0.1,
    "camera.data.dof.focus_distance": 2.5,
}


def added_blur(scene, blur):
    """The covariance that `blur()` adds to the scan's spot, and to the mesh's."""
    scene.cycles.samples = 256
    sharp = spots(scene)
    blur()
    (ours, our_blur), (theirs, their_blur) = spots(scene)
    assert np.allclose(ours, theirs, atol=0.25)
    return our_blur - sharp[0][1], their_blur - sharp[1][1]


@pytest.mark.parametrize(
    "lens",
    [
        {},
        {"camera.data.dof.aperture_fstop": 0.4},
        {"camera.data.dof.aperture_ratio": 2},
        {"camera.data.dof.aperture_blades": 3},
        {"camera.data.dof.aperture_fstop": 2, "camera.data.type": "ORTHO"},
    ],
)
def test_depth_of_field_matches_a_mesh(scene, lens):
    twins(stage(scene, CYCLES))
    scene.camera.data.type, scene.camera.data.ortho_scale = lens.get("camera.data.type", "PERSP"), 3
    ours, theirs = added_blur(scene, lambda: assign(scene, DEFOCUS | lens))
    assert theirs[1, 1] > 0.3
    assert np.allclose(ours, theirs, atol=0.1 + 0.1 * theirs.max())


@pytest.mark.parametrize("factor", [0, 2])
def test_a_scans_own_factor_scales_its_depth_of_field(scene, factor):
    twins(stage(scene, CYCLES))
    settings = scene.objects["Scan"].splats
    settings.use_defocus, settings.defocus = True, factor
    lens = DEFOCUS | {"camera.data.dof.aperture_fstop": 0.2}
    ours, theirs = added_blur(scene, lambda: assign(scene, lens))
    assert np.allclose(ours, factor**2 * theirs, atol=0.02 + 0.12 * factor**2 * theirs.max())


def test_a_driver_finds_the_scenes_own_properties(scene):
    stage(scene)["reach"] = 0.0
    scene.keyframe_insert('["reach"]', frame=0)
    scene["reach"] = 1.0
    scene.keyframe_insert('["reach"]', frame=2)
    driver = add_upright(CLOUD).driver_add("location", 0).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type, variable.targets[0].data_path = "CONTEXT_PROP", '["reach"]'
    matrix = np.eye(4)
    matrix[0, 3] = 0.5
    assert psnr(shoot(), expected(CLOUD, matrix=matrix)) > 50
    assert ["reach" in each for each in bpy.data.scenes] == [True, False]


def test_a_script_in_a_viewport_renders_through_its_local_camera(scene, viewport):
    stage(scene)
    add_upright(CLOUD)
    other = Camera.look_at((3, 0, -2), (0, 0, 0), (0, -1, 0), 50, CAMERA.size)
    viewport.space.use_local_camera = True
    viewport.space.camera = add_camera(scene, other)
    with bpy.context.temp_override(area=viewport.area):
        assert psnr(shoot(), expected(CLOUD, other)) > 50
    assert psnr(shoot(), expected(CLOUD)) > 50


def test_what_is_in_focus_stays_sharp(scene):
    parent = twins(stage(scene, CYCLES))
    lens = DEFOCUS | {"camera.data.dof.focus_object": parent}
    assert np.allclose(added_blur(scene, lambda: assign(scene, lens))[0], 0, atol=0.02)


@pytest.mark.parametrize(("mover", "position"), [("Parent", "CENTER"), ("Camera", "START")])
def test_motion_blur_matches_a_mesh(scene, mover, position):
    twins(stage(scene, CYCLES))
    move(scene.objects[mover], (0.8, 0.4, 0))
    shutter = {"render.use_motion_blur": True, "render.motion_blur_position": position}
    ours, theirs = added_blur(scene, lambda: assign(scene, shutter))
    assert theirs[0, 0] > 10
    assert np.allclose(ours, theirs, atol=0.08 * theirs.max())
    assert (scene.frame_current, scene.frame_subframe) == (1, 0)


@pytest.mark.parametrize("cause", ["lens", "motion"])
@pytest.mark.parametrize(("behind", "least"), [("world", 45), ("wall", 30)])
def test_a_blurred_mesh_has_no_halo(scene, cause, behind, least):
    stage(scene, CYCLES, world=(1, 1, 1))
    add_upright(sheet((0, 0, 0)))
    card = add_card((0.5, 0, 0), (0, 0, -1.5), size=0.5)
    wall = add_card((1, 1, 1), (0, 0, 2), size=9)
    wall.hide_render = behind != "wall"
    if cause == "lens":
        assign(scene, DEFOCUS | {"camera.data.dof.focus_distance": 4})
    else:
        scene.render.use_motion_blur = True
        move(card, (0.6, 0.3, 0))
    picture = shoot()
    wall.hide_render = True
    scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0
    assert psnr(picture, shoot_meshes(scene)) > least


def test_workbench_blurs_only_as_it_does_meshes(scene):
    assign(stage(scene, WORKBENCH), DEFOCUS | {"render.use_motion_blur": True})
    add_upright(CLOUD)
    assert psnr(shoot(), expected(CLOUD)) > 50
    scene.display.shading.use_dof = True
    assert psnr(shoot(), expected(CLOUD)) < 30

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud

from splat_addon.cloud.surface import bulk
from splat_addon.errors import SplatError
from splat_addon.render import Camera
from splat_addon.render.shot import Shot, framing_arm

SIZE = 640, 480


def to_pixels(camera, points):
    x, y, z = ((np.asarray(points) - camera.eye) @ np.transpose(camera.axes)).T
    return (
        np.stack([x, y], -1) / (1 if camera.orthographic else z[:, None]) * camera.focal
        + camera.center
    )


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.sampled_from(["PERSP", "ORTHO"]),
    st.tuples(*[st.floats(-0.5, 0.5)] * 2),
    st.tuples(*[st.floats(-3, 3)] * 3),
)
def test_blenders_matrices_give_the_pixels_that_blender_gives(kind, shift, turn):
    import bpy
    from bpy_extras.object_utils import world_to_camera_view
    from mathutils import Euler, Matrix, Vector

    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    obj = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    obj.data.type, obj.data.clip_start, obj.data.clip_end = kind, 0.25, 80
    obj.data.shift_x, obj.data.shift_y = shift
    obj.matrix_world = Matrix.LocRotScale((1, 2, 3), Euler(turn), None)
    projection = obj.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=640, y=480)
    camera = Camera.from_gl(obj.matrix_world.inverted(), projection, SIZE)

    point = obj.matrix_world @ Vector((0.4, -0.3, -5))
    x, y, _ = world_to_camera_view(scene, obj, point)
    assert to_pixels(camera, [point])[0] == pytest.approx((640 * x, 480 * (1 - y)), abs=0.01)
    assert (camera.near, camera.far) == pytest.approx((0.25, 80), rel=1e-3)


def test_the_jacobian_stops_at_1_3_times_the_half_frame_also_in_a_crop():
    camera = Camera.look_at((0, 0, 0), (0, 0, 1), (0, -1, 0), 36 * 500 / 640, SIZE)
    limits = pytest.approx((-0.832, -0.624, 0.832, 0.624))
    assert camera.tangent_limits == limits
    assert camera.cropped(100, 50, 200, 100).cropped(5, 5, 10, 10).tangent_limits == limits


@pytest.mark.parametrize(("target", "cause"), [((0, 0, 0), "same point"), ((0, 2, 0), "up")])
def test_an_impossible_camera_is_refused(target, cause):
    with pytest.raises(SplatError, match=cause):
        Camera.look_at((0, 0, 0), target, (0, -1, 0), 35, SIZE)


def test_a_shot_turns_about_up_through_its_target():
    shot = Shot(eye=(3, 1, 5), target=(1, 1, 2), up=(0, 0, 7))
    assert shot.camera(90).eye == pytest.approx((1, 3, 5))


@pytest.mark.parametrize("size", [(640, 200), (200, 640)])
@pytest.mark.parametrize("up", [(0, -1, 0), (0, 0, 1)])
def test_framing_shows_the_bulk_and_ignores_strays(size, up):
    positions = random_cloud(2000).positions + np.float32(50)
    positions[:10] = 1e6
    middle, radius = bulk(positions)
    camera = Shot(middle + framing_arm(radius, up, 35, size), middle, up, 35, size).camera()
    pixels = to_pixels(camera, positions[10:])
    assert ((pixels > 0) & (pixels < size)).all(axis=1).mean() > 0.95
    assert np.ptp(pixels, axis=0).max() > 0.6 * min(size)

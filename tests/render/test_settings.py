"""What each setting does to the picture, and whose setting counts."""

from dataclasses import replace

import numpy as np
import pytest
from reference import psnr, random_cloud, render

from splat_addon.cloud.rows import cut_to_degree
from splat_addon.errors import SplatError
from splat_addon.render import Collection, Instance, Look, Renderer, Settings, SplatData

CLOUD = random_cloud(400, size=0.03)
IDENTITY = np.eye(4)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"max_deviation": 1.5}, {"furthest": 1.5}),
        ({"least_alpha": 0.2}, {"least": 0.2}),
        ({"falloff": 3}, {"falloff": 3}),
        ({"falloff": 0, "max_deviation": 2}, {"falloff": 0, "furthest": 2}),
        ({"blur": 2}, {"blur": 2}),
    ],
    ids=str,
)
def test_a_setting_changes_the_picture_as_defined(draw, camera, rasterizer, settings, options):
    picture = draw(CLOUD, camera, rasterizer, **settings)
    # A hard edge turns a rounding error into a whole pixel.
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera, **options)) > 44
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera)) < 50


def test_the_scenes_sh_degree_caps_a_scans(draw, camera):
    expected = render([(cut_to_degree(CLOUD, 1), IDENTITY)], camera)
    assert psnr(draw(CLOUD, camera, sh_degree=1), expected) > 52


@pytest.mark.parametrize(
    ("scan", "view", "counts"), [(None, {}, 1), (None, {"blur": 2}, 2), (3, {"blur": 2}, 3)]
)
def test_a_scan_overrides_its_view_and_that_the_scene(device, camera, scan, view, counts):
    collection = Collection([(SplatData(device, CLOUD), Instance(IDENTITY, Look(blur=scan)))])
    picture = Renderer(device).view(**view).draw(collection, camera, Settings(blur=1))
    assert psnr(picture.color.read(), render([(CLOUD, IDENTITY)], camera, blur=counts)) > 52


@pytest.mark.parametrize("method", ["EWA", "HTGS"])
def test_defocus_scales_the_aperture(draw, camera, method):
    def through(aperture, factor):
        lens = replace(camera, defocus=(aperture,) * 2, lens_point=(aperture, 0), focus=2)
        return draw(CLOUD, lens, projection=method, defocus=factor)

    assert psnr(through(0.1, 0), through(0, 1)) > 70
    assert psnr(through(0.1, 2), through(0.2, 1)) > 70
    assert psnr(through(0.1, 1), through(0, 1)) < 30


def test_the_ray_methods_defocus_as_ewa_does(draw, camera):
    lens = replace(camera, defocus=(0.1, 0.1), focus=2)
    assert psnr(draw(CLOUD, lens, projection="HTGS"), draw(CLOUD, lens)) > 45


def test_a_lens_point_moves_the_eye_and_keeps_the_plane_in_focus(draw, camera):
    cloud, (right, _, _) = random_cloud(400, sh_degree=0, size=0.03), np.array(camera.axes)
    center = camera.center[0] + camera.focal[0] * 0.2 / 3, camera.center[1]
    moved = replace(camera, eye=tuple(camera.eye + 0.2 * right), center=center)
    picture = draw(cloud, replace(camera, lens_point=(0.2, 0), focus=3))
    assert psnr(picture, render([(cloud, IDENTITY)], moved)) > 52


def test_an_unknown_value_is_refused():
    with pytest.raises(SplatError, match="EWA, 3DGUT"):
        Settings(projection="ewa")

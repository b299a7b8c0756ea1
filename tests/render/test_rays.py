"""The ray methods, panoramas and stereo, against brute force."""

from dataclasses import replace
from functools import cache
from math import pi

import numpy as np
import pytest
import ray_reference
from reference import psnr, random_cloud, render, rotation_matrices

from splat_addon.cloud import SH_C0, Cloud
from splat_addon.errors import SplatError
from splat_addon.render import (
    Camera,
    Collection,
    Instance,
    Limits,
    Renderer,
    Settings,
    SplatData,
    stereo_pair,
)

METHODS = pytest.mark.parametrize("method", ["3DGUT", "HTGS", "RAYGS"])
STRAIGHT = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
CLOUD = random_cloud(250, seed=3, size=0.08)
OUTSIDE = Camera.look_at((1, -1, -3), (0, 0, 0), (0, -1, 0), 35, (96, 64))
INSIDE = Camera.look_at((0.1, 0.2, -0.1), (1, 0, 1), (0, -1, 0), 14, (96, 64), near=0.02)
ALL_ROUND = replace(
    INSIDE, size=(192, 96), focal=(96 / pi,) * 2, center=(96, 48), panorama="EQUIRECTANGULAR"
)
CAMERAS = {
    "outside": OUTSIDE,
    "inside": INSIDE,
    "shifted": replace(INSIDE, center=(5, 80), focal=(60, 45)),
    "clipped": replace(OUTSIDE, near=3, far=3.6),
    "orthographic": replace(OUTSIDE, orthographic=True, focal=(30, 30), near=-5, far=3.6),
}
PANORAMAS = {
    "all round": ALL_ROUND,
    "a part": replace(ALL_ROUND, size=(100, 60), focal=(50, 40), center=(-40, 5)),
    "equidistant": replace(INSIDE, focal=(18, 18), panorama="EQUIDISTANT", max_angle=pi / 2),
    "whole sphere": replace(INSIDE, focal=(32 / pi,) * 2, panorama="EQUIDISTANT"),
    "equisolid": replace(INSIDE, focal=(22, 22), panorama="EQUISOLID", max_angle=2.5),
}


@cache
def expected(camera, **options):
    return ray_reference.render(CLOUD, camera, **options)[0]


def one_splat(position, scales, rotation=(1, 0, 0, 0), opacity=0.8):
    fields = [position], [scales], [rotation], [opacity], [[[0.5 / SH_C0] * 3]]
    return Cloud(*map(np.float32, fields))


@METHODS
@pytest.mark.parametrize("name", CAMERAS)
def test_each_method_agrees_with_brute_force(draw, rasterizer, method, name):
    picture = draw(CLOUD, CAMERAS[name], rasterizer, projection=method)
    assert psnr(picture, expected(CAMERAS[name])) > 52


@pytest.mark.parametrize("method", ["HTGS", "EWA"])
@pytest.mark.parametrize("name", PANORAMAS)
def test_panoramas_agree_with_brute_force(draw, rasterizer, method, name):
    picture = draw(CLOUD, PANORAMAS[name], rasterizer, projection=method)
    assert psnr(picture, expected(PANORAMAS[name], facing=method == "EWA")) > 50


@pytest.mark.parametrize("camera", [INSIDE, ALL_ROUND], ids=["perspective", "panorama"])
def test_rays_on_every_device_and_with_the_cpu_sorter(draw, any_device, rasterizer, camera):
    picture = draw(CLOUD, camera, rasterizer, "CPU", on=any_device, projection="3DGUT")
    assert psnr(picture, expected(camera)) > 50


@pytest.mark.parametrize("place", [(0, 0, -1), (1e-3, 0.3, -1), (0, 1, 0), (0.02, -1, 0.01)])
@pytest.mark.parametrize("size", [0.01, 0.1, 0.6])
def test_the_seam_and_the_poles_cut_nothing(draw, rasterizer, place, size):
    cloud = one_splat(place, (size, size / 2, size / 5), (0.8, 0.2, -0.4, 0.4))
    camera = replace(ALL_ROUND, axes=STRAIGHT, eye=(0, 0, 0))
    picture = draw(cloud, camera, rasterizer, projection="3DGUT")
    assert picture[..., 3].max() > 0.1
    assert np.abs(picture - ray_reference.render(cloud, camera)[0]).max() < 0.01


@METHODS
@pytest.mark.parametrize(
    ("third", "blur", "alpha", "depth"),
    [(0.05, 0, 0.362040, 2.183879), (0, 0.3, 0.287642, 2.246061)],
    ids=["ellipsoid", "disc"],
)
def test_known_answers(device, method, third, blur, alpha, depth):
    cloud = one_splat((0.8, -0.4, 2), (0.3, 0.1, third), (0.8, 0.2, -0.4, 0.4))
    camera = Camera(STRAIGHT, (0, 0, 0), (640, 480), (500, 500), (320, 240)).cropped(540, 170, 1, 1)
    collection = Collection([(SplatData(device, cloud), Instance(np.eye(4)))])
    settings = Settings(passes=True, projection=method, blur=blur)
    total, *_, weight = (
        Renderer(device).view().draw(collection, camera, settings).passes.read()[0, 0]
    )
    assert (weight, total / weight) == pytest.approx((alpha, depth), abs=1e-3)


@METHODS
def test_a_needle_is_off_only_by_its_stored_rotation(draw, method):
    """It is looked at 5,000 pixels from its centre. stored.lib.glsl keeps `turn` to 1 / 32767."""
    camera = Camera(STRAIGHT, (0, 0, 0), (48, 32), (4000, 4000), (24, 16))

    def difference(steps):
        turn = np.divide(steps, 32767)
        rotation = np.append(1 - turn @ turn, 2 * turn) / (1 + turn @ turn)
        along = rotation_matrices([rotation])[0, :, 0]
        cloud = one_splat((0, 0, 4) + 5 * along, (8, 8e-4, 8e-4), rotation)
        exact = ray_reference.render(cloud, camera)[0]
        assert exact.max() > 0.6
        return np.abs(draw(cloud, camera, projection=method) - exact).max()

    assert difference((3000, -2000, 7000)) < 0.005
    assert difference((3000.49, -1999.51, 7000.49)) < 0.2


def test_a_disc_seen_edge_on_survives(draw):
    camera = Camera(STRAIGHT, (0, 0, 0), (33, 33), (50, 50), (16.5, 16.5))
    edge_on = one_splat((0, 0, 2), (0.1, 0.1, 0), (0.5**0.5, 0, 0.5**0.5, 0))
    alphas = draw(edge_on, camera, projection="HTGS")[16, 15:18, 3]
    assert alphas == pytest.approx([0.8 / np.e, 0.8, 0.8 / np.e], abs=0.02)


@METHODS
def test_antialiasing_keeps_a_small_splats_integral(draw, method):
    cloud = one_splat((0.8, -0.4, 2), (0.003, 0.001, 0.0005), (0.8, 0.2, -0.4, 0.4))
    camera = Camera(STRAIGHT, (0, 0, 0), (1, 1), (500, 500), (-199.5, 100.5))
    picture = draw(replace(cloud, antialiased=True), camera, projection=method)
    assert picture[0, 0, 3] == pytest.approx(0.8 * 0.206517, abs=1e-3)


@METHODS
def test_meshes_cut_at_each_pixels_own_depth(device, draw, rasterizer, method):
    cloud = random_cloud(40, size=0.3)
    depths = np.float32(np.linspace(2.8, 3.9, 96) * np.ones((64, 1)))
    limits = Limits(device.image((96, 64), "R32F", depths))
    picture = draw(cloud, OUTSIDE, rasterizer, limits=limits, projection=method)
    assert psnr(picture, ray_reference.render(cloud, OUTSIDE, depths)[0]) > 45


@METHODS
def test_flying_through_a_large_splat_makes_no_flash(device, method):
    collection = Collection(
        [(SplatData(device, one_splat((0, 0, 0), (1, 0.7, 0.5))), Instance(np.eye(4)))]
    )
    view, means = Renderer(device).view(), []
    for z in np.linspace(-2.5, 2.5, 101):
        camera = Camera(STRAIGHT, (0, 0, z), (16, 16), (16, 16), (8, 8))
        means.append(view.draw(collection, camera, Settings(projection=method)).color.read().mean())
    assert max(means) > 0.7 > 0.001 > means[-1]
    assert np.abs(np.diff(means)).max() < 0.06


def eyes(camera, toe_in=0.0):
    def eye(side):
        right, down, ahead = np.array(camera.axes)
        c, s = np.cos(side * toe_in), np.sin(side * toe_in)
        axes = tuple(map(tuple, (c * right + s * ahead, down, c * ahead - s * right)))
        return replace(camera, axes=axes, eye=tuple(camera.eye + 0.15 * side * right))

    return stereo_pair(eye(-1), eye(1))


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
@pytest.mark.parametrize("camera", [INSIDE, ALL_ROUND], ids=["perspective", "panorama"])
def test_stereo_is_sorted_once_from_the_head(any_device, rasterizer, sorter, camera):
    collection = Collection([(SplatData(any_device, CLOUD), Instance(np.eye(4)))])
    renderer, settings = Renderer(any_device), Settings(sorter, rasterizer, projection="3DGUT")
    view, pictures, frames = renderer.view(), {}, set()
    for eye in eyes(camera, toe_in=0.05):
        pictures[eye] = view.draw(collection, eye, settings)
        frames.add(id(renderer.frames[view]))
    assert len(frames) == 1
    assert view.path == (sorter, rasterizer)
    for eye, picture in pictures.items():
        assert psnr(picture.color.read(), expected(eye, by_distance=True, head=camera)) > 50


def test_stereo_by_depth_is_each_eyes_own_picture(draw, rasterizer):
    cloud = random_cloud(600, sh_degree=0)
    for eye in eyes(OUTSIDE):
        picture = draw(cloud, eye.cropped(8, 4, 80, 50), rasterizer, order="DEPTH")
        assert psnr(picture, render([(cloud, np.eye(4))], eye)[4:54, 8:88]) > 52


def test_eyes_of_two_sizes_are_refused():
    with pytest.raises(SplatError, match="differ in size"):
        stereo_pair(OUTSIDE, replace(OUTSIDE, size=(8, 8)))


@pytest.mark.parametrize("camera", [*CAMERAS.values(), *PANORAMAS.values()])
def test_a_cameras_rays_lead_back_to_its_pixels(camera):
    origins, rays, inside = ray_reference.pixel_rays(camera)
    assert np.allclose(camera.rays(), (origins + rays) * inside[..., None])
    found = camera.pixels(origins + 2 * rays)
    if camera.period:
        found[..., 0] %= camera.period
    assert np.allclose(found[inside], np.argwhere(inside)[:, ::-1] + 0.5)

"""No outline cuts its splat: single splats of all shapes, through all lenses, by brute force."""

from dataclasses import replace
from math import pi

import numpy as np
import pytest
from ray_reference import approach, pixel_rays
from reference import rotation_matrices

from splat_addon.cloud import Cloud
from splat_addon.render import Camera, Collection, Instance, Renderer, Settings, SplatData
from splat_addon.render.camera import PANORAMAS
from splat_addon.render.methods import PROJECTIONS

CASES = 30
SIZE = np.array([48, 32])
RAY_METHODS = [name for name, method in PROJECTIONS.items() if method.has_rays]


def spread(rng, least, most, count=None):
    return np.exp(rng.uniform(np.log(least), np.log(most), count))


def any_camera(rng, lens, distance):
    """A panorama is a crop of a picture of any size, often at its seam, pole or rim."""
    eye, up = rng.normal(size=(2, 3))
    near = distance * spread(rng, 1e-3, 0.9)
    camera = Camera.look_at(eye * distance, (0, 0, 0), up, spread(rng, 2, 3000), (48, 32), near)
    if lens == "ORTHOGRAPHIC":
        focal = spread(rng, 5, 100) / distance
        return replace(camera, orthographic=True, focal=(focal, focal), near=-10 * distance)
    if lens == "PERSPECTIVE":
        return replace(camera, center=tuple(rng.choice([0.5, 0.5, -2, 3], 2) * SIZE))
    whole = SIZE * rng.choice([1, 8, 60])
    across = {"EQUIRECTANGULAR": (2 * pi, pi), "EQUIDISTANT": (7.5, 5), "EQUISOLID": (5.4, 3.6)}
    corner = rng.choice([0, 1, rng.random(), rng.random()], 2) * (whole - SIZE)
    center, focal = whole / 2 - corner.round(), whole / across[lens]
    return replace(camera, panorama=lens, center=tuple(center), focal=tuple(focal))


def any_splat(rng, camera, distance):
    """A cloud of one, its matrix, and its centre and axes in view space. It is near some ray."""
    pixel = (1 if camera.orthographic else distance) / camera.focal[0]
    shapes = (1, 1, 1), (1, 1e-3, 1e-3), (1, 1, 1e-4), spread(rng, 0.01, 1, 3)
    scales = pixel * spread(rng, 0.05, 100) * rng.choice(shapes)
    turn = rng.normal(size=(1, 4))
    turn /= np.linalg.norm(turn)
    linear = rng.choice([np.eye(3), np.eye(3), rng.normal(size=(3, 3)), np.diag([-1, 0, 2])])
    axes = camera.axes @ linear @ (rotation_matrices(turn)[0] * scales)
    origin, ray = (each[tuple(rng.integers(SIZE[::-1]))] for each in pixel_rays(camera)[:2])
    center = origin + distance * ray / np.linalg.norm(ray) + axes @ rng.normal(size=3)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([linear, center @ camera.axes + camera.eye])
    opacity = np.float16(rng.choice([0.006, 0.05, 0.8, 1, 6]))
    fields = [(0, 0, 0)], [scales], turn, [opacity], [[(1, 1, 1)]]
    return Cloud(*map(np.float32, fields)), matrix, center, axes


@pytest.mark.parametrize("lens", ["PERSPECTIVE", "ORTHOGRAPHIC", *PANORAMAS])
def test_every_pixel_of_a_splat_is_drawn(device, rasterizer, lens):
    view, drawn = Renderer(device).view(), 0
    for seed in range(CASES):
        rng = np.random.default_rng([seed, rasterizer == "TILES"])
        distance = spread(rng, 0.01, 1000)
        camera = any_camera(rng, lens, distance)
        cloud, matrix, center, axes = any_splat(rng, camera, distance)
        collection = Collection([(SplatData(device, cloud), Instance(matrix))])
        blur, falloff = rng.choice([0.3, 0.3, 0, 4]), rng.choice([1, 1, 1, 0, 0.3, 3])
        method = rng.choice(["EWA", "3DGUT"] if camera.panorama else RAY_METHODS)
        settings = Settings("GPU", rasterizer, projection=method, blur=blur, falloff=falloff)
        found = view.draw(collection, camera, settings).color.read()[..., 3]

        *rays, inside = pixel_rays(camera)
        squares, _ = approach(center, axes, camera, *rays, max(blur, 1e-3), method == "EWA")
        alphas = cloud.opacities[0] * np.exp(-0.5 * max(falloff, 1e-3) * squares)
        expected = np.minimum(alphas, 0.99) * (inside & (alphas > 1 / 255) & (squares < 16))
        sure = (abs(255 * alphas - 1) > 0.1) & (abs(squares - 16) > 0.6)
        assert np.array_equal(found[sure] > 0, expected[sure] > 0), seed
        assert abs(found - expected)[sure].max(initial=0) < 0.03, seed
        drawn += found.any()
    assert drawn > CASES / 3


@pytest.mark.parametrize("angle", [2.2, 2.6, 2.9])
@pytest.mark.parametrize("size", [0, 0.02])
def test_a_splat_far_behind_a_fisheye_keeps_its_width(draw, angle, size):
    straight = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    camera = Camera(straight, (0, 0, 0), (16, 200), (80, 80), (8 - 80 * angle, 100))
    camera, center = replace(camera, panorama="EQUIDISTANT"), (np.sin(angle), 0, np.cos(angle))
    fields = [center], [(size + 1e-6,) * 3], [(1, 0, 0, 0)], [1], [[(1, 1, 1)]]
    found = draw(Cloud(*map(np.float32, fields)), camera)[..., 3]
    rays = pixel_rays(camera)[:2]
    squares, _ = approach(np.array(center), size * np.eye(3), camera, *rays, 0.3, facing=True)
    assert found[squares < 10.8].min() > 0

"""Both rasterisers against known answers and the reference renderer."""

from dataclasses import replace

import numpy as np
import pytest
from reference import psnr, random_cloud, render

from splat_addon.cloud import SH_C0, Cloud
from splat_addon.render import (
    Camera,
    Collection,
    Instance,
    Limits,
    Look,
    Renderer,
    Settings,
    SplatData,
)
from splat_addon.render.devices.wgpu import wgpu_device

# Blending quads in half floats leaves about 55 dB on these clouds; any fault leaves under 45.
SAME = 52
IDENTITY = np.eye(4)
SHEARED = np.array([[-1.3, 0.4, 0, 0.2], [0, 0.7, 0.2, 0], [0.1, 0, 1.1, -0.3], [0, 0, 0, 1]])
AHEAD = Camera(((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0, 0, 0), (640, 480), (500, 500), (320, 240))


def one_splat(position=(0.8, -0.4, 2), size=1.0, **more):
    """Its answers below were worked out in float64 and checked by numerical integration."""
    return Cloud(
        np.float32([position]),
        np.float32([[0.3, 0.1, 0.05]]) * np.float32(size),
        np.float32([[0.8, 0.2, -0.4, 0.4]]),
        np.float32([0.8]),
        np.repeat(np.arange(1, 17, dtype="f4") / 50, 3).reshape(1, 16, 3),
        **more,
    )


def gaussian(center, covariance, opacity):
    xx, xy, yy = covariance
    dy, dx = np.indices((480, 640)) + 0.5 - np.reshape(center[::-1], (2, 1, 1))
    alpha = opacity * np.exp(
        -(yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy**2) / 2
    )
    return pytest.approx(alpha, abs=0.0045)  # what lies under 1/255 is cut


def test_one_splat(draw, rasterizer):
    picture = draw(one_splat(), AHEAD, rasterizer)
    assert picture[170, 540] == pytest.approx([*[0.412331 * 0.579320] * 3, 0.412331], abs=0.002)
    assert picture[..., 3] == gaussian((520, 140), (490.3, -97.5, 2571.55), 0.8)


def test_one_splat_mirrored_and_sheared(draw, rasterizer):
    matrix = [[-2, 0.5, 0, 0], [0, 1, 0, 0], [0, 0, 1.5, 0], [0, 0, 0, 1]]
    picture = draw([(one_splat((-0.5, -0.4, 4 / 3)), matrix)], AHEAD, rasterizer)
    assert picture[140, 520, 0] / picture[140, 520, 3] == pytest.approx(1.100030, abs=0.004)
    assert picture[..., 3] == gaussian((520, 140), (7452.8, -3195.625, 3174.3625), 0.8)


def test_one_splat_orthographic(draw):
    picture = draw(one_splat(), replace(AHEAD, focal=(160, 160), orthographic=True))
    assert picture[..., 3] == gaussian((448, 176), (477.484, 294.912, 649.516), 0.8)


def test_one_splat_antialiased(draw):
    picture = draw(one_splat(size=0.01, antialiased=True), AHEAD)
    assert picture[..., 3] == gaussian((520, 140), (0.349, -0.00975, 0.557125), 0.202924)


def test_one_splat_out_of_focus(draw):
    picture = draw(one_splat(size=0.1), replace(AHEAD, defocus=(0.05 / 2.8,) * 2, focus=1))
    assert picture[..., 3] == gaussian((520, 140), (10.182462, -0.975, 30.994962), 0.522678)


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_mixed_degrees_and_transforms(draw, any_device, camera, rasterizer, sorter):
    matrices = [IDENTITY, SHEARED, np.diag([1, 1, -0.5, 1]), np.linalg.inv(SHEARED)]
    scans = [(random_cloud(600, degree, degree), m) for degree, m in enumerate(matrices)]
    picture, expected = draw(scans, camera, rasterizer, sorter, any_device), render(scans, camera)
    assert psnr(picture, expected) > SAME
    assert picture[..., 3] == pytest.approx(expected[..., 3], abs=0.02)


@pytest.mark.parametrize(
    "change",
    [
        {"center": (20, 90), "focal": (190, 120)},
        {"eye": (0.1, 0, 0), "near": 0.2, "far": 1.0},
        {"orthographic": True, "focal": (40, 40)},
        {"orthographic": True, "focal": (40, 40), "eye": (0, 0, 0), "near": -1e5, "far": 1e5},
    ],
)
def test_cameras(draw, camera, rasterizer, change):
    scans, camera = [(random_cloud(1500), SHEARED)], replace(camera, **change)
    expected = render(scans, camera)
    assert expected[..., 3].mean() > 0.1
    assert psnr(draw(scans, camera, rasterizer), expected) > SAME


def test_a_scan_far_from_the_origin(draw, camera):
    cloud, far = random_cloud(1000), np.eye(4)
    far[:3, 3] = 4096, -8192, 2048
    moved = replace(camera, eye=tuple(camera.eye + far[:3, 3]))
    assert psnr(draw([(cloud, far)], moved), draw(cloud, camera)) > 80


def test_a_crop_is_those_pixels(draw, camera, rasterizer):
    cloud = random_cloud(1000, size=0.2)
    crop = draw(cloud, camera.cropped(100, 7, 33, 40), rasterizer)
    assert psnr(crop, draw(cloud, camera, rasterizer)[7:47, 100:133]) > SAME


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_overlapping_scans_equal_the_two_merged(draw, camera, rasterizer, sorter):
    one, other = random_cloud(1000, 1), random_cloud(1300, 2)
    names = "positions", "scales", "rotations", "opacities", "sh"
    merged = Cloud(*(np.concatenate([getattr(one, n), getattr(other, n)]) for n in names))
    apart = draw([(one, IDENTITY), (other, IDENTITY)], camera, rasterizer, sorter)
    assert np.array_equal(apart, draw(merged, camera, rasterizer, sorter))


def test_of_two_at_one_depth_the_earlier_is_in_front(draw, rasterizer):
    cloud = random_cloud(300, size=0.15)
    cloud.positions[:, 2] = 3
    assert psnr(draw(cloud, AHEAD, rasterizer), render([(cloud, IDENTITY)], AHEAD)) > SAME


def test_instances_share_their_data(device, camera):
    cloud = random_cloud(333)
    data, matrices = SplatData(device, cloud), [IDENTITY, SHEARED, np.linalg.inv(SHEARED)]
    collection = Collection((data, Instance(matrix)) for matrix in matrices)
    picture = Renderer(device).view().draw(collection, camera).color.read()
    assert psnr(picture, render([(cloud, matrix) for matrix in matrices], camera)) > SAME
    assert collection.nbytes == 80 * 333


@pytest.mark.parametrize(("degree", "size"), [(0, 32), (1, 48), (2, 64), (3, 80)])
def test_bytes_stored_for_a_splat(device, degree, size):
    assert SplatData(device, random_cloud(64, sh_degree=degree)).nbytes == 64 * size


def test_a_scan_of_several_slabs(draw, camera):
    """All but its last splats, and a few on a slab's edge, are clear."""
    cloud = random_cloud(2**18 + 300, sh_degree=1)
    cloud.opacities[: 2**18 - 300] = 0
    assert psnr(draw(cloud, camera), render([(cloud, IDENTITY)], camera)) > SAME


def test_looks(any_device, camera, rasterizer):
    cloud, other = random_cloud(500, 1), random_cloud(500, 2, sh_degree=0)
    looks = Look(sh_degree=1, opacity=0.5, mask=True), Look(holdout=True)
    collection = Collection(
        (SplatData(any_device, each), Instance(IDENTITY, look))
        for each, look in zip((cloud, other), looks, strict=True)
    )
    view = Renderer(any_device).view()
    picture = view.draw(collection, camera, Settings(rasterizer=rasterizer, passes=True))

    def painted(each, *channels):
        colors = np.stack(np.broadcast_arrays(*channels, each.opacities)[:3], -1)
        return replace(each, sh=((colors - 0.5) / SH_C0)[:, None]), IDENTITY

    def depths(each):
        return (each.positions - camera.eye) @ camera.axes[2]

    faded = replace(cloud, sh=cloud.sh[:, :4], opacities=cloud.opacities / 2)
    colors = render([(faded, IDENTITY), painted(other, 0, 0, 0)], camera)
    sums = render(
        [painted(faded, depths(faded), 1, 0), painted(other, depths(other), 0, 1)], camera
    )
    assert psnr(picture.color.read(), colors) > SAME
    assert picture.passes.read() == pytest.approx(sums, abs=0.02)


def test_limits_hide_splats_pixel_by_pixel(draw, any_device, camera, rasterizer):
    cloud, limits = random_cloud(2000), np.full((101, 150), np.inf)
    part = limits[10:90, 33:120]
    part[:] = np.random.default_rng(0).uniform(2, 4.5, part.shape)
    part[:40, :70] = 0.5
    image = any_device.image(part.shape[::-1], "R32F", part.astype("f4"))
    picture = draw(cloud, camera, rasterizer, on=any_device, limits=Limits(image, (33, 10)))
    assert psnr(picture, render([(cloud, IDENTITY)], camera, limits)) > SAME


@pytest.mark.parametrize("field", ["positions", "scales", "rotations", "opacities", "sh"])
def test_splats_that_are_no_numbers_spoil_nothing(draw, camera, rasterizer, field):
    cloud = random_cloud(500)
    clean = replace(cloud, opacities=np.where(np.arange(500) < 50, 0, cloud.opacities))
    expected = draw(clean, camera, rasterizer)
    getattr(cloud, field)[:50] = np.nan
    assert np.array_equal(draw(cloud, camera, rasterizer), expected)


def test_flat_splats_and_a_flattened_object(draw, camera, rasterizer):
    cloud = random_cloud(500, sh_degree=0)
    cloud.scales[:, 2] = 0
    cloud.scales[:100] = 0
    squashed = draw([(cloud, np.diag([1, 1, 0, 1]))], camera, rasterizer)
    assert psnr(squashed, render([(cloud, np.diag([1, 1, 1e-12, 1]))], camera)) > SAME


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
@pytest.mark.parametrize(
    "scans", [[], [(random_cloud(0), IDENTITY)], [(one_splat((0, 0, -1)), IDENTITY)]]
)
def test_nothing_to_see_is_a_clear_picture(draw, any_device, rasterizer, sorter, scans):
    assert not draw(scans, AHEAD.cropped(0, 0, 40, 30), rasterizer, sorter, any_device).any()


def test_wgpu_draws_what_blenders_device_draws(draw, camera, rasterizer):
    cloud = random_cloud(5000)
    picture = draw(cloud, camera, rasterizer, on=wgpu_device())
    assert psnr(picture, draw(cloud, camera, rasterizer)) > SAME

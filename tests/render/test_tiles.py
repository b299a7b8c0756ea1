"""The tile rasteriser where its lists are at their limits."""

from dataclasses import replace

import numpy as np
import pytest
from reference import psnr, random_cloud, render

from splat_addon.render import Camera, Collection, Instance, Picture, Renderer, Settings, SplatData
from splat_addon.render import bins as binning
from splat_addon.render.frame import exact_frame
from splat_addon.render.scratch import Scratch
from splat_addon.render.settings import Path

IDENTITY = np.eye(4)


def inside(size):
    return Camera.look_at((0, 0, -0.5), (0, 0, 1), (0, -1, 0), 24, size)


def fog(count, size):
    """Large and faint, so that every splat counts in many pixels."""
    cloud = random_cloud(count, sh_degree=0, size=size)
    return replace(cloud, opacities=cloud.opacities * np.float32(0.03))


@pytest.mark.parametrize("spare", [300, 20_000])
def test_bins_that_find_no_room_lose_no_splat(draw, any_device, monkeypatch, spare):
    cloud, camera = fog(700, 0.4), inside((600, 300))
    roomy = draw(cloud, camera, on=any_device)
    assert psnr(roomy, render([(cloud, IDENTITY)], camera)) > 60
    monkeypatch.setattr(binning, "SPARE_ENTRIES", spare)
    assert np.array_equal(draw(cloud, camera, on=any_device), roomy)


def test_a_jump_cut_into_huge_splats_is_right_at_once(device, monkeypatch):
    monkeypatch.setattr(binning, "SPARE_ENTRIES", 4096)
    cloud, camera = fog(500, 0.4), inside((320, 200))
    collection = Collection([(SplatData(device, cloud), Instance(IDENTITY))])
    view, tiles = Renderer(device).view(), Settings(rasterizer="TILES")
    view.draw(collection, replace(camera, eye=(0, 0, -500)), tiles, wait=False)
    picture = view.draw(collection, camera, tiles, wait=False).color.read()
    assert psnr(picture, render([(cloud, IDENTITY)], camera)) > 60


@pytest.mark.parametrize("size", [(3840, 2160), (9000, 40), (40, 5000), (1, 1), (33, 17)])
def test_pictures_of_any_size(draw, size):
    cloud = random_cloud(12, sh_degree=0, size=0.3)
    camera = replace(inside(size), focal=(size[0] * 0.7, size[1] * 0.7))
    picture = draw(cloud, camera)
    assert picture[..., 3].mean() > 0.1
    assert psnr(picture, render([(cloud, IDENTITY)], camera)) > 60


def test_long_thin_splats(draw):
    cloud, camera = random_cloud(200, sh_degree=0), inside((1200, 700))
    cloud.scales[:] = 2, 1e-4, 1e-4
    assert psnr(draw(cloud, camera), render([(cloud, IDENTITY)], camera)) > 50


@pytest.mark.parametrize("size", [(1400, 700), (100, 4200)])
def test_a_distant_scan_is_cut_into_segments_that_add_up(any_device, monkeypatch, size):
    device, cloud = any_device, fog(40_000, 0.001)
    camera = replace(inside(size), eye=(1, 0.5, -10), focal=(60, 60))
    collection = Collection([(SplatData(device, cloud), Instance(IDENTITY))])
    scratch = Scratch(device)
    frame = exact_frame(scratch, collection, camera, Settings(), Path("GPU", "TILES"))
    cut, whole = (Picture(device, size, passes=True) for _ in range(2))
    frame.rasterize("TILES", camera, cut)
    longest = scratch.buffer("totals", "uint", 256).read(256).max()
    assert longest > binning.LONGEST_WHOLE_LIST

    monkeypatch.setattr(binning, "LONGEST_WHOLE_LIST", len(cloud))
    frame.bins = None
    frame.rasterize("TILES", camera, whole)
    assert whole.color.read()[..., 3].max() > 0.9
    assert 0 < np.abs(cut.color.read() - whole.color.read()).max() < 0.004
    assert np.abs(cut.passes.read() - whole.passes.read()).max() < 0.04


def test_bins_stay_whole_where_no_buffer_holds_their_segments(draw, any_device, monkeypatch):
    cloud, camera = fog(20_000, 0.001), replace(inside((64, 32)), eye=(8, 5, -30))
    cut = draw(cloud, camera, on=any_device)
    monkeypatch.setattr(
        any_device, "longest_buffer", lambda kind: 25_000 if kind == "uvec4" else 1 << 24
    )
    assert cut[..., 3].max() > 0.9
    assert 0 < np.abs(draw(cloud, camera, on=any_device) - cut).max() < 0.004

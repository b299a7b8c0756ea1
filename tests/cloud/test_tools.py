"""Levelling, floaters and the proxy, on a Cloud."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from rooms import box, room, with_floaters

from splat_addon import formats
from splat_addon.cloud import level
from splat_addon.cloud.components import components
from splat_addon.cloud.floaters import floaters
from splat_addon.cloud.proxy import proxy
from splat_addon.cloud.rows import blank, joined, take
from splat_addon.cloud.transform import transformed
from splat_addon.errors import SplatError

UP = (0, 0, 1)
ROOM = room()


def tilt(axis, degrees, scale=1.0):
    half = np.radians(degrees) / 2
    quaternion = [np.cos(half), *(np.sin(half) * np.array(axis) / np.linalg.norm(axis))]
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([scale * reference.rotation_matrices([quaternion])[0], (3, -2, 7)])
    return matrix


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=30))
@settings(max_examples=100, derandomize=True, deadline=None)
def test_components(edges):
    expected = list(range(20))
    for a, b in edges * 20:
        expected[a] = expected[b] = min(expected[a], expected[b])
    assert components(20, *np.array(edges, int).reshape(-1, 2).T).tolist() == expected


@pytest.mark.parametrize(("degrees", "scale"), [(0, 1), (8, 0.01), (40, 50), (90, 1)])
def test_a_room_is_stood_on_its_floor(degrees, scale):
    matrix = tilt((1, 0.4, 0), degrees, scale)
    whole = level.standing(level.floors(transformed(ROOM, matrix), UP)[0], UP) @ matrix
    assert whole[2] / scale == pytest.approx((0, 0, 1, 0), abs=0.004)


def test_round_splats_upside_down_are_stood_up():
    ground = joined([box((-3, -3, 0), (3, 3, 0), 0.06), box((0, 0, 0), (1, 1, 2), 0.06)])
    ground = replace(ground, scales=np.full_like(ground.scales, 0.03))
    heights = -level.levelled(transformed(ground, tilt((1, 0, 0), -90))).positions[:, 1]
    assert heights == pytest.approx(ground.positions[:, 2], abs=0.01)


def test_the_showroom_is_stood_up(shared):
    cloud = formats.read(shared / "corpus/scenes/showroom_3m/1_2/meta.json")
    assert level.floors(cloud)[0].normal[2] > np.cos(np.radians(2))


@pytest.mark.parametrize("tool", [level.floors, proxy])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_a_scan_with_no_surface_is_refused(tool, count):
    speck = replace(blank(count, 0), opacities=np.ones(count, "f4"))
    with pytest.raises(SplatError):
        tool(speck)
    assert not floaters(speck).any()


def test_points_in_a_line_are_refused():
    with pytest.raises(SplatError, match="one line"):
        level.plane_through(np.outer([0, 1, 3], [1, 2, 3]), ROOM.positions)


def check_floaters(cloud, planted):
    found = floaters(planted)
    kept, singles, clumps = np.split(found, [len(cloud), len(cloud) + 300])
    assert kept.mean() < 0.01
    assert min(singles.mean(), clumps.mean()) > 0.9


def test_floaters_go_and_a_sparse_sky_stays():
    fine = room(0.04)
    sky = box((-90, -90, -90), (90, 90, 90), 12)
    planted = with_floaters(fine)
    check_floaters(fine, planted)
    assert not floaters(joined([planted, sky]))[len(planted) :].any()


@pytest.mark.parametrize("name", ["flowers/1_0/meta.json", "bonsai/bonsai.sog"])
def test_floaters_in_real_scans(shared, name):
    cloud = formats.read(shared / "corpus/scenes" / name)
    check_floaters(cloud, with_floaters(cloud))


def thinned(cloud, count):
    return take(cloud, np.random.default_rng(0).choice(len(cloud), count, replace=False))


def check_sparse(cloud, clearance=0.05):
    assert floaters(cloud).mean() < 0.01
    found = [floaters(with_floaters(cloud, 80, 4, clearance, seed=seed)) for seed in range(5)]
    assert max(each[: len(cloud)].mean() for each in found) < 0.01
    assert np.concatenate([each[len(cloud) :] for each in found]).mean() > 0.9


def test_floaters_in_a_thinned_scan_with_a_coarse_part():
    fine, coarse = box((0, 0, 0), (1, 1, 1), 0.01), box((0, 0, -1), (1, 1, 0), 0.04)
    check_sparse(thinned(joined([fine, coarse]), 4000), 0.1)


@pytest.mark.parametrize(("name", "level"), [("playbot", 4), ("playbot", 5), ("flowers", 2)])
def test_floaters_in_sparse_real_scans(shared, name, level):
    cloud = formats.read(shared / "corpus/scenes" / name, level=level)
    check_sparse(thinned(cloud, min(len(cloud), 8000)))


@pytest.mark.parametrize(
    "name", ["ply/yashica_brush.ply", "spz/yashica_scaniverse.spz", "ply/train_inria_1000.ply"]
)
def test_a_sparse_scan_keeps_its_surface(shared, name):
    assert floaters(formats.read(shared / "corpus/formats/real" / name)).mean() < 0.01


def test_a_small_part_beside_a_sparse_scan_stays():
    body, hand = box((0, 0, 0), (1, 1, 1), 0.01), box((1.1, 0.4, 0.4), (1.19, 0.49, 0.49), 0.01)
    assert not floaters(thinned(joined([body, hand]), 8000)).any()


@pytest.mark.parametrize("count", [30_000, 100_000])
def test_a_sky_stays_that_is_much_of_the_scan(shared, count):
    folder = shared / "corpus/scenes/showroom_3m"
    inside, sky = (formats.read(folder / name) for name in ("1_2/meta.json", "environment.sog"))
    assert floaters(joined([thinned(inside, count), sky]))[count:].mean() < 0.01


def test_settings_past_their_limits_are_refused():
    with pytest.raises(ValueError, match="resolution"):
        proxy(ROOM, 10_000)
    with pytest.raises(ValueError, match="distance"):
        floaters(ROOM, 0)


@pytest.mark.filterwarnings("error")
def test_broken_splats_upset_nothing():
    cloud = joined([ROOM])
    cloud.scales[20] = 1e30
    cloud.positions[5], cloud.scales[9], cloud.positions[11] = np.nan, np.inf, 1e30
    assert np.flatnonzero(floaters(cloud)).tolist() == [11]
    assert level.floors(cloud, UP)[0].normal[2] > 0.999
    assert np.isfinite(proxy(cloud, 24).vertices).all()


def test_the_proxy_is_closed_and_lies_on_the_surface():
    vertices, quads = proxy(with_floaters(box((-3, -2, 0), (3, 2, 3), 0.3), 20, 0, 0.1, 0.1), 48)
    outside = (abs(vertices - (0, 0, 1.5)) - (3, 2, 1.5)).max(axis=1)
    assert np.median(abs(outside)) < 0.02
    assert abs(outside).max() < 0.4
    edges = set(zip(quads.ravel(), np.roll(quads, 1, axis=1).ravel(), strict=True))
    assert edges == {(b, a) for a, b in edges}

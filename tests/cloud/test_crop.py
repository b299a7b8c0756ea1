import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud

from splat_addon.cloud.crop import Crop, bulk_box, cropped, kept_shares, seen_from

CLOUD = random_cloud(2000)
POINTS = CLOUD.positions


def placing(middle=(0, 0, 0), halves=(1, 1, 1)):
    matrix = np.diag([*halves, 1.0])
    matrix[:3, 3] = middle
    return matrix


def test_insides_add_up_and_outsides_cut_from_all_of_them():
    crops = [
        Crop.placed(placing(halves=[0.3] * 3), sphere=True, keeps_inside=False),
        Crop.placed(placing((0.5, 0, 0), (0.4, 2, 2))),
        Crop.placed(placing((-0.4, 0, 0), [0.5] * 3), sphere=True),
    ]
    inside = (abs(POINTS[:, 0] - 0.5) < 0.4) | (np.linalg.norm(POINTS - (-0.4, 0, 0), axis=1) < 0.5)
    kept = inside & (np.linalg.norm(POINTS, axis=1) > 0.3)
    result = cropped(CLOUD, crops)
    assert np.array_equal(result.positions, POINTS[kept])
    assert np.array_equal(result.opacities, CLOUD.opacities[kept])


def test_a_soft_edge_lies_inside_and_is_equally_wide_on_all_sides():
    crop = Crop.placed(placing(halves=(4, 1, 2)), softness=0.5)
    points = np.float32([(4, 0, 0), (3.75, 0, 0), (0, 0.75, 0), (0, 0, -1.75), (3.5, 0.5, 1.5)])
    assert kept_shares(points, [crop]) == pytest.approx([0, 0.5, 0.5, 0.5, 1])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.booleans(), st.floats(0.05, 1))
def test_the_two_sides_share_out_each_splat_in_any_space(seed, sphere, softness):
    shape, scan = np.tile(np.eye(4), (2, 1, 1))
    shape[:3], scan[:3] = np.random.default_rng(seed).normal(scale=0.3, size=(2, 3, 4)) + shape[:3]
    inside = Crop.placed(shape, sphere, True, softness, scan)
    outside = seen_from([Crop.placed(shape, sphere, False, softness)], scan)
    assert kept_shares(POINTS, [inside]) + kept_shares(POINTS, outside) == pytest.approx(1, 1e-4)


@pytest.mark.parametrize("halves", [(0, 0, 0), (1, 0, 1), (np.nan, 1, 1)])
def test_a_shape_with_no_volume_holds_nothing(halves):
    assert len(cropped(CLOUD, [Crop.placed(placing(halves=halves))])) == 0
    assert len(cropped(CLOUD, [Crop.placed(placing(halves=halves), keeps_inside=False)])) == 2000


def test_the_bulk_leaves_out_strays_and_is_never_flat():
    points = np.vstack([POINTS * (1, 2, 0) + 5, [(1e4, 0, 0), (np.nan, 0, 0)]])
    middle, halves = bulk_box(points)
    assert middle == pytest.approx([5, 5, 5], abs=0.05)
    assert halves == pytest.approx([1, 2, 0.1], abs=0.05)

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from terrain import strips, terrain

from splat_addon import formats
from splat_addon.bench.pairs import Pair, cut
from splat_addon.cloud.align import Survey, align, align_all, from_points
from splat_addon.cloud.align.similarity import scale_of, taking, turn
from splat_addon.cloud.matrices import moved
from splat_addon.cloud.progress import Cancelled, Watcher, watched
from splat_addon.cloud.rows import window
from splat_addon.cloud.transform import transformed
from splat_addon.errors import PoorFitError, SplatError

LEFT, RIGHT = strips((-1, 0.3), (-0.3, 1))


def pose(vector, scale=1.0, shift=(0, 0, 0)):
    return taking(np.zeros(3), np.array(shift), scale * turn(np.array(vector)))


def assert_on_target(pair, matrix):
    degrees, share = pair.errors(matrix)
    assert degrees < 0.5
    assert share < 0.005


def test_any_pose_is_found_between_unlike_captures():
    pair = cut(terrain(count=40_000), seed=1, unlike=True)
    fit = align(pair.moving, pair.fixed)
    assert_on_target(pair, fit.matrix)
    assert fit.agreement > 0.6
    assert fit.overlap == pytest.approx(0.4, abs=0.15)


def test_a_real_scan(shared):
    pair = cut(formats.read(shared / "corpus/scenes/bonsai/bonsai_120k.ply"), seed=0)
    assert_on_target(pair, align(pair.moving, pair.fixed).matrix)


def test_shape_is_enough_and_a_locked_scale_stays():
    steep = np.float32([1, 1, 2.5])
    left, right = (replace(c, positions=steep * c.positions, sh=0 * c.sh) for c in (LEFT, RIGHT))
    away = pose((2, -1, 3), shift=(5, 0, 1))
    pair = Pair(transformed(right, away), left, np.linalg.inv(away))
    matrix = align(pair.moving, pair.fixed, lock_scale=True).matrix
    assert_on_target(pair, matrix)
    assert scale_of(matrix) == pytest.approx(1, abs=1e-9)


def test_colour_is_enough_and_broken_splats_do_no_harm():
    flat = np.float32([1, 1, 0])
    left, right = (replace(cloud, positions=flat * cloud.positions) for cloud in (LEFT, RIGHT))
    left.positions[:3, 0] = np.nan, np.inf, 1e30
    fit = align(right, left, start=pose((0.05, 0, 0.2), 1.1, (0.1, 0, 0.03)))
    assert_on_target(Pair(right, left, np.eye(4)), fit.matrix)


@pytest.mark.parametrize(
    ("other", "start"), [(terrain(seed=1, count=4000), np.eye(4)), (*strips((0.4, 1.6)), None)]
)
def test_unrelated_and_separate_scans_are_refused(other, start):
    with pytest.raises(PoorFitError):
        align(other, LEFT, start)


@pytest.mark.parametrize("axes", [(0, 0, 0), (1, 0, 0)])
def test_a_point_or_a_line_is_refused(axes):
    cloud = replace(LEFT, positions=LEFT.positions * np.float32(axes), sh=0 * LEFT.sh)
    with pytest.raises(PoorFitError):
        align(cloud, cloud)


def test_too_few_splats_are_named():
    with pytest.raises(SplatError, match="Bush has 5 visible splats"):
        Survey(window(LEFT, slice(5)), name="Bush")


def test_each_of_several_goes_to_what_it_overlaps():
    (far,) = strips((0.4, 1.7))
    poses = [pose((0, 3, 1), 0.6, (1, 2, 3)), pose((1, 0, 0), 1.5), np.eye(4)]
    clouds = [far, RIGHT, terrain(seed=2, count=3000)]
    *placed, stranger = align_all(list(map(Survey, clouds, poses)), Survey(LEFT))
    assert [placement.onto for placement in placed] == [1, None]
    assert isinstance(stranger, PoorFitError)
    for placement, away in zip(placed, poses, strict=False):
        assert placement.fit.matrix @ away == pytest.approx(np.eye(4), abs=0.01)


def test_it_can_be_cancelled():
    with pytest.raises(Cancelled), watched(Watcher(cancelled=True)):
        align(RIGHT, LEFT)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(3, 8))
def test_points_give_their_similarity(seed, count):
    rng = np.random.default_rng(seed)
    matrix = pose(rng.normal(0, 3, 3), rng.uniform(0.1, 10), rng.normal(0, 100, 3))
    points = np.vstack([np.eye(3), rng.normal(size=(count - 3, 3))])
    assert from_points(points, moved(points, matrix)) == pytest.approx(matrix, abs=1e-8)
    assert scale_of(from_points(points, moved(points, matrix), True)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("points", "cause"),
    [(np.eye(3)[:2], "3 whole pairs"), (np.outer([0, 1, 2], [1, 2, 3.0]), "one line")],
)
def test_points_that_fix_no_pose_are_refused(points, cause):
    with pytest.raises(SplatError, match=cause):
        from_points(points, points)


def test_scans_that_slide_along_each_other_are_refused():
    def extruded(cloud):
        y = cloud.positions[:, 1]
        positions, sh = cloud.positions.copy(), cloud.sh.copy()
        positions[:, 2], sh[:, 0] = 0.2 * np.sin(4 * y + 1) ** 3, np.sin(np.outer(y, (7, 12, 19)))
        return replace(cloud, positions=positions, sh=sh)

    with pytest.raises(PoorFitError):
        align(extruded(RIGHT), extruded(LEFT))

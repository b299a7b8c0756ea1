from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud, rotation_matrices

from splat_addon.cloud import Cloud
from splat_addon.cloud.curve import hilbert_keys
from splat_addon.cloud.ellipsoids import covariances, shapes
from splat_addon.cloud.merge import areas, merge_into
from splat_addon.cloud.pairing import links
from splat_addon.cloud.progress import Cancelled, Watcher, watched
from splat_addon.cloud.reduce import reduced
from splat_addon.cloud.rows import planes, room_for, take, window
from splat_addon.cloud.tree import CHUNK, LEVELS, build_tree

quick = settings(max_examples=25, deadline=None, derandomize=True)


def full_covariances(scales, rotations):
    axes = rotation_matrices(rotations) * np.asarray(scales, float)[:, None]
    return axes @ axes.transpose(0, 2, 1)


def weights(cloud):
    return cloud.opacities.astype(float) * areas(cloud.scales)


def merged(cloud, leaders):
    result = room_for(cloud, len(set(leaders)))
    merge_into(result, cloud, leaders)
    return result


def faint(count, seed=0):
    """No merge adds dilation to these, or reaches the greatest opacity."""
    cloud = random_cloud(count, seed, sh_degree=1, size=0.01)
    return replace(cloud, opacities=cloud.opacities / 50, antialiased=True)


def test_two_splats_merge_to_the_known_answer():
    pair = Cloud(
        np.float32([(0, 0, 0), (0.3, 0.1, 0)]),
        np.float32([(0.1, 0.1, 0.1), (0.2, 0.1, 0.05)]),
        np.float32([(1, 0, 0, 0)] * 2),
        np.float32([0.9, 0.5]),
        np.float32([[(1, 0, 0)], [(0, 1, 0)]]),
    )
    one = merged(pair, np.array([0, 0]))
    assert one.sh[0, 0] == pytest.approx((0.60674, 0.39326, 0), abs=1e-5)
    assert one.positions[0] == pytest.approx((0.11798, 0.03933, 0), abs=1e-5)
    assert one.scales[0] == pytest.approx((0.21178, 0.10396, 0.08397), abs=1e-5)
    assert one.opacities[0] == pytest.approx(0.916985, abs=1e-5)


@quick
@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([0, 1000]))
def test_groups_have_the_moments_of_their_members(seed, groups, shift):
    cloud = random_cloud(60, seed)
    cloud.positions[:] += shift
    labels = np.random.default_rng(seed).integers(0, groups, 60)
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    result = merged(cloud, firsts[labels])
    for row, first in enumerate(np.sort(firsts)):
        group = take(cloud, np.flatnonzero(labels == labels[first]))
        shares = weights(group) / weights(group).sum()
        offsets = group.positions - shares @ group.positions
        spreads = full_covariances(group.scales, group.rotations)
        expected = np.tensordot(shares, spreads + offsets[:, None] * offsets[..., None], 1)
        (found,) = full_covariances(result.scales[[row]], result.rotations[[row]])
        assert found == pytest.approx(expected, abs=2e-5 * expected.trace())
        assert result.positions[row] == pytest.approx(shares @ group.positions, 1e-6, 1e-6)
        assert result.sh[row] == pytest.approx(np.tensordot(shares, group.sh, 1), abs=1e-5)
        assert weights(result)[row] == pytest.approx(weights(group).sum(), 1e-4)


@pytest.mark.parametrize(
    "scales",
    [(1, 1, 1), (1, 1, 0), (1, 0, 0), (1, 1, 1.0001), (1, 2, 2), (1, 2**0.5, 3**0.5), (0, 0, 0)],
)
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_shapes_come_back_from_covariances(scales, unit):
    rotations = random_cloud(500).rotations
    rotations[:4] = np.eye(4)
    given = np.tile(np.float32(scales) * np.float32(unit), (500, 1))
    found = shapes(covariances(given, rotations))
    error = full_covariances(*found) - full_covariances(given, rotations)
    assert np.abs(error).max() <= 1e-5 * unit**2


def test_the_curve_steps_from_each_cell_to_a_neighbour():
    cells = np.indices((16, 16, 16), np.int32).reshape(3, -1) + np.int32([[4096], [512], [48]])
    steps = np.diff(cells[:, hilbert_keys(cells).argsort()])
    assert (np.abs(steps).sum(axis=0) == 1).all()


@quick
@given(st.integers(2, 20), st.integers(0, 99))
def test_links_stay_in_their_runs_and_half_have_one(width, seed):
    found = links(random_cloud(5 * width, seed, sh_degree=0), width)
    assert (found.partners // width == np.arange(5 * width) // width).all()
    assert (np.isfinite(found.grains).reshape(5, width).sum(axis=1) >= width // 2).all()


@pytest.mark.parametrize("count", [1, 2, 3, 777, CHUNK, 2 * CHUNK + 1, 3 * CHUNK - 5])
def test_every_level_of_a_chunk_stands_for_exactly_its_splats(count):
    cloud = faint(count)
    tree = build_tree(cloud)
    starts, counts = tree.chunks.starts, tree.chunks.counts
    assert sorted(tree.leaves) == list(range(count))
    assert (counts[-1] == 1).all()
    assert (np.diff(tree.chunks.grains, axis=0) >= 0).all()
    for chunk in range(counts.shape[1]):
        leaves = take(cloud, tree.leaves[starts[0, chunk] :][: counts[0, chunk]])
        for level in range(1, LEVELS):
            first = starts[level, chunk]
            nodes = window(tree.nodes, slice(first, first + counts[level, chunk]))
            assert weights(nodes).sum() == pytest.approx(weights(leaves).sum(), 1e-4)
            middles = [np.average(x.positions, 0, weights(x)) for x in (nodes, leaves)]
            assert middles[0] == pytest.approx(middles[1], abs=1e-4)


def test_broken_splats_and_strays_spoil_no_others():
    cloud = faint(3000)
    cloud.positions[0], cloud.scales[1], cloud.sh[2, 3], cloud.opacities[3] = (
        np.nan,
        np.inf,
        np.nan,
        0,
    )
    cloud.positions[4], cloud.scales[5:50] = 1e7, 0
    tree = build_tree(cloud)
    assert sorted(tree.leaves) == list(range(4, 3000))
    assert all(np.isfinite(plane).all() for plane in planes(tree.nodes))
    steps = np.linalg.norm(np.diff(cloud.positions[tree.leaves], axis=0), axis=1)
    assert np.median(steps) < 0.2


def test_a_scan_with_nothing_to_show_has_an_empty_tree():
    cloud = replace(faint(10), opacities=np.zeros(10, "f4"))
    assert len(build_tree(cloud).nodes) == len(reduced(cloud, 3)) == 0


def test_a_regular_grid_is_merged_evenly():
    cloud = take(faint(1), np.zeros(64 * 64, int))
    cloud.positions[:, :2] = np.indices((64, 64)).reshape(2, -1).T
    half = window(build_tree(cloud).nodes, slice(CHUNK // 2))
    assert half.scales.max() < 2.5


@quick
@given(st.integers(1, 600), st.integers(1, 700))
def test_reducing_gives_the_count(have, wanted):
    cloud = random_cloud(have, have, size=0.3)
    result = reduced(cloud, wanted)
    assert len(result) == min(have, wanted)
    assert result.opacities.min() > 0
    assert result.opacities.max() <= 1
    assert all(np.isfinite(plane).all() for plane in planes(result))


def test_reducing_keeps_what_else_a_scan_has():
    cloud = faint(40_000)
    cloud.scales[:, 2] = 0
    sides = (cloud.positions[:, 0] > 0).astype(np.uint8)
    cloud = replace(cloud, extras={"side": sides}, offset=(1e6, 2.0, 3.0), notices=("Seen.",))
    before = cloud.positions.copy()
    result = reduced(cloud, 15_000)
    assert (len(result), result.offset, result.antialiased) == (15_000, cloud.offset, True)
    assert result.notices == cloud.notices
    assert (result.scales[:, 2] == 0).all()
    assert (result.extras["side"] == (result.positions[:, 0] > 0)).mean() > 0.98
    assert weights(result).sum() == pytest.approx(weights(cloud).sum(), 1e-3)
    assert (cloud.positions == before).all()


def test_the_tree_is_the_same_on_any_number_of_cores(monkeypatch):
    cloud, trees = random_cloud(40 * CHUNK, sh_degree=0), []
    for cores in 1, 8:
        monkeypatch.setattr("os.process_cpu_count", lambda cores=cores: cores)
        trees.append(build_tree(cloud).nodes)
    assert all(map(np.array_equal, *map(planes, trees)))


def test_building_can_be_cancelled():
    with pytest.raises(Cancelled), watched(Watcher(cancelled=True)):
        build_tree(faint(100))

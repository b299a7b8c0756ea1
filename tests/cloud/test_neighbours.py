import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from splat_addon.cloud.components import components
from splat_addon.cloud.neighbours import Grid, clusters, voxels


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 200), st.integers(0, 50), st.floats(0.05, 3), st.integers(0, 99))
def test_searches_agree_with_comparing_every_pair(count, asked, radius, seed):
    rng = np.random.default_rng(seed)
    points, queries = rng.normal(size=(count, 3)), rng.normal(size=(asked, 3))
    points[: count // 20] *= 1e12  # strays, which are few
    distances = np.linalg.norm(queries[:, None] - points, axis=2)
    grid = Grid(points, radius)

    pairs = grid.pairs(queries)
    found = np.zeros(distances.shape, bool)
    found[pairs.queries, pairs.points] = True
    assert (found == (distances <= radius)).all()
    assert (grid.counts(queries) == found.sum(axis=1)).all()

    nearest = distances.min(axis=1, where=found, initial=np.inf)
    np.testing.assert_allclose(grid.distances(queries), nearest, atol=1e-5)


def test_many_queries_keep_their_order():
    points = np.random.default_rng(0).random((40_000, 3), np.float32)
    pairs = Grid(points, 0.03).pairs(points)
    assert (pairs.points[pairs.squares == 0] == np.arange(len(points))).all()


def test_clusters_are_whole_across_slabs():
    points = np.random.default_rng(0).random((40_000, 3), np.float32)
    pairs = Grid(points, 0.025).pairs(points)
    assert (clusters(points, 0.025) == components(len(points), pairs.queries, pairs.points)).all()


def test_a_crowded_cube_is_thinned():
    assert Grid(np.zeros((1000, 3)), 1, crowd=7).counts(np.zeros((1, 3))) == [7]


def test_voxels_average_their_points():
    points = np.array([[0, 0, 0], [5, 0, 0], [0.2, 0, 0], [0, 0, 0.1]])
    cubes = voxels(points, 1)
    assert list(cubes.counts()) == [3, 1]
    means = cubes.means(points, np.array([1.0, 1, 2, 1]))
    np.testing.assert_allclose(means, [[0.1, 0, 0.025], [5, 0, 0]])

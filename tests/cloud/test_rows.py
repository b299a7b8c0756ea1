from dataclasses import replace

import numpy as np
import pytest
from reference import random_cloud

from splat_addon.cloud.rows import joined, take, window


def test_picking_carries_extras_and_offset():
    cloud = replace(random_cloud(6), extras={"id": np.arange(6, dtype="u1")}, offset=(1e6, 2, 3))
    for picked in (take(cloud, np.array([2, 3])), window(cloud, slice(2, 4))):
        assert (picked.extras["id"].tolist(), picked.offset) == ([2, 3], cloud.offset)


def test_joining_pads_and_keeps_true_positions():
    first = replace(
        random_cloud(2, sh_degree=0), extras={"a": np.ones(2, "u1")}, offset=(1e6, 0, 0)
    )
    extras = {"a": np.full(3, 0.5, "f4"), "b": np.ones(3, "i2")}
    second = replace(random_cloud(3, 1, 2), extras=extras, offset=(1e6 + 5, 0, 0), antialiased=True)
    whole = joined([first, second])
    np.testing.assert_allclose(whole.positions[2:], np.add(second.positions, [5, 0, 0]), 1e-6)
    np.testing.assert_array_equal(whole.sh[2:], second.sh)
    assert not whole.sh[:2, 1:].any()
    assert whole.extras["a"].tolist() == [1, 1, 0.5, 0.5, 0.5]
    assert whole.extras["b"].tolist() == [0, 0, 1, 1, 1]
    assert (whole.offset, whole.antialiased) == (first.offset, True)
    assert whole.notices == ("Only some of the merged scans were antialiased. Now all are.",)


def test_joining_distant_sites_admits_its_rounding():
    clouds = [replace(random_cloud(2), offset=(x, 0, 0)) for x in (0, 5e6)]
    assert "steps of 0.5" in joined(clouds).notices[0]


def test_take_picks_as_an_array_does():
    cloud = random_cloud(6)
    for indices in (cloud.opacities > 0.5, [-1, 0], np.arange(0)):
        np.testing.assert_array_equal(take(cloud, indices).positions, cloud.positions[indices])
    with pytest.raises(IndexError):
        take(cloud, [6])

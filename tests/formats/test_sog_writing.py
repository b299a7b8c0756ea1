import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud
from scan_files import assert_same_splats

from splat_addon import formats
from splat_addon.cloud.rows import take
from splat_addon.cloud.threads import SLAB_ROWS
from splat_addon.formats.sog.codebook import fit_codebook
from splat_addon.formats.sog.palette import cluster


def round_trip(path, cloud):
    """What comes back, in the order of `cloud`, whose x is made to tell that order."""
    cloud.positions[:, 0] = np.linspace(-1, 1, len(cloud))
    assert formats.write(path, cloud) == ()
    read = formats.read(path)
    return take(read, np.argsort(read.positions[:, 0]))


@pytest.mark.parametrize(("count", "degree"), [(1, 3), (17, 2), (256, 1), (SLAB_ROWS + 7, 0)])
def test_comes_back_within_its_steps(tmp_path, count, degree):
    cloud = random_cloud(count, sh_degree=degree)
    read = round_trip(tmp_path / "out.sog", cloud)
    assert_same_splats(read, cloud, 0.12, 0.06)
    np.testing.assert_allclose(read.positions, cloud.positions, atol=3e-5)
    np.testing.assert_allclose(read.opacities, cloud.opacities, atol=0.002)
    assert abs(read.sh - cloud.sh).mean() < 0.006
    assert abs(np.log(read.scales / cloud.scales)).mean() < 0.004


def test_layout_is_version_2_and_the_same_every_time(tmp_path):
    for name in ("a.sog", "b.sog"):
        formats.write(tmp_path / name, random_cloud(300, sh_degree=2))
    assert (tmp_path / "a.sog").read_bytes() == (tmp_path / "b.sog").read_bytes()
    with zipfile.ZipFile(tmp_path / "a.sog") as archive:
        assert {each.compress_type for each in archive.infolist()} == {zipfile.ZIP_STORED}
        meta = json.loads(archive.read("meta.json"))
    assert (meta["version"], meta["count"], meta["shN"]["bands"]) == (2, 300, 2)
    for key in ("scales", "sh0", "shN"):
        assert len(meta[key]["codebook"]) == 256
        assert meta[key]["codebook"] == sorted(meta[key]["codebook"])


def test_a_second_generation_loses_no_colour_or_size(tmp_path):
    first = round_trip(tmp_path / "a.sog", random_cloud(700, sh_degree=1))
    second = round_trip(tmp_path / "b.sog", first)
    assert_same_splats(second, first, 3e-5, 0.06)


def test_coarse_positions_are_told(tmp_path):
    cloud = random_cloud(50)
    far = replace(cloud, positions=cloud.positions + 1000)
    far.positions[0] = 0
    assert "16-bit positions" in formats.write(tmp_path / "out.sog", far)[0]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(seed=st.integers(0, 999), spread=st.floats(1e-2, 1e3), stray=st.floats(-1e30, 1e30))
def test_a_stray_costs_the_codebook_no_precision(seed, spread, stray):
    values = np.random.default_rng(seed).uniform(0, spread, (2000, 3)).astype("f4")
    values[0, 0] = stray
    codebook, indices = fit_codebook(values)
    # Even steps would miss by a quarter of one, on average.
    assert abs(codebook[indices] - values)[1:].mean() < 1.1 * spread / 256 / 4


@pytest.mark.parametrize("blas", [True, False])
def test_palette_finds_clusters_and_heeds_weights(monkeypatch, blas):
    monkeypatch.setattr("splat_addon.formats.sog.palette.HAS_BLAS", blas)
    rng = np.random.default_rng(0)
    middles = rng.normal(size=(400, 9))
    points = (middles.repeat(10, axis=0) + 0.01 * rng.normal(size=(4000, 9))).astype("f4")
    palette = cluster(points, np.ones(4000, "f4"), 512)
    assert len(palette.entries) <= 512
    # Entries drawn at random would miss a quarter of the clusters.
    assert np.quantile(abs(palette.entries[palette.labels] - points), 0.9) < 0.03

    palette = cluster(points, np.where(np.arange(4000) < 500, 1, 1e-5).astype("f4"), 64)
    assert np.quantile(abs(palette.entries[palette.labels] - points)[:500], 0.8) < 0.03

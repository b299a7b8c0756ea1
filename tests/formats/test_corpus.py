"""Files that other programs wrote, against the values that they are known to hold."""

import csv

import numpy as np
import pytest
from scan_files import assert_same_splats, refusal

from splat_addon import formats
from splat_addon.cloud.rows import window

READABLE = (".ply", ".sog", ".json")


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize(
    "name",
    [
        "chunked.compressed.ply",
        "streamed",
        "streamed/lod-meta.json",
        *(f"sog_v{version}{form}" for version in "123" for form in (".sog", "", "/meta.json")),
    ],
)
def test_one_cloud_in_each_format(shared, name):
    folder = shared / "corpus/formats/cloud2k"
    expected = folder / f"{name.replace('/', '.').split('.')[0]}.expected.ply"
    assert_same_splats(formats.read(folder / name), formats.read(expected))


def test_real_files_and_scenes(shared, subtests):
    for row in table(shared / "corpus/expected.tsv"):
        path = shared / "corpus" / row["file"]
        with subtests.test(row["file"], level=row["level"]):
            if path.suffix not in READABLE:
                assert "cannot be read yet" in refusal(path)
                continue
            cloud = formats.read(path, int(row["level"].replace("-", "0")))
            assert (len(cloud), cloud.sh_degree) == (int(row["count"]), int(row["sh_degree"]))
            values = [*cloud.positions.T, cloud.opacities, np.log(cloud.scales)]
            means = [float(value) for name, value in row.items() if name.startswith("mean_")]
            np.testing.assert_allclose([v.mean(dtype=float) for v in values], means, 0, 1e-5)
            if row["expected_row_step"] != "-":
                scan = path.parent if path.suffix == ".json" else path
                expected = formats.read(scan.with_name(f"{scan.name.split('.')[0]}.expected.ply"))
                rows = slice(None, None, int(row["expected_row_step"]))
                assert_same_splats(window(cloud, rows), expected)


def test_awkward_and_broken_files(shared, subtests):
    folder = shared / "corpus/formats/edge"
    for row in table(folder / "cases.tsv"):
        path = folder / row["file"]
        with subtests.test(row["file"]):
            if row["outcome"] == "error":
                assert refusal(path)
            elif row["outcome"] == "same":
                assert_same_splats(formats.read(path), formats.read(folder / "clean.ply"))
                assert formats.read(path).notices == ()
            else:
                assert f"count={len(formats.read(path))}" == row["outcome"]

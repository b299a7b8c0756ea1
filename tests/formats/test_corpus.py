"""Files that other programs wrote, against the values that they are known to hold."""

import csv

import numpy as np
import pytest
from scan_files import assert_same_splats, refusal

from splat_addon import formats
from splat_addon.cloud.rows import window

CAUSES = {
    "no_splats.ply": "no splats",
    "empty.ply": "empty",
    "cut_off.ply": "4,503 bytes are called for, and it has 3,803",
    "cut_header.ply": "never ends",
    "point_cloud.ply": "Blender's own",
    "no_opacity.ply": "opacity",
    "lfs_pointer.ply": "Git LFS",
    "web_page.splat": "web page",
    "cut_off.splat": "no multiple of 32",
    "cut_off.spz": "cut off",
    "huge_count.spz": "cannot fit",
    "future.spz": "version 9",
    "cut_off.ksplat": "cut off",
    "cut_off.glb": "cut off",
    "no_splats.gltf": "no splats",
    "missing_image.sog": "is missing",
    "count_too_high.sog": "pixels",
    "outside.sog": "outside",
}


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize(
    "name",
    [
        "chunked.compressed.ply",
        "streamed",
        "streamed/lod-meta.json",
        *(f"sog_v{version}{form}" for version in "123" for form in (".sog", "", "/meta.json")),
        *(f"spz_v{kind}.spz" for kind in (1, 2, 3, 4, "4_axes_ext", "4_plyaxes")),
        *(f"ksplat_level{kind}.ksplat" for kind in (0, 1, "1_sections", 2)),
        *(f"usd_field.usd{kind}" for kind in "acz"),
        "flat.splat",
        "gltf_plain.glb",
        "gltf_plain.gltf",
        "gltf_spz.glb",
    ],
)
def test_one_cloud_in_each_format(shared, name):
    folder = shared / "corpus/formats/cloud2k"
    expected = folder / f"{name.replace('/', '.').split('.')[0]}.expected.ply"
    assert_same_splats(formats.read(folder / name), formats.read(expected))


def test_naming_the_axes_cures_an_unturned_file(shared):
    folder = shared / "corpus/formats/cloud2k"
    for name, expected in (
        ("spz_v4_plyaxes.spz", "spz_v4_axes_ext.expected.ply"),
        ("usd_field.usdc", "source.ply"),
    ):
        assert_same_splats(formats.read(folder / name, axes="RDF"), formats.read(folder / expected))


def test_real_gltf(shared):
    folder = shared / "corpus/formats/real/gltf"
    one = formats.read(folder / "cesium_spz_1splat.glb")
    values = [*one.positions[0], *np.log(one.scales[0]), one.opacities[0]]
    assert values == pytest.approx([-1, -3, -2, 3, 2, 1, 128 / 255], abs=1e-5)
    many = formats.read(folder / "bevy_matrix.glb")
    assert (len(many), many.sh_degree) == (15, 3)
    assert np.log(many.scales[0]) == pytest.approx([0, 0.5, -0.5], abs=1e-5)
    assert_same_splats(formats.read(folder / "bevy_matrix.gltf"), many)


def test_real_files_and_scenes(shared, subtests):
    for row in table(shared / "corpus/expected.tsv"):
        path = shared / "corpus" / row["file"]
        with subtests.test(row["file"], level=row["level"]):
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
                assert CAUSES.get(row["file"], ".") in refusal(path)
            elif row["outcome"] == "same":
                assert_same_splats(formats.read(path), formats.read(folder / "clean.ply"))
                assert formats.read(path).notices == ()
            else:
                assert f"count={len(formats.read(path))}" == row["outcome"]

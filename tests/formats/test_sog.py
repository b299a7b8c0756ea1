import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from reference import random_cloud
from scan_files import (
    SOG_LOG_SCALES,
    assert_same_splats,
    refusal,
    save_folder,
    save_zip,
    sog_files,
    under,
    webp,
)

from splat_addon import formats
from splat_addon.cloud.rows import take
from splat_addon.cloud.threads import SLAB_ROWS

CLOUD = random_cloud(100, sh_degree=1)


def assert_close(read, cloud):
    """Within half a step of the coarsest table, that of the log scales."""
    assert_same_splats(read, cloud, 0.016, 0.04)
    np.testing.assert_allclose(read.positions, cloud.positions, atol=4e-5)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(("count", "degree"), [(1, 0), (64, 1), (65, 2), (SLAB_ROWS + 7, 3)])
def test_versions_and_degrees(tmp_path, version, count, degree):
    cloud = random_cloud(count, sh_degree=degree)
    read = formats.read(save_zip(tmp_path / "scan.sog", sog_files(cloud, version)))
    assert_close(read, cloud)
    assert read.sh.transpose(1, 0, 2).flags.c_contiguous


def test_version_3_has_wide_labels(tmp_path):
    cloud = random_cloud(66_000, sh_degree=1)
    assert_close(formats.read(save_folder(tmp_path, sog_files(cloud, 3))), cloud)


def test_version_3_degree_4_identity_and_opacity_above_1(tmp_path):
    cloud = random_cloud(3, sh_degree=4)
    files = sog_files(cloud, 3)
    files |= {"quats.webp": webp([[128] * 3] * 3), "sh0.webp": webp([[0, 0, 0, 255]] * 3)}
    read = formats.read(save_folder(tmp_path, files))
    assert read.rotations.tolist() == [[1, 0, 0, 0]] * 3
    assert read.opacities.tolist() == [1] * 3
    np.testing.assert_allclose(read.sh[:, 1:], cloud.sh[:, 1:16], atol=0.004)
    assert "degree 4" in read.notices[0]


def test_every_way_of_handing_one_over(tmp_path):
    files = sog_files(CLOUD)
    finder = under("My Scän/", files)
    finder |= under("__MACOSX/My Scän/._", dict.fromkeys(files, b"\0\5\26\7"))
    edited = json.dumps(files["meta.json"], indent=2).replace("\n", "\r\n")
    paths = [
        save_folder(tmp_path / "folder", files),
        tmp_path / "folder" / "meta.json",
        save_zip(tmp_path / "misnamed.ply", files),
        save_zip(tmp_path / "finder.zip", finder, zipfile.ZIP_DEFLATED),
        save_zip(tmp_path / "windows.zip", under("scan\\", files)),
        save_zip(tmp_path / "dot.sog", under("./", files)),
        *(
            save_folder(tmp_path / codec, files | {"a.json": edited.encode(codec)}) / "a.json"
            for codec in ("utf-8-sig", "utf-16")
        ),
    ]
    for path in paths:
        assert_close(formats.read(path), CLOUD)


def test_colour_survives_under_zero_alpha(tmp_path):
    clear = replace(CLOUD, opacities=np.zeros(100, "f4"))
    with np.errstate(divide="ignore"):
        files = sog_files(clear)
    assert_close(formats.read(save_folder(tmp_path, files)), clear)


def test_null_codebook_entry_and_model(tmp_path):
    files = sog_files(CLOUD) | {"scales.webp": webp(np.zeros((100, 3)))}
    files["meta.json"]["scales"]["codebook"][0] = None
    files["meta.json"]["model"] = "antialiased"
    read = formats.read(save_folder(tmp_path, files))
    expected = SOG_LOG_SCALES[1] + SOG_LOG_SCALES[1] / 255
    np.testing.assert_allclose(np.log(read.scales), expected, atol=1e-5)
    assert read.antialiased


@pytest.mark.parametrize(
    ("entries", "files", "cause"),
    [
        ({"version": 4}, {}, "version 4"),
        ({"count": 10**12}, {}, "counts 1,000,000,000,000 splats"),
        ({"count": 0}, {}, "no splats"),
        ({"count": -1}, {}, "-1 is not a count"),
        ({"quats": {}}, {}, "lacks the entry 'files'"),
        ({"quats": {"files": ["gone.webp"]}}, {}, "gone.webp is missing"),
        ({"quats": {"files": ["../quats.webp"]}}, {}, "outside"),
        ({"quats": {"files": ["a\\..\\..\\quats.webp"]}}, {}, "outside"),
        ({"quats": {"files": ["/quats.webp"]}}, {}, "outside"),
        ({"quats": {"files": ["C:quats.webp"]}}, {}, "outside"),
        ({}, {"sh0.webp": sog_files(CLOUD)["sh0.webp"][:100]}, "sh0.webp is damaged"),
        ({}, {"labels.webp": webp(np.full((100, 3), 9))}, "entry 2,313 of a palette of 128"),
        ({}, {"palette.webp": webp(np.zeros((1024, 3)), 512)}, "512 pixels"),
        ({"count": 10**8}, {}, "100,000,000 splats, but its images have"),
        ({"count": 113}, {}, "has 112 pixels"),
        ({}, {"low.webp": webp(np.zeros((2100**2, 3), "u1"), 2100)}, "far more than its splats"),
        ({}, {"meta.json": b'{"means": '}, "not valid JSON"),
    ],
)
@pytest.mark.parametrize("save_as", [save_folder, save_zip])
def test_fault_is_named(tmp_path, save_as, entries, files, cause):
    sound = sog_files(CLOUD)
    sound["meta.json"] |= entries
    assert cause in refusal(save_as(tmp_path / "scan", sound | files))


def test_zip_that_could_unpack_without_bound(tmp_path):
    assert "Unpack it" in refusal(save_zip(tmp_path / "a.sog", sog_files(CLOUD), zipfile.ZIP_BZIP2))


def test_two_scans_in_a_zip(tmp_path):
    files = under("a/", sog_files(CLOUD)) | under("b/", sog_files(CLOUD))
    assert "several scans" in refusal(save_zip(tmp_path / "both.zip", files))


def part(*bounds):
    return take(CLOUD, np.arange(*bounds))


def streamed_files(**entries):
    """Level 0 is CLOUD, out of order in two chunks. Level 1 is its first ten, in one leaf only."""

    def leaf(file, offset, count, **others):
        return {"lods": {"0": {"file": file, "offset": offset, "count": count}, **others}}

    coarse = {"1": {"file": 0, "offset": 0, "count": 10}}
    left = {"children": [leaf(2, 30, 20, **coarse), leaf(2, 50, 10)]}
    right = {"children": [leaf(1, 0, 40), leaf(2, 0, 30)]}
    index = {
        "lodLevels": 2,
        "filenames": [f"{name}/meta.json" for name in ("0_0", "1_0", "1_1")],
        "environment": "env/meta.json",
        "tree": {"children": [left, right]},
    }
    return {
        "lod-meta.json": index | entries,
        **under("0_0/", sog_files(part(10))),
        **under("1_0/", sog_files(replace(part(30, 70), sh=CLOUD.sh[30:70, :1]))),
        **under("1_1/", sog_files(take(CLOUD, np.r_[70:100, 0:30]))),
        **under("env/", sog_files(part(5))),
    }


def test_streamed_levels_and_environment(tmp_path):
    finest = part(100)
    finest.sh[30:70, 1:] = 0
    folder = save_folder(tmp_path / "scan", streamed_files())
    zipped = save_zip(tmp_path / "scan.zip", under("scan/", streamed_files()))
    for path in (folder, folder / "lod-meta.json", zipped):
        assert_close(formats.read(path), finest)
        assert_close(formats.read(path, level=1), part(10))
        assert_close(formats.read_environment(path), part(5))
        assert formats.describe(path) == formats.Contents("streamed SOG", {0: 100, 1: 10})
    assert "Its levels are 0, 1" in refusal(folder, level=2)
    assert "no level 1" in refusal(folder / "env", level=1)
    assert formats.read_environment(folder / "env") is None


def test_streamed_parts_may_be_bundles(tmp_path):
    save_folder(tmp_path, streamed_files(environment="sky.sog"))
    save_zip(tmp_path / "sky.sog", sog_files(part(5)))
    assert_close(formats.read_environment(tmp_path), part(5))


def test_the_earlier_antialiasing_flag(tmp_path):
    files = sog_files(CLOUD)
    for flag in (False, True):
        files["meta.json"]["antialias"] = flag
        assert formats.read(save_folder(tmp_path, files)).antialiased == flag


def test_streamed_model_overrides_the_chunks(tmp_path):
    save_folder(tmp_path, streamed_files(model="antialiased", environment=None))
    assert formats.read(tmp_path).antialiased
    assert formats.read_environment(tmp_path) is None


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"tree": {}}, "no splats"),
        ({"tree": {"lods": {"0": {"file": 0, "offset": 5, "count": 6}}}}, "11 splats from 0_0"),
        ({"tree": {"lods": {"0": {"file": 3, "offset": 0, "count": 6}}}}, "not valid"),
        (
            {"tree": {"children": [{"lods": {"0": {"file": 0, "offset": 0, "count": 10}}}] * 9}},
            "20 splats from 0_0",
        ),
        ({"filenames": ["gone/meta.json"] * 3}, "gone/meta.json is missing"),
        ({"environment": "../env/meta.json"}, "outside"),
    ],
)
def test_streamed_fault_is_named(tmp_path, entries, cause):
    assert cause in refusal(save_folder(tmp_path, streamed_files(**entries)))

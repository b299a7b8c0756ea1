"""What holds for several formats as they are written."""

import os
import tracemalloc
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from reference import random_cloud
from scan_files import assert_same_splats, ply_bytes, ply_columns

from splat_addon import formats
from splat_addon.cloud.curve import curve_order
from splat_addon.cloud.progress import Cancelled, Watcher, watched
from splat_addon.cloud.rows import take
from splat_addon.cloud.threads import SLAB_ROWS
from splat_addon.cloud.transform import transformed
from splat_addon.errors import SplatFileError
from splat_addon.formats.ply.container import PlyFile

NAMES = ["out.ply", "out.compressed.ply", "out.sog"]
CLOUD = random_cloud(12)
SITE = np.array([512_345.678, 5_412_345.678, 321.0])


def stored(path):
    ply = PlyFile(path)
    return ply.table("vertex")(slice(0, ply.elements["vertex"].count))


def georeferenced(encoding="binary_little_endian"):
    places = CLOUD.positions + SITE
    columns = ply_columns(CLOUD) | dict(zip("xyz", places.T, strict=True))
    return places, ply_bytes({"vertex": columns}, encoding)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_untouched_ply_comes_back_with_its_extras(save, tmp_path, encoding):
    rng = np.random.default_rng(0)
    extras = {f"größe_{code}": rng.uniform(0, 200, 12).astype(code) for code in ("u1", "f8", "i2")}
    columns = extras | ply_columns(CLOUD) | {"ny": np.ones(12, "f4"), "nz": np.zeros(12, "f4")}
    columns["opacity"] = np.linspace(-30, 4, 12, dtype="f4")
    columns["x"] = np.r_[np.nan, columns["x"][1:]].astype("f4")
    cloud = formats.read(save(ply_bytes({"vertex": columns}, encoding)))
    assert formats.write(tmp_path / "out.ply", cloud) == ()
    rows = stored(tmp_path / "out.ply")
    for name, column in columns.items():
        assert rows.dtype[name] == column.dtype
        length = 3 if name.startswith("rot") else 1
        np.testing.assert_allclose(rows[name] * length, column[1:], 2e-6)


def test_extras_that_a_ply_cannot_hold_as_they_are(tmp_path):
    extras = dict.fromkeys(["two words", "opacity", "x\nend_header", "wide"], np.arange(12) + 2**40)
    losses = formats.write(tmp_path / "out.ply", replace(CLOUD, extras=extras))
    assert [repr(name) in loss for name, loss in zip(extras, losses, strict=False)] == [True] * 3
    read = formats.read(tmp_path / "out.ply")
    assert {name: values[1] for name, values in read.extras.items()} == {"wide": 2**40 + 1}


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_georeferenced_doubles_keep_their_detail(save, tmp_path, encoding):
    places, content = georeferenced(encoding)
    cloud = formats.read(save(content))
    assert abs(cloud.positions).max() < 3
    np.testing.assert_allclose(cloud.positions + np.array(cloud.offset), places, 0, 1e-6)
    formats.write(tmp_path / "out.ply", cloud)
    np.testing.assert_allclose(
        stored(tmp_path / "out.ply")[["x", "y", "z"]].tolist(), places, 0, 1e-6
    )


def test_axes_turn_the_offset_there_and_back(save, tmp_path):
    places, content = georeferenced()
    cloud = formats.read(save(content), axes="RFU")
    upright = places[:, [0, 2, 1]] * [1, -1, 1]
    np.testing.assert_allclose(cloud.positions + np.array(cloud.offset), upright, 0, 1e-6)
    formats.write(tmp_path / "out.ply", cloud, axes="RFU")
    np.testing.assert_allclose(stored(tmp_path / "out.ply")["y"], places[:, 1], 0, 1e-6)


def test_all_48_axes(tmp_path):
    formats.write(tmp_path / "plain.ply", CLOUD)
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        axes, matrix = "", np.diag([0.0, 0, 0, 1])
        for column, (row, sign) in enumerate(zip(order, signs, strict=True)):
            axes += ("RDF" if sign > 0 else "lub")[row]
            matrix[row, column] = sign
        turned = formats.read(tmp_path / "plain.ply", axes=axes)
        assert_same_splats(turned, transformed(CLOUD, matrix))
        formats.write(tmp_path / "back.ply", turned, axes)
        assert_same_splats(formats.read(tmp_path / "back.ply"), CLOUD)


@pytest.mark.parametrize("axes", ["RLF", "RD", "XYZ", "RDFU"])
def test_letters_that_are_no_axes(tmp_path, axes):
    with pytest.raises(SplatFileError, match="names no axes"):
        formats.write(tmp_path / "out.ply", CLOUD, axes)


@pytest.mark.parametrize("name", NAMES[1:])
def test_losses_are_told(tmp_path, name):
    cloud = replace(CLOUD, extras={"label": np.ones(12)}, offset=(512_346, 5_412_346, 321))
    extras, offset = formats.write(tmp_path / name, cloud)
    assert extras.endswith("dropped: label.")
    assert offset.endswith("(512346, 5412346, 321).")
    assert formats.write(tmp_path / name, cloud, "RFU")[1].endswith("(512346, 321, -5412346).")
    assert formats.write(tmp_path / name, CLOUD) == ()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("antialiased", [False, True])
def test_discs_and_the_antialiasing_mark_survive(tmp_path, name, antialiased):
    flat = replace(CLOUD, scales=CLOUD.scales * np.float32([1, 1, 0]), antialiased=antialiased)
    formats.write(tmp_path / name, flat)
    read = formats.read(tmp_path / name)
    assert read.antialiased == antialiased
    np.testing.assert_allclose(np.sort(read.scales, 0), np.sort(flat.scales, 0), 0.01, 1e-5)
    # A SOG has one word for both, so there they are only very thin.
    assert read.scales[:, 2].any() == (antialiased and name == "out.sog")


@pytest.mark.parametrize("name", [*NAMES, "out.spz", "out.glb"])
@pytest.mark.filterwarnings("error")
def test_extreme_and_broken_splats(tmp_path, name):
    cloud = random_cloud(200, sh_degree=1)
    cloud.positions[0], cloud.rotations[1], cloud.sh[2, 3] = np.inf, 0, np.nan
    cloud.scales[3], cloud.scales[4], cloud.scales[5, 0] = 0, 1e30, 0
    cloud.opacities[6], cloud.sh[7], cloud.sh[8] = 0, 3e38, -3e38
    assert "Left out 3 of 200" in formats.write(tmp_path / name, cloud)[0]
    read = formats.read(tmp_path / name)
    assert (len(read), read.notices) == (197, ())
    assert np.median(read.scales) == pytest.approx(np.median(cloud.scales), 0.05)
    with pytest.raises(SplatFileError, match="no splats"):
        formats.write(tmp_path / name, take(cloud, np.arange(3)))


class Impatient(Watcher):
    """Cancels once the work is so far."""

    def __init__(self, patience):
        self.patience = patience

    @property
    def cancelled(self):
        return self.fraction > self.patience


@pytest.mark.parametrize("name", [*NAMES, "out.spz", "out.splat", "out.glb", "out.usdc"])
@pytest.mark.parametrize("patience", [0, 0.5, 0.99])
def test_cancelled_write_keeps_the_old_file(tmp_path, name, patience):
    (tmp_path / name).write_text("old")
    with pytest.raises(Cancelled), watched(Impatient(patience)):
        formats.write(tmp_path / name, random_cloud(300))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["out.spz", "out.splat", "out.glb"])
def test_other_axes_there_and_back(tmp_path, name):
    formats.write(tmp_path / name, CLOUD, axes="UFL")
    read = formats.read(tmp_path / name, axes="UFL")
    np.testing.assert_allclose(read.positions, CLOUD.positions, 0, 1e-3)


def test_a_folder_is_not_replaced(tmp_path):
    (tmp_path / "out.sog").mkdir()
    with pytest.raises(SplatFileError, match="a folder"):
        formats.write(tmp_path / "out.sog", CLOUD)


@pytest.mark.parametrize(("locked", "cause"), [("out.ply", "file is"), ("", "folder is")])
def test_a_read_only_place_is_refused_before_the_work(tmp_path, monkeypatch, locked, cause):
    (tmp_path / "out.ply").touch()
    # No mode stops root.
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path / locked)
    with pytest.raises(SplatFileError, match=f"{cause} read-only"):
        formats.writer_for(tmp_path / "out.ply")


@pytest.mark.parametrize(("count", "degree"), [(1, 0), (256, 1), (257, 2), (SLAB_ROWS + 300, 3)])
def test_compressed_ply(tmp_path, count, degree):
    cloud = random_cloud(count, sh_degree=degree)
    assert formats.write(tmp_path / "A.Compressed.PLY", cloud) == ()
    assert formats.describe(tmp_path / "A.Compressed.PLY").format == "compressed PLY"
    read = formats.read(tmp_path / "A.Compressed.PLY")
    cloud = take(cloud, curve_order(cloud.positions))
    assert_same_splats(read, cloud, 1 / 63, 0.01)
    assert abs(read.positions - cloud.positions).mean() < (2e-4 if count > 1000 else 4e-4)


def test_compressed_ply_tells_what_it_clamps(tmp_path):
    cloud = random_cloud(9)
    cloud.sh[:2, 5], cloud.scales[3] = 4.5, 1e9
    assert formats.write(tmp_path / "out.compressed.ply", cloud) == (
        "Clamped spherical harmonics beyond ±4 in 2 splats.",
        "Clamped scales above e^20 in 1 splat.",
    )


@pytest.mark.parametrize("suffix", ["splat", "compressed.ply", "sog", "spz"])
def test_an_offset_that_floats_can_hold_is_put_back(tmp_path, suffix):
    cloud = random_cloud(50, sh_degree=0)
    cloud = replace(cloud, scales=cloud.scales * 100, offset=(3000, 0, -5000))
    assert not any("georef" in loss for loss in formats.write(tmp_path / f"a.{suffix}", cloud))
    middle = formats.read(tmp_path / f"a.{suffix}").positions.mean(axis=0, dtype=float)
    np.testing.assert_allclose(middle - cloud.offset, cloud.positions.mean(axis=0), atol=0.01)


@pytest.mark.parametrize("name", ["a.ply", "a.compressed.ply", "a.spz", "a.splat", "a.glb"])
def test_a_small_cloud_is_written_in_little_memory_on_many_cores(tmp_path, monkeypatch, name):
    monkeypatch.setattr("os.process_cpu_count", lambda: 16)
    cloud = take(random_cloud(1000), np.arange(100_000) % 1000)
    tracemalloc.start()
    try:
        formats.write(tmp_path / name, cloud)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < cloud.nbytes

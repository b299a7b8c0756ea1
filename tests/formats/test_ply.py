import codecs
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud
from scan_files import C0, assert_same_splats, compressed_elements, ply_bytes, ply_columns, refusal

from splat_addon import formats
from splat_addon.cloud.rows import take
from splat_addon.cloud.threads import SLAB_ROWS
from splat_addon.errors import SplatFileError
from splat_addon.formats.ply.container import PlyFile

ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
CLOUD = random_cloud(12)


def ply(drop=(), encoding="binary_little_endian", **changes):
    """CLOUD, with some columns changed."""
    columns = ply_columns(CLOUD) | {n: np.full(12, value, "f4") for n, value in changes.items()}
    return ply_bytes({"vertex": {n: v for n, v in columns.items() if n not in drop}}, encoding)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    count=st.integers(1, 30),
    degree=st.integers(0, 3),
    encoding=st.sampled_from(ENCODINGS),
    newline=st.sampled_from(["\n", "\r\n"]),
    extra=st.sampled_from(["f4", "f8", "u1", "i2"]),
    doubles=st.booleans(),
    seed=st.integers(0, 999),
)
def test_any_layout_reads_the_same(save, count, degree, encoding, newline, extra, doubles, seed):
    cloud = random_cloud(count, seed, degree)
    columns = ply_columns(cloud) | {"label": np.ones(count, extra)}
    if doubles:
        columns["x"] = columns["x"].astype("f8")
    shuffled = {str(n): columns[n] for n in np.random.default_rng(seed).permutation(list(columns))}
    other = {"focal": np.ones(3, extra)}
    elements = {"camera": other, "vertex": shuffled, "light": other}
    content = ply_bytes(elements, encoding, ["Küche, no end_header yet"], newline)
    read = formats.read(save(content))
    assert_same_splats(read, cloud)
    assert (read.notices, read.antialiased) == ((), False)


@pytest.mark.parametrize("degree", range(4))
def test_write_then_read_changes_nothing(tmp_path, degree):
    cloud = replace(random_cloud(2 * SLAB_ROWS + 1, sh_degree=degree), antialiased=degree == 1)
    formats.write(tmp_path / "out.ply", cloud)
    read = formats.read(str(tmp_path / "out.ply"))
    assert_same_splats(read, cloud)
    assert read.antialiased == cloud.antialiased
    assert read.sh.transpose(1, 0, 2).flags.c_contiguous


def test_written_file_is_the_trainers_and_finite(tmp_path):
    cloud = random_cloud(3, sh_degree=1)
    cloud.opacities[:2], cloud.scales[0] = (0, 1), 0
    formats.write(tmp_path / "out.ply", cloud)
    header, body = (tmp_path / "out.ply").read_bytes().split(b"end_header\n")
    names = [line.split()[2] for line in header.decode().splitlines()[3:]]
    assert names == ["x", "y", "z", "nx", "ny", "nz", *list(ply_columns(random_cloud(1, 0, 1)))[3:]]
    rows = np.frombuffer(body, "<f4").reshape(3, -1)
    assert np.isfinite(rows).all()
    assert rows[2, names.index("f_rest_3")] == cloud.sh[2, 1, 1]
    np.testing.assert_allclose(formats.read(tmp_path / "out.ply").opacities[:2], [0, 1], atol=1e-7)


def test_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.ply"
    path.write_text("old")
    with pytest.raises(ValueError):
        formats.write(path, replace(CLOUD, scales=CLOUD.scales[:5]))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_overwriting_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real.ply").touch(0o600)
    (tmp_path / "link.ply").symlink_to("real.ply")
    formats.write(tmp_path / "link.ply", CLOUD)
    assert len(formats.read(tmp_path / "real.ply")) == 12
    assert (tmp_path / "real.ply").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out.obj", "out.ksplat", "missing/out.ply"])
def test_write_refuses(tmp_path, name):
    with pytest.raises(SplatFileError, match=name):
        formats.write(tmp_path / name, CLOUD)
    assert not list(tmp_path.iterdir())


def test_degree_4_is_cut_with_a_notice(save):
    cloud = random_cloud(5, sh_degree=4)
    read = formats.read(save(ply_bytes({"vertex": ply_columns(cloud)})))
    assert_same_splats(read, replace(cloud, sh=cloud.sh[:, :16]))
    assert "degree 4" in read.notices[0]


def test_two_scales_make_discs(save):
    scales = formats.read(save(ply(drop=["scale_2"]))).scales
    np.testing.assert_allclose(scales[:, :2], CLOUD.scales[:, :2], 1e-5)
    assert not scales[:, 2].any()


def test_mip_filter_is_baked_in(save):
    scales = np.hypot(CLOUD.scales, np.float32(0.05))
    opacities = CLOUD.opacities * (CLOUD.scales / scales).prod(axis=1)
    read = formats.read(save(ply(filter_3D=0.05)))
    assert_same_splats(read, replace(CLOUD, scales=scales, opacities=opacities))
    assert read.antialiased


@pytest.mark.parametrize(("stored", "opacity"), [(0.25, 0.25), (1.5, 1)])
@pytest.mark.parametrize("drop", [[], ["opacity"]])
def test_linear_opacity_wins(save, stored, opacity, drop):
    assert (formats.read(save(ply(drop, opacity_linear=stored))).opacities == opacity).all()


@pytest.mark.parametrize(
    ("comments", "antialiased"),
    [
        (["SplatRenderMode: mip", "Vertical axis: y"], True),
        (["POSTSHOT.anti_aliasing=1"], True),
        (["splatrendermode: MIP", "SplatRenderMode: default"], False),
        (["SplatRenderMode: 2dgs", "postshot.anti_aliasing=1"], True),
        (["postshot.anti_aliasing=0"], False),
    ],
)
def test_last_antialiasing_mark_wins(save, comments, antialiased):
    content = ply_bytes({"vertex": ply_columns(CLOUD)}, comments=comments)
    assert formats.read(save(content)).antialiased == antialiased


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_broken_rows_are_dropped_and_counted(save, encoding):
    columns = {name: column.copy() for name, column in ply_columns(CLOUD).items()}
    columns["y"][0] = columns["opacity"][2] = columns["f_rest_40"][4] = np.nan
    columns["scale_1"][6] = 100
    for index in range(4):
        columns[f"rot_{index}"][11] = 0
    read = formats.read(save(ply_bytes({"vertex": columns}, encoding)))
    assert_same_splats(read, take(CLOUD, np.array([1, 3, 5, 7, 8, 9, 10])))
    assert "5 of 12" in read.notices[0]


def test_opaque_and_flat_splats_are_kept(save):
    read = formats.read(save(ply(opacity=np.inf, scale_0=-np.inf)))
    assert read.opacities.tolist() == [1] * 12
    assert read.scales[:, 0].tolist() == [0] * 12


def test_data_may_begin_with_white_space(save):
    x = np.frombuffer(b"\n\r ?", "<f4")[0]
    assert formats.read(save(ply(x=x))).positions[0, 0] == x


def test_faces_before_the_splats_are_skipped(save):
    faces = b"element face 2\nproperty list uchar short corners\nelement vertex"
    content = ply().replace(b"element vertex", faces)
    content = content.replace(b"end_header\n", b"end_header\n\3aabbcc\1dd")
    assert_same_splats(formats.read(save(content)), CLOUD)


def test_text_from_an_editor(save):
    content = ply(encoding="ascii").replace(b"\n", b" \r\n\r\n").replace(b" -", b"\t-")
    assert_same_splats(formats.read(save(codecs.BOM_UTF8 + content)), CLOUD)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_splats_beyond_the_count_get_a_notice(save, encoding):
    read = formats.read(save(ply(encoding=encoding).replace(b"vertex 12", b"vertex 10")))
    assert len(read) == 10
    assert "more data than its header" in read.notices[0]


NEWLINES_IN_DATA = ply(x=np.frombuffer(b"\n\0\0?", "<f4")[0])
FAULTS = {
    f"{len(ply()):,} bytes are called for, and it has {len(ply()) - 1:,}": ply()[:-1],
    "cut off: 944,000,": ply().replace(b"vertex 12", b"vertex 4000000000000"),
    "after 12 of 4,000,000,000": ply(encoding="ascii").replace(b"x 12", b"x 4000000000"),
    "do not match its header": ply(encoding="ascii").replace(b"0.", b"0,"),
    "header never ends": ply()[:300],
    "holds no splats": ply().replace(b"vertex 12", b"vertex 0"),
    "'element vertex -1'": ply().replace(b"vertex 12", b"vertex -1"),
    "'property half x'": ply().replace(b"float x", b"half x"),
    "two properties named 'x'": ply().replace(b"float y", b"float x"),
    "property opacity": ply(drop=["opacity"]),
    "property f_rest_7": ply(drop=["f_rest_7"], f_rest_45=0),
    "44 spherical harmonics": ply(drop=["f_rest_44"]),
    "Blender's own": ply(drop=list(ply_columns(CLOUD))[3:]),
    "Every one of its 12": ply(z=np.nan),
    "copied as text": NEWLINES_IN_DATA.replace(b"\n", b"\r\n"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_fault_is_named(save, cause):
    assert cause in refusal(save(FAULTS[cause]))


@pytest.mark.parametrize(
    ("count", "degree"), [(1, 0), (256, 1), (257, 2), (SLAB_ROWS + 300, 3), (9, 4)]
)
def test_compressed(save, count, degree):
    cloud = random_cloud(count, sh_degree=degree)
    read = formats.read(save(ply_bytes(compressed_elements(cloud))))
    # Half a step of the coarsest field, an SH byte.
    assert_same_splats(read, replace(cloud, sh=cloud.sh[:, :16]), 1 / 63, 0.01)
    np.testing.assert_allclose(read.positions, cloud.positions, atol=1e-3)


def test_compressed_without_colour_bounds_and_with_extreme_sh(save):
    elements = compressed_elements(random_cloud(2, sh_degree=1))
    elements["chunk"] = {n: v for n, v in elements["chunk"].items() if n[-1] not in "rgb"}
    elements["vertex"]["packed_color"][:] = 0xFF003300
    elements["sh"]["f_rest_0"][:] = 0, 255
    read = formats.read(save(ply_bytes(elements)))
    np.testing.assert_allclose(0.5 + C0 * read.sh[0, 0], [1, 0, 0.2], atol=1e-6)
    assert read.sh[:, 1, 0].tolist() == [-4, 4]


@pytest.mark.parametrize(("element", "cause"), [("chunk", "need 2"), ("sh", "1 rows of sh")])
def test_compressed_with_too_few_rows(save, element, cause):
    elements = compressed_elements(random_cloud(300))
    elements[element] = {name: column[:1] for name, column in elements[element].items()}
    assert cause in refusal(save(ply_bytes(elements)))


@pytest.mark.skipif(sys.platform == "win32", reason="the gap in the file would be written out")
def test_splats_beyond_4_gb(tmp_path):
    header, body = ply().split(b"end_header\n")
    gap = b"element gap 5000000000\nproperty uchar byte\nelement vertex"
    with (tmp_path / "far.ply").open("wb") as file:
        file.write(header.replace(b"element vertex", gap) + b"end_header\n")
        file.seek(5_000_000_000, os.SEEK_CUR)
        file.write(body)
    assert_same_splats(formats.read(tmp_path / "far.ply"), CLOUD)
    (tmp_path / "far.ply").unlink()


def test_long_text_and_the_row_of_its_fault(save):
    cloud = random_cloud(SLAB_ROWS + 1500, sh_degree=0)
    content = ply_bytes({"vertex": ply_columns(cloud)}, "ascii", newline="\r\n\n")
    assert_same_splats(formats.read(save(content)), cloud)
    assert f"row {len(cloud) - 1}," in refusal(save(content.rstrip() + b"x"))


@pytest.mark.parametrize("length", [1e-30, 1e30])
def test_a_rotation_of_any_length(save, length):
    cloud = random_cloud(12)
    columns = ply_columns(cloud)
    for index in range(4):
        columns[f"rot_{index}"][5] *= length
    assert_same_splats(formats.read(save(ply_bytes({"vertex": columns}))), cloud)


@pytest.mark.parametrize("read", [formats.read, formats.read_with_environment])
def test_a_file_that_is_saved_anew_while_it_is_read(save, monkeypatch, read):
    path, table = save(ply_bytes({"vertex": ply_columns(random_cloud(12))})), PlyFile.table

    def save_anew(ply, name):
        save(ply_bytes({"vertex": ply_columns(random_cloud(13))}))
        return table(ply, name)

    monkeypatch.setattr(PlyFile, "table", save_anew)
    with pytest.raises(SplatFileError, match="changed while it was being read"):
        read(path)

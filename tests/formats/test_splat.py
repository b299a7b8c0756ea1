""".splat and .ksplat."""

import numpy as np
import pytest
from codec_files import assert_placed, ksplat_bytes, splat_bytes, without_harmonics
from reference import random_cloud
from scan_files import refusal

from splat_addon import formats
from splat_addon.cloud.rows import window

CLOUD = random_cloud(50, sh_degree=0)


@pytest.mark.parametrize("start", [b"{ ", b"\0\1", b"\x1f\x8b"])
def test_a_splat_may_begin_like_another_format(save, start):
    read = formats.read(save(start + splat_bytes(CLOUD)[2:], "scan.SPLAT"))
    rest = slice(1, None)
    assert_placed(window(read, rest), window(CLOUD, rest), np.eye(4), 0.003, 0.03)


@pytest.mark.parametrize(
    "content",
    [bytes(640), b"Access to this model is limited." * 20, np.random.default_rng(0).bytes(6400)],
    ids=["zeros", "text", "noise"],
)
def test_other_bytes_named_splat(save, content):
    assert "do not make splats" in refusal(save(content, "scan.splat"))


def test_a_cut_off_splat(save):
    assert "no multiple of 32" in refusal(save(splat_bytes(CLOUD)[:-1], "scan.splat"))


def test_writing_a_splat(tmp_path):
    cloud = random_cloud(50)
    assert "degree 3 were cut to 0" in formats.write(tmp_path / "a.splat", cloud)[0]
    assert (tmp_path / "a.splat").read_bytes() == splat_bytes(without_harmonics(cloud))
    cloud.sh[:7, 0] = 2
    assert "in 7 splats" in formats.write(tmp_path / "a.splat", cloud)[1]


@pytest.mark.parametrize("level", [0, 1, 2])
def test_ksplat_sections_of_different_degrees(save, level):
    sections = [random_cloud(10, seed=degree, sh_degree=degree) for degree in (1, 2, 0)]
    read = formats.read(save(ksplat_bytes(sections, level), "misnamed.splat"))
    for start, section in zip((0, 10, 20), sections, strict=True):
        assert_placed(window(read, slice(start, start + 10)), section, np.eye(4), 0.015, 0.005)


def test_damaged_ksplats(save):
    content = ksplat_bytes([CLOUD], 1)
    assert "cut off" in refusal(save(content[:-1], "scan.ksplat"))
    assert "cut off" in refusal(save(content[:4] + b"\xff" * 4 + content[8:], "scan.ksplat"))
    assert "more data" in refusal(save(content + bytes(18), "scan.ksplat"))
    assert "compression 3" in refusal(save(content[:20] + b"\3" + content[21:], "scan.ksplat"))

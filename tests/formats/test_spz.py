import gzip
import struct
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from codec_files import RFU, RUB, assert_placed, spz_bytes
from reference import random_cloud
from scan_files import refusal

from splat_addon import formats
from splat_addon.formats.spz.unpacking import Unpacked

CLOUD = random_cloud(50)
# Half a step of each harmonic adds up to this in a colour.
ROUGHLY = {"within": 0.02, "shape_within": 0.08}


def tag(axes):
    other = struct.pack("<2I3f", 0xADBE0002, 12, 1, 2, 3)
    return other + struct.pack("<3I", 0xADBE0003, 4, axes)


@pytest.mark.parametrize("degree", [0, 1, 3])
@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_each_version_stands_upright(save, version, degree):
    cloud = replace(random_cloud(50, sh_degree=degree), antialiased=degree == 1)
    if version < 3:  # these lose much of a rotation whose w is small
        cloud.rotations[:, 0] = 2
        cloud.rotations[:] /= np.linalg.norm(cloud.rotations, axis=1, keepdims=True)
    path = save(spz_bytes(cloud, version), "misnamed.ply")
    read = formats.read(path)
    assert_placed(read, cloud, RUB, **ROUGHLY)
    assert (read.antialiased, read.notices) == (cloud.antialiased, ())
    assert formats.describe(path).format == f"SPZ {version}"


@pytest.mark.parametrize("version", [3, 4])
def test_many_slabs_and_chunks(save, version):
    cloud = random_cloud(40_000)
    read = formats.read(save(spz_bytes(cloud, version)), axes="RDF")
    np.testing.assert_allclose(read.sh[:, 1:], cloud.sh[:, 1:], 0, 1 / 255)
    np.testing.assert_allclose(read.positions, cloud.positions, 0, 2**-13)


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize(("code", "matrix"), [(0, RUB), (6, np.eye(4)), (12, RFU)])
def test_the_axes_tag(save, version, code, matrix):
    path = save(spz_bytes(CLOUD, version, tag(code)))
    assert_placed(formats.read(path), CLOUD, matrix, **ROUGHLY)
    assert_placed(formats.read(path, axes="RUB"), CLOUD, RUB, **ROUGHLY)


def test_degree_4_is_cut(save):
    read = formats.read(save(spz_bytes(replace(CLOUD, sh=np.hstack([CLOUD.sh, CLOUD.sh[:, :9]])))))
    assert_placed(read, CLOUD, RUB, **ROUGHLY)
    assert "degree 4" in read.notices[0]


def test_one_that_a_browser_unpacked(save):
    assert_placed(formats.read(save(gzip.decompress(spz_bytes(CLOUD)))), CLOUD, RUB, **ROUGHLY)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (spz_bytes(CLOUD)[:-3], "cut off"),
        (spz_bytes(CLOUD, 4)[:-3], "cut off"),
        (spz_bytes(CLOUD)[:-8] + bytes(8), "damaged"),
        (spz_bytes(CLOUD, count=51), "cut off"),
        (spz_bytes(CLOUD, count=2**31), "cannot fit"),
        (spz_bytes(CLOUD, 4, count=51), "do not fit"),
        (spz_bytes(CLOUD, 5), "version 5"),
        (spz_bytes(CLOUD, 3, tag(17)), "unknown code 17"),
        (spz_bytes(CLOUD, 3, bytes(17 << 20)), "far more data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(save, content, cause):
    assert cause in refusal(save(content))


def test_what_is_written_is_one_plain_gzip_stream(tmp_path):
    cloud = random_cloud(40_000, sh_degree=1)
    assert formats.write(tmp_path / "a.spz", cloud, axes="RDF") == ()
    ours, theirs = (
        np.frombuffer(gzip.decompress(content), "u1").astype(int)
        for content in ((tmp_path / "a.spz").read_bytes(), spz_bytes(cloud))
    )
    # But for a rounding that falls the other way.
    assert np.mean(ours != theirs) < 1e-4


def test_the_antialiasing_flag_is_written(tmp_path):
    formats.write(tmp_path / "a.spz", replace(CLOUD, antialiased=True))
    assert gzip.decompress((tmp_path / "a.spz").read_bytes())[14] == 1


def test_positions_get_the_bits_that_the_scan_needs(tmp_path):
    for size in (1e-2, 1e4):
        cloud = replace(CLOUD, positions=CLOUD.positions * size, scales=CLOUD.scales * size / 50)
        cloud.scales.clip(1e-4, out=cloud.scales)
        assert formats.write(tmp_path / "a.spz", cloud) == ()
        error = abs(formats.read(tmp_path / "a.spz").positions - cloud.positions).max()
        assert error < np.median(cloud.scales) / 16


def test_losses_are_counted(tmp_path):
    cloud = random_cloud(50)
    cloud.positions[:, 0] += 5e6
    cloud.sh[:2, 0], cloud.sh[:3, 5:], cloud.scales[:4] = 9, -2, 1e-7
    cloud.scales[4:, 2] = 0
    coarse, *clamped = formats.write(tmp_path / "a.spz", cloud)
    assert "rounds positions to steps of 1," in coarse
    assert [(loss.split()[1], int(loss.split()[-2])) for loss in clamped] == [
        ("base", 2),
        ("sizes", 4),
        ("spherical", 3),
    ]


def test_a_far_stray_costs_the_others_no_precision(tmp_path):
    cloud = random_cloud(50)
    cloud.positions[0], cloud.scales[0] = (4e6, -2e6, 1e6), 1e4
    [loss] = formats.write(tmp_path / "a.spz", cloud)
    assert loss.startswith("Brought 1 far splat to")
    read = formats.read(tmp_path / "a.spz")
    assert abs(read.positions - cloud.positions)[1:].max() < np.median(cloud.scales) / 16
    np.testing.assert_allclose(read.positions[0] / read.scales[0], (400, -200, 100), 0.04)


def test_a_reader_goes_on_while_another_unpacks_further():
    unpacking, served = Event(), Event()

    def chunks():
        unpacking.set()
        yield b"ab"
        assert served.wait(60)
        yield b"cd"

    stream = Unpacked(chunks(), 4)
    with ThreadPoolExecutor(1) as pool:
        far = pool.submit(stream.read, 1, 4)
        assert unpacking.wait(60)
        assert stream.read(0, 2).tobytes() == b"ab"
        served.set()
        assert far.result().tobytes() == b"bcd"


def test_unpacked_bytes_do_not_wait_for_the_garbage_collector():
    stream = Unpacked(iter([b"ab", b"cd"]), 4)
    stream.read(0, 4)
    alive = weakref.ref(stream)
    del stream
    assert alive() is None

"""Whatever a file holds, reading gives sound splats or one line that names the cause."""

import copy
import gzip
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud
from scan_files import compressed_elements, ply_bytes, ply_columns, refusal, save_zip, sog_files

from splat_addon import formats
from splat_addon.errors import SplatFileError

CLOUD = random_cloud(5, sh_degree=1)
TEXT = ply_bytes({"vertex": ply_columns(CLOUD)}, "ascii")
BINARY = ply_bytes({"vertex": ply_columns(CLOUD)})
SOGS = [sog_files(CLOUD, version) for version in (1, 2, 3)]
STRANGERS = {
    "empty.ply": (b"", "empty"),
    "pointer.ply": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "page.splat": (b"\n<!DOCTYPE html><html>", "web page"),
    "v4.ply": (b"NGSP\4\0\0\0", "SPZ format"),
    "v3.spz": (gzip.compress(b"NGSP\3\0\0\0"), "SPZ format"),
    "scan.ply.gz": (gzip.compress(BINARY), "gzip"),
    "scan.glb": (b"glTF\2\0\0\0", "glTF format"),
    "scan.gltf": (b'{"asset": {"version": "2.0"}}', "glTF format"),
    "scan.usda": (b"#usda 1.0", "USD format"),
    "scan.splat": (b"{" * 32, ".splat format"),
    "scan.KSPLAT": (b"\0\1" + bytes(4094), ".ksplat format"),
    "sh0.webp": (SOGS[1]["sh0.webp"], "meta.json beside it"),
    "cameras.json": (b'{"cameras": []}', "not the index of a SOG"),
    "cut.sog": (b"PK\3\4" + bytes(50), "damaged or cut off"),
    "wide.ply": (TEXT.decode().encode("utf-16"), "UTF-16"),
    "old_mac.ply": (TEXT.replace(b"\n", b"\r"), "CR alone"),
    "notes.txt": (b"plywood", "not a splat scan"),
}


@pytest.mark.parametrize("name", STRANGERS)
def test_stranger_is_named(save, name):
    content, cause = STRANGERS[name]
    assert cause in refusal(save(content, name))


def test_containers_without_a_scan(tmp_path):
    assert "no meta.json" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "gone.ply")
    assert "Unpack" in refusal(save_zip(tmp_path / "a.zip", {"scan.ply": BINARY}))
    assert "USD format" in refusal(save_zip(tmp_path / "a.usdz", {"scan.usdc": b""}))


def assert_sound_or_refused(path):
    try:
        cloud = formats.read(path)
    except SplatFileError:
        assert refusal(path)
        return
    assert np.isfinite(cloud.positions).all() and np.isfinite(cloud.sh).all()
    assert ((cloud.scales >= 0) & (cloud.scales < np.inf)).all()
    assert ((cloud.opacities >= 0) & (cloud.opacities <= 1)).all()
    np.testing.assert_allclose(np.linalg.norm(cloud.rotations, axis=1), 1, 1e-5)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "scan.sog"
    zips = [
        save_zip(path, SOGS[0], compression).read_bytes()
        for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    ]
    return [TEXT, BINARY, ply_bytes(compressed_elements(CLOUD)), *zips]


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=500)
@given(rng=st.randoms(use_true_random=True))
def test_damaged_bytes(save, samples, rng):
    content = bytearray(rng.choice(samples))
    start, length = rng.randrange(len(content)), rng.choice([1, 1, 4, 40, 10**6])
    content[start : start + length] = rng.randbytes(rng.choice([0, min(length, 40)]))
    assert_sound_or_refused(save(content))


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    rng=st.randoms(use_true_random=True),
    value=st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
        lambda values: st.lists(values, max_size=4) | st.dictionaries(st.just("files"), values),
        max_leaves=4,
    ),
)
def test_damaged_meta(save, rng, value):
    files = copy.deepcopy(rng.choice(SOGS))
    parent, key = files, "meta.json"
    while isinstance(parent[key], dict | list) and rng.random() < 0.8:
        parent = parent[key]
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent))[:3])
    parent[key] = value
    assert_sound_or_refused(save_zip(save(b"", "scan.sog"), files))

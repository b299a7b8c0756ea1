"""A file that is no scan gets one line that names the cause."""

import gzip
import os

import pytest
from reference import random_cloud
from scan_files import ply_bytes, ply_columns, refusal, save_zip, sog_files

CLOUD = random_cloud(5, sh_degree=1)
TEXT = ply_bytes({"vertex": ply_columns(CLOUD)}, "ascii")
BINARY = ply_bytes({"vertex": ply_columns(CLOUD)})
SOG = sog_files(CLOUD)
STRANGERS = {
    "empty.ply": (b"", "empty"),
    "pointer.ply": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "page.splat": (b"\n<!DOCTYPE html><html>", "web page"),
    "v4.ply": (b"NGSP\4\0\0\0", "SPZ header"),
    "v3.spz": (gzip.compress(b"NGSP\3\0\0\0"), "SPZ header"),
    "scan.ply.gz": (gzip.compress(BINARY), "gzip"),
    "scan.glb": (b"glTF\2\0\0\0", "cut off"),
    "scan.gltf": (b'{"asset": {"version": "2.0"}}', "no splats"),
    "scan.splat": (b"{" * 32, "do not make splats"),
    "scan.KSPLAT": (b"\0\1" + bytes(4094), "no splats"),
    "sh0.webp": (SOG["sh0.webp"], "meta.json beside it"),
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


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no such pipes")
def test_a_pipe_is_not_called_empty(tmp_path):
    os.mkfifo(tmp_path / "scan.ply")
    assert "a pipe" in refusal(tmp_path / "scan.ply")

import json
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from reference import random_cloud
from scan_files import assert_same_splats, save_folder, sog_files, under

from splat_addon import formats
from splat_addon.cli import main
from splat_addon.cloud.rows import joined
from splat_addon.cloud.transform import transformed

A, B = random_cloud(200), random_cloud(100, 1, sh_degree=1)


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.write("a.ply", A)
    formats.write("b.ply", replace(B, extras={"label": np.ones(100, "u1")}))


def converted(line):
    assert main(["convert", *line.split()]) == 0
    return formats.read("out.ply")


def test_merge():
    assert_same_splats(converted("a.ply b.ply out.ply"), joined([A, B]))
    assert len(converted("a.ply a.ply out.ply --overwrite")) == 400


def test_placing_goes_matrix_scale_rotate_translate():
    mirror = "--matrix -1 0 0 1  0 1 0 0  0 0 1 0  0 0 0 1"
    cloud = converted(f"a.ply out.ply --translate 0 0 5 --rotate 90 0 90 --scale 2 {mirror}")
    matrix = [[0, 0, 2, 0], [-2, 0, 0, 2], [0, 2, 0, 5], [0, 0, 0, 1]]
    assert_same_splats(cloud, transformed(A, matrix))


def test_numbers_as_programs_print_them():
    moved = converted("a.ply out.ply --translate -1e-01 -.5 -2.").positions - A.positions
    np.testing.assert_allclose(moved, np.tile([-0.1, -0.5, -2], (200, 1)), atol=1e-6)


def test_a_scan_that_is_put_on_the_map_keeps_its_detail():
    cloud = converted("a.ply out.ply --translate 500000 0 4000000")
    placed = cloud.positions + np.subtract(cloud.offset, (5e5, 0, 4e6))
    np.testing.assert_allclose(placed, A.positions, atol=1e-6)


@pytest.mark.parametrize("stop", [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")])
def test_a_stopped_job_leaves_nothing_behind(monkeypatch, request, stop):
    request.addfinalizer(partial(signal.signal, stop, signal.signal(stop, signal.SIG_DFL)))
    before = {file: file.read_bytes() for file in Path().iterdir()}
    monkeypatch.setattr(formats, "fitted", lambda *_: signal.raise_signal(stop))
    with pytest.raises(SystemExit, match=str(128 + stop)):
        main(["convert", "a.ply", "b.ply"])
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_grades_add_up():
    together = converted("a.ply out.ply --grade exposure=1 saturation=0")
    assert_same_splats(converted("a.ply out.ply --grade exposure=1 --grade saturation=0"), together)


def test_axes():
    upright = A.positions[:, [0, 2, 1]] * [1, -1, 1]
    np.testing.assert_allclose(converted("a.ply out.ply --axes RFU").positions, upright)
    assert_same_splats(converted("out.ply out.ply --output-axes rfu"), A)


def test_smaller():
    cloud = converted("a.ply out.ply --count 50 --sh-degree 1")
    assert (len(cloud), cloud.sh_degree) == (50, 1)
    inside = np.linalg.norm(A.positions, axis=1) < 0.8
    assert len(converted("a.ply out.ply --keep 0 0 0 0.8")) == inside.sum()


def test_floor_and_floaters():
    floor = random_cloud(5000, sh_degree=0)
    floor.positions[:, 1], floor.scales[:], floor.rotations[:] = 3, (0.03, 1e-3, 0.03), (1, 0, 0, 0)
    floor.positions[0, 1] = 2
    formats.write("floor.ply", replace(floor, offset=(5e5, -300, 4e6)))
    cloud = converted("floor.ply out.ply --floor --remove-floaters")
    assert len(cloud) == 4999
    assert abs(cloud.positions[:, 1] + cloud.offset[1]).max() < 0.01
    assert cloud.offset[::2] == pytest.approx((5e5, 4e6), abs=1)


def test_environment_comes_along():
    tree = {"lods": {"0": {"file": 0, "offset": 0, "count": 200}}}
    index = {"filenames": ["0/meta.json"], "environment": "sky/meta.json", "tree": tree}
    files = {"lod-meta.json": index} | under("0/", sog_files(A)) | under("sky/", sog_files(B))
    save_folder(Path("scene"), files)
    assert len(converted("scene out.ply")) == 300
    assert len(converted("scene out.ply --no-environment")) == 200


def test_json_without_blender(request):
    without = "import runpy, sys; sys.modules.update(bpy=None, gpu=None, wgpu=None); "
    paths = [Path(name).resolve() for name in ("b.ply", "b.sog")]
    command = [sys.executable, "-c", without + "runpy.run_module('splat_addon.cli')"]
    output = subprocess.check_output(
        [*command, "convert", *paths, "--json"], cwd=request.config.rootpath
    )
    facts = json.loads(output)
    assert (facts["format"], facts["count"], facts["sh_degree"]) == ("SOG", 100, 1)
    assert facts["bytes"] == paths[1].stat().st_size
    assert "label" in facts["losses"][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.ply", "OUT"),
        ("a.ply gone.ply b.ply --overwrite", "gone.ply: No such file"),
        ("a.ply a.ply b.ply", "b.ply exists"),
        ("a.ply a.spz b.ply", "b.ply exists"),
        ("a.ply b.obj", "must end in"),
        ("a.ply gone/b.ply", "no folder gone"),
        ("a.ply b.ply --axes up", "names no axes"),
        ("a.ply b.ply --keep 9 9 9 1", "leave no splats"),
        ("a.ply b.ply --matrix" + " 1" * 16, "last row"),
        ("a.ply b.ply --scale 1e308", "invalid"),
        ("a.ply b.ply --scale 1e30 --matrix 1e30 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", "are broken"),
        ("a.ply b.ply --count 0", "above 0"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(capsys, line, cause):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(["convert", *line.split()]) == 1
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert cause in errors
    assert {file: file.read_bytes() for file in Path().iterdir()} == before

"""That the benchmark runs and reports. No figure is held to a limit here."""

import json
import subprocess
import sys

import numpy as np
import pytest
from reference import random_cloud

from splat_addon import formats
from splat_addon.bench.report import grid_of_copies
from splat_addon.cli import main

TINY = ["--frames", "2", "--runs", "1", "--size", "64x48", "--keys", "5000"]


@pytest.fixture
def scan(tmp_path):
    formats.write(tmp_path / "scan.ply", random_cloud(300))
    return str(tmp_path / "scan.ply")


def test_the_parts_report_as_json(scan, request):
    parts = ["--parts", "import", "frame", "sort", "viewport", "workbench"]
    command = [sys.executable, "-m", "splat_addon.cli", "bench", scan, *TINY, *parts, "--json"]
    output = subprocess.check_output(command, cwd=request.config.rootpath, timeout=300)
    figures = json.loads(output)
    assert (figures["splats"], figures["frame"]["stored_bytes_per_splat"]) == (300, 80)
    assert figures["frame"]["visible_splats"] > 280
    assert figures["frame"]["ms"] > 0
    assert list(figures["sort"]["gpu_ms"]) == ["16_bits", "24_bits", "32_bits"]
    assert figures["viewport"]["with_mesh_ms"] > 0
    assert figures["f12_workbench"]["ms"] > 0
    assert figures["import_to_first_picture_ms"] > 0


def test_the_table_has_each_pass(scan, capsys):
    assert main(["bench", scan, *TINY, "--rasterizer", "tiles", "--copies", "2x2"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["splats", "1,200"] in rows
    assert [row[0] for row in rows[-4:]] == ["project", "sort", "bin", "draw"]


def test_the_file_parts(scan, request):
    options = ["--parts", "importers", "spz", "--counts", "700", "--runs", "1", "--json"]
    command = [sys.executable, "-m", "splat_addon.cli", "bench", scan, *options]
    figures = json.loads(subprocess.check_output(command, cwd=request.config.rootpath, timeout=300))
    assert figures["importers"]["700 splats"]["spz"]["ms"] > 0
    assert figures["codecs"]["700 splats"]["spz_to_ply"]["bytes"] > 700 * 236
    assert figures["codecs"]["700 splats"]["ply_to_spz"]["peak_memory_x"] > 0


def test_the_features_and_methods(scan, request):
    options = ["--parts", "features", "methods", "--counts", "2000", *TINY, "--json"]
    command = [sys.executable, "-m", "splat_addon.cli", "bench", scan, *options]
    figures = json.loads(subprocess.check_output(command, cwd=request.config.rootpath, timeout=300))
    interfaces = figures["features"]["2,000 splats"]
    assert list(interfaces) == ["python", "command", "viewport", "f12", "operator"]
    assert all(ms > 0 for times in interfaces.values() for ms in times.values())
    assert list(figures["methods"]) == ["ewa", "3dgut", "htgs", "raygs", "stereo", "panorama"]


def test_a_python_without_gsplat_is_named(scan, capsys):
    assert main(["bench", scan, *TINY, "--gsplat", sys.executable]) == 1
    assert "No module named 'torch'" in capsys.readouterr().err


def test_copies_lie_in_a_centred_grid():
    cloud = random_cloud(5)
    shifts = grid_of_copies(cloud, 4, 3, 1.2).positions.reshape(12, 5, 3) - cloud.positions
    wanted = [((i % 4 - 1.5) * 1.2, 0, (i // 4 - 1) * 1.2) for i in range(12)]
    assert shifts[:, 2] == pytest.approx(np.array(wanted), abs=1e-5)


def test_level_of_detail_keeps_its_budget(scan, capsys):
    field = ["--total", "9000", "--budget", "2000"]
    assert main(["bench", scan, *TINY, "--parts", "detail", *field, "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)["detail"]
    assert (figures["field"]["instances"], figures["field"]["splats"]) == (30, 9000)
    assert 1000 < figures["field"]["drawn_splats"] <= 2000
    near, _, far = figures["quarter_psnr_db"].values()
    assert 10 < near < far < 60

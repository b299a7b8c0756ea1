import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from terrain import strips, terrain

from splat_addon import formats
from splat_addon.cli import main
from splat_addon.cloud import surface
from splat_addon.cloud.align.similarity import taking, turn
from splat_addon.cloud.grade import Grade, graded
from splat_addon.cloud.matrices import moved
from splat_addon.cloud.transform import transformed

LEFT, RIGHT = strips((-1, 0.3), (-0.3, 1), count=5000)
AWAY = taking(np.zeros(3), np.array([1, 2, 3]), 0.7 * turn(np.array([2, -1, 1])))
WITHOUT_BLENDER = (
    "import sys; sys.modules['bpy'] = None; from splat_addon.cli import main; sys.exit(main())"
)


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.write("fixed.ply", LEFT)
    formats.write("moving.ply", transformed(graded(RIGHT, Grade(-1)), AWAY))


def test_json_and_the_moved_scan_without_blender(tmp_path, request):
    names = [tmp_path / name for name in ("moving.ply", "fixed.ply", "out.ply")]
    command = [sys.executable, "-c", WITHOUT_BLENDER, "align", *names[:2], "-o", names[2], "--json"]
    facts = json.loads(subprocess.check_output(command, cwd=request.config.rootpath, timeout=120))
    assert facts["matrix"] @ AWAY == pytest.approx(np.eye(4), abs=0.005)
    assert facts["scale"] == pytest.approx(1 / 0.7, rel=0.005)
    assert formats.read("out.ply").positions == pytest.approx(RIGHT.positions, abs=0.01)


def test_points_colour_and_merging(capsys):
    points = np.eye(3) * 0.5
    rows = np.hstack([moved(points, AWAY), points]).round(2).astype(str)
    pairs = [word for row in rows for word in ("--pair", *row)]
    command = ["align", "moving.ply", "fixed.ply", *pairs, "--match-color", "--merge"]
    assert main([*command, "-o", "all.ply"]) == 0
    assert "agreement" in capsys.readouterr().out
    merged = formats.read("all.ply")
    assert 7500 < len(merged) < 9500
    colors = [surface.colors(c)[c.positions[:, 0] > 0.5].mean(axis=0) for c in (merged, RIGHT)]
    assert colors[0] == pytest.approx(colors[1], abs=0.01)


def test_the_matrix_is_between_the_files_own_coordinates(capsys):
    place = np.array([500_000, 4_000_000, 100.0])
    formats.write("fixed.ply", replace(LEFT, offset=tuple(place)))
    formats.write("moving.ply", replace(RIGHT, offset=tuple(place + 0.05)))
    assert main(["align", "moving.ply", "fixed.ply", "--refine", "--json"]) == 0
    matrix = np.array(json.loads(capsys.readouterr().out)["matrix"])
    assert moved(place + 0.05, matrix) == pytest.approx(place, abs=0.005)


def test_a_poor_fit_writes_nothing(capsys, tmp_path):
    formats.write("other.ply", terrain(seed=1, count=4000))
    assert main(["align", "other.ply", "fixed.ply", "-o", "out.ply", "--json"]) == 1
    out, error = capsys.readouterr()
    assert error.startswith("splat: other.ply was not aligned to fixed.ply.")
    assert not out
    assert not (tmp_path / "out.ply").exists()


def test_the_bench_counts_its_pairs(capsys):
    formats.write("whole.ply", terrain(count=24_000))
    assert main(["bench", "whole.ply", "--parts", "align", "--pairs", "1", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)["align"]
    assert (figures["alike"]["on_target"], figures["apart"]["refused"]) == (1, 1)


def test_the_manual_s_example(request):
    formats.write("kitchen.ply", transformed(RIGHT, AWAY))
    formats.write("hall.ply", LEFT)
    page = (request.config.rootpath / "docs/aligning.md").read_text()
    exec(page.partition("```python")[2].partition("```")[0], {})
    assert formats.read("house.ply").positions[:5000] == pytest.approx(RIGHT.positions, abs=0.01)

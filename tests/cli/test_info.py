import json
import os
import subprocess
import sys

import numpy as np
import pytest
from reference import random_cloud
from scan_files import ply_bytes, ply_columns, save_zip, sog_files

from splat_addon.cli import main


def test_json(tmp_path, capsys):
    cloud = random_cloud(1200, sh_degree=2)
    cloud.positions[0] = np.nan
    (tmp_path / "scan.ply").write_bytes(ply_bytes({"vertex": ply_columns(cloud)}))
    assert main(["info", str(tmp_path / "scan.ply"), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["format"], facts["count"], facts["sh_degree"]) == ("PLY", 1199, 2)
    assert facts["bounds"]["max"] == cloud.positions[1:].max(axis=0).tolist()
    assert facts["mean_opacity"] == pytest.approx(cloud.opacities[1:].mean())
    assert "1 of 1,200" in facts["notices"][0]


def test_axes_offset_and_extras(tmp_path, capsys):
    columns = ply_columns(random_cloud(2)) | {"z": np.array([5e6 + 0.125, 5e6 + 1.625])}
    (tmp_path / "scan.ply").write_bytes(ply_bytes({"vertex": columns | {"id": np.ones(2, "u1")}}))
    assert main(["info", str(tmp_path / "scan.ply"), "--axes", "RFU"]) == 0
    table = capsys.readouterr().out
    assert "Bounds y      -5000001.625 to -5000000.125\n" in table
    assert "Extras        'id'\n" in table


def test_table_needs_no_blender(tmp_path, request):
    path = save_zip(tmp_path / "scan.sog", sog_files(random_cloud(1200)))
    without = "import runpy, sys; sys.modules.update(bpy=None, gpu=None, wgpu=None); "
    command = [sys.executable, "-c", without + "runpy.run_module('splat_addon.cli')", "info", path]
    output = subprocess.check_output(command, cwd=request.config.rootpath, text=True)
    assert "Format        SOG 2\nSplats        1,200\n" in output


def test_a_name_outside_the_outputs_encoding(tmp_path, request):
    path = save_zip(tmp_path / "部屋.sog", sog_files(random_cloud(20)))
    command = [sys.executable, "-m", "splat_addon.cli", "info", path]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.check_output(command, cwd=request.config.rootpath, env=environment)
    assert rb"\u90e8\u5c4b.sog" in output


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_reader_that_has_left_gets_no_traceback(tmp_path, request, unbuffered):
    path = save_zip(tmp_path / "scan.sog", sog_files(random_cloud(20)))
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        result = subprocess.run(
            [sys.executable, "-m", "splat_addon.cli", "info", path],
            cwd=request.config.rootpath,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            stdout=pipe,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("argv", "cause"),
    [(["info", "gone.ply"], "gone.ply: No such file"), (["info"], "FILE"), (["nfo"], "nfo")],
)
def test_bad_input_is_one_line(capsys, argv, cause):
    assert main(argv) == 1
    output, errors = capsys.readouterr()
    assert not output
    assert cause in errors
    assert errors.count("\n") == 1

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from splat_addon import formats
from splat_addon.cli import demo, main


def test_demo_renders_both_scans_and_the_mesh(tmp_path, request):
    (tmp_path / "notes.txt").write_text("mine")
    # In a child, because the demo starts from an empty Blender and enables the add-on itself.
    command = [sys.executable, "-m", "splat_addon.cli", "demo", "-o", tmp_path, "--percent", "10"]
    subprocess.run(command, cwd=request.config.rootpath, check=True, timeout=300)

    assert {path.name for path in tmp_path.iterdir()} == {*demo.FILES, demo.RECORD, "notes.txt"}
    assert [formats.read(tmp_path / name).sh_degree for name in demo.SCANS] == [0, 3]
    red, green, blue = np.asarray(Image.open(tmp_path / demo.PICTURE), int).T[:3]
    assert np.mean((green > red + 10) & (green > blue + 40)) > 0.05, "the garden's grass"
    assert np.mean((green > red + 60) & (blue > red + 60)) > 0.005, "the turquoise knot"
    assert np.mean((red > green + 20) & (green > blue + 45)) > 0.003, "the golden mesh"


@pytest.fixture
def quick_demo(tmp_path, monkeypatch):
    """Runs the command with stand-ins for the files, which take long to make."""

    def make(folder, percent):
        for name in demo.FILES:
            (folder / name).write_text(str(percent))

    monkeypatch.setattr(demo, "_make", make)
    return lambda percent: main(["demo", "-o", str(tmp_path), "--percent", str(percent)])


def test_demo_replaces_its_own_files(tmp_path, quick_demo):
    assert (quick_demo(1), quick_demo(2)) == (0, 0)
    assert (tmp_path / demo.BLEND).read_text() == "2"


@pytest.mark.parametrize("ran_before", [False, True])
def test_demo_keeps_a_users_file(tmp_path, quick_demo, capsys, ran_before):
    if ran_before:
        quick_demo(1)
    (tmp_path / demo.BLEND).write_text("mine")
    assert quick_demo(2) == 1
    assert demo.BLEND in capsys.readouterr().err
    assert (tmp_path / demo.BLEND).read_text() == "mine"

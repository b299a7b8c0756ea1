import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from reference import psnr, random_cloud, render

from splat_addon import formats
from splat_addon.cli import main
from splat_addon.render import Camera

CLOUDS = random_cloud(400, 1), random_cloud(300, 2, sh_degree=0)
SCANS = [(cloud, np.eye(4)) for cloud in CLOUDS]
VIEW = "--eye 1 -1 -3 --target 0 0 0 --up 0 -1 0 --lens 28 --size 96x64"
EIGHT_BITS = 50  # dB


def expected(eye=(1, -1, -3)):
    return render(SCANS, Camera.look_at(eye, (0, 0, 0), (0, -1, 0), 28, (96, 64)))


def load(path):
    return np.asarray(Image.open(path)) / 255


@pytest.fixture
def splat(tmp_path, monkeypatch):
    """Runs `splat render` on two scans, in a folder of their own."""
    monkeypatch.chdir(tmp_path)
    for name, cloud in zip(("a.ply", "b.ply"), CLOUDS, strict=True):
        formats.write(name, cloud)
    return lambda options: main(["render", "a.ply", "b.ply", *options.split()])


@pytest.mark.parametrize("device", ["auto", "blender", "wgpu"])
@pytest.mark.parametrize("sort", ["auto", "cpu"])
def test_scans_are_drawn_as_one_over_black(splat, device, sort):
    assert splat(f"-o out.png {VIEW} --device {device} --sort {sort} --projection ewa") == 0
    assert load("out.png").shape == (64, 96, 3)
    assert psnr(load("out.png"), expected()) > EIGHT_BITS


def test_a_background_and_transparency(splat):
    splat(f"-o blue.png {VIEW} --background 0 0.5 1")
    splat(f"-o clear.png {VIEW} --transparent")
    over = expected()[..., :3] + (1 - expected()[..., 3:]) * (0, 0.5, 1)
    assert psnr(load("blue.png"), over) > EIGHT_BITS
    clear = load("clear.png")
    assert psnr(clear * clear[..., 3:], expected()) > 45
    assert clear[..., 3] == pytest.approx(expected()[..., 3], abs=0.02)


def test_with_no_camera_the_scan_is_framed(splat):
    splat("-o out.png --size 120x80 --transparent")
    alpha = load("out.png")[..., 3]
    assert alpha[20:60, 40:80].mean() > 0.5
    assert alpha[:, :10].max() == alpha[:, -10:].max() == 0


@pytest.mark.parametrize(("output", "third"), [("t.png", "t_0003.png"), ("##t.png", "03t.png")])
def test_a_turntable(splat, tmp_path, capsys, output, third):
    assert splat(f"-o {output} {VIEW} --turntable 4") == 0
    assert len(list(tmp_path.glob("*.png"))) == 4
    assert psnr(load(third), expected(eye=(-1, -1, 3))) > EIGHT_BITS
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("missing.ply -o out.png", "missing.ply"),
        ("-o a.ply", "must end in .png"),
        ("-o nowhere/out.png", "no folder nowhere"),
        ("-o out.jpg --transparent", "cannot be transparent"),
        ("-o out.png --size 0x5", "not above 0"),
        ("-o out.png --size big", "two whole numbers"),
        ("-o out.png --size 99999x5", "99,999 pixels"),
        ("-o out.png --lens nan", "--lens"),
        ("-o out.png --up 0 0 0", "--up"),
        ("-o out.png --eye 1 1 1 --target 1 1 1", "same point"),
        ("-o out.png --projection raygs", "ewa"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(splat, tmp_path, capsys, options, cause):
    (tmp_path / "out.png").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert splat(options) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("missing", "device"), [("bpy", "wgpu"), ("wgpu", "auto")])
def test_either_device_is_enough(splat, request, missing, device):
    script = f"import sys; sys.modules[{missing!r}] = None; import splat_addon.cli.__main__"
    options = f"render a.ply b.ply -o out.png {VIEW} --device {device}".split()
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    subprocess.run([sys.executable, "-c", script, *options], env=environment, check=True)
    assert psnr(load("out.png"), expected()) > EIGHT_BITS


def test_a_budget_merges_splats_only_if_it_must(splat):
    assert (
        splat(f"-o all.png {VIEW} --budget 700") == splat(f"-o some.png {VIEW} --budget 500") == 0
    )
    assert psnr(load("all.png"), expected()) > EIGHT_BITS
    assert 22 < psnr(load("some.png"), expected()) < 45

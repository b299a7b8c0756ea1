import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import ray_reference
from PIL import Image
from reference import psnr, random_cloud, render

from splat_addon import formats
from splat_addon.cli import main
from splat_addon.cloud.rows import joined
from splat_addon.render import Camera

CLOUDS = random_cloud(400, 1), random_cloud(300, 2, sh_degree=0)
SCANS = [(cloud, np.eye(4)) for cloud in CLOUDS]
JOINED = joined(CLOUDS)
CAMERA = Camera.look_at((1, -1, -3), (0, 0, 0), (0, -1, 0), 28, (96, 64))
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


@pytest.mark.parametrize("projection", ["3dgut", "htgs", "raygs"])
def test_a_ray_method_in_order_of_distance(splat, projection):
    splat(f"-o out.png {VIEW} --projection {projection} --order distance")
    wanted, _ = ray_reference.render(JOINED, CAMERA, by_distance=True)
    assert psnr(load("out.png"), wanted) > 45


@pytest.mark.parametrize(
    "option",
    [
        *("--max-deviation 1", "--least-alpha 0.3", "--falloff 0.2", "--sh-degree 0", "--blur 3"),
        *("--antialiased", "--fstop 0.1 --focus 1"),
    ],
)
def test_each_setting_shows(splat, option):
    splat(f"-o out.png {VIEW} {option}")
    assert 10 < psnr(load("out.png"), expected()) < 45


@pytest.mark.parametrize(
    ("options", "lens"),
    [
        ("equirectangular", {"focal": (96 / (2 * np.pi), 64 / np.pi)}),
        ("equidistant --fov 90", {"focal": (128 / np.pi,) * 2, "max_angle": np.pi / 4}),
        ("equisolid", {"focal": (32 / 2**0.5,) * 2, "max_angle": np.pi / 2}),
    ],
)
def test_a_panorama(splat, options, lens):
    splat(f"-o out.png {VIEW} --projection 3dgut --panorama {options}")
    camera = replace(CAMERA, panorama=options.split()[0].upper(), **lens)
    assert psnr(load("out.png"), ray_reference.render(JOINED, camera, by_distance=True)[0]) > 40


def test_a_panorama_is_seen_from_inside(splat):
    splat("-o out.png --panorama equirectangular --size 64x32 --transparent")
    assert load("out.png")[..., 3].mean(axis=0).min() > 0.1


@pytest.mark.parametrize(("layout", "axis"), [("side-by-side", 1), ("top-bottom", 0)])
def test_the_eyes_converge_on_the_target(splat, layout, axis):
    splat(f"-o out.png {VIEW} --stereo 0.3 --order depth --layout {layout}")
    for picture, offset in zip(np.split(load("out.png"), 2, axis), (-0.15, 0.15), strict=True):
        eye = replace(CAMERA, eye=CAMERA.eye + offset * np.array(CAMERA.axes[0]))
        target = -np.array(eye.axes) @ eye.eye
        eye = replace(eye, center=(96 - eye.pixels(target)[0], 32))
        assert psnr(picture, render(SCANS, eye)) > 38  # colours are those seen from the head


def test_files_in_other_axes(splat):
    for name, cloud in zip(("a.ply", "b.ply"), CLOUDS, strict=True):
        formats.write(name, cloud, "RFU")
    assert splat(f"-o out.png {VIEW} --axes RFU") == 0
    assert psnr(load("out.png"), expected()) > EIGHT_BITS


def test_a_background_and_transparency(splat):
    assert splat(f"-o blue.png {VIEW} --background 0 128 255") == 1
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
        ("-o out.png --projection other", "raygs"),
        ("-o out.png --fov 90", "--panorama"),
        ("-o out.png --panorama equisolid --fov 400", "360"),
        ("-o out.png --least-alpha 2", "from 0 to 1"),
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

import numpy as np
import pytest
from PIL import Image
from reference import psnr, random_cloud

from splat_addon import formats
from splat_addon.cli import main

CLOUD = random_cloud(300)
VIEW = "--eye 1 -1 -3 --target 0 0 0 --size 64x48"
RED = (
    "uniform float red;\nSplat modify(Splat s, Context c)\n{ s.color = vec3(red, 0, 0); return s; }"
)


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.write("a.ply", CLOUD)

    def draw(options="", files="a.ply", picture="out.png"):
        assert main(f"render {files} -o out.png {VIEW} {options}".split()) == 0
        return np.asarray(Image.open(picture)) / 255

    return draw


def test_convert_crops_and_grades_as_render_does(draw):
    edits = "--keep 0 0 0 1 --cut 2 2 2 0 0 -2 --grade exposure=1 size=2"
    assert main(f"convert a.ply b.ply {edits}".split()) == 0
    x, y, _ = CLOUD.positions.T
    kept = (np.linalg.norm(CLOUD.positions, axis=1) < 1) & ~((x > 0) & (y > 0))
    assert formats.read("b.ply").scales == pytest.approx(2 * CLOUD.scales[kept], rel=1e-5)
    assert psnr(draw(edits), draw(files="b.ply")) > 50


def test_a_ramp_runs_over_a_turntable(draw):
    first = draw("--turntable 2 --effect dissolve progress=0..1", picture="out_0001.png")
    assert psnr(first, draw()) > 50
    assert np.asarray(Image.open("out_0002.png")).max() == 0


def test_views_generators_and_files(draw, tmp_path):
    depth = draw("--view depth")
    assert np.ptp(depth, axis=2).max() == 0 < 0.5 < depth.max()
    assert psnr(draw("--view scans"), draw()) < 30
    assert psnr(draw("--effect sparkle count=100 size=0.1"), draw()) < 30
    (tmp_path / "red.glsl").write_text(RED)
    assert draw("--effect red.glsl red=1").max(axis=(0, 1)) == pytest.approx([1, 0, 0], abs=0.05)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--view heat", "no heat"),
        ("--effect wave hight=1", "no setting hight"),
        ("--effect reveal glow=1", "3 numbers"),
        ("--effect reveal progress=2", "at most 1"),
        ("--effect missing.glsl", "missing.glsl"),
        ("--effect bad.glsl", "bad.glsl, line 3"),
        ("--keep 1 2", "has 2"),
        ("--keep 9 9 9 1", "no splat"),
        ("--grade size=-1", "at least 0"),
    ],
)
def test_a_mistake_is_one_line_and_no_picture(draw, options, cause, tmp_path, capsys):
    (tmp_path / "bad.glsl").write_text(RED.replace("s.color", "s.colour"))
    assert main(f"render a.ply -o out.png {options}".split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out.png").exists()

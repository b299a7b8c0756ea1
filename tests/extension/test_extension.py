"""The zip, as a user gets it."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
from PIL import Image
from reference import psnr, random_cloud, render
from scan_files import save_zip, sog_files

from splat_addon import formats
from splat_addon.render.camera import Camera

SHIPPED_WITH_BLENDER = (
    "bpy numpy numpy.libs attr attrs cattr cattrs typing_extensions.py zstandard "
    "requests certifi charset_normalizer idna urllib3"
)


def test_installs_and_draws_a_sog_with_its_own_wheels(tmp_path, request):
    tmp_path /= "Zoë's 部屋 (2)"
    # The build fails unless Blender's validator accepts the zip.
    build = request.config.rootpath / "scripts/build_extension.py"
    subprocess.run([sys.executable, build, "--output-dir", tmp_path], check=True, timeout=600)
    scan = save_zip(tmp_path / "scan.sog", sog_files(random_cloud(200, size=0.15)))
    for name in ("shipped", "user"):
        (tmp_path / name).mkdir()
    for name in SHIPPED_WITH_BLENDER.split():
        (tmp_path / "shipped" / name).symlink_to(Path(sysconfig.get_path("platlib"), name))

    child = subprocess.run(
        [sys.executable, "-I", "-S", Path(__file__).with_name("use_extension.py"), tmp_path],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "user")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )

    assert child.returncode == 0, child.stdout
    assert "Traceback" not in child.stdout
    assert "Policy violation" not in child.stdout
    assert len(list(tmp_path.glob("exported.*"))) == sum(bool(x.write) for x in formats.FORMATS)
    for module in json.loads((tmp_path / "modules.json").read_text()):
        assert Path(module).is_relative_to(tmp_path / "user")
    camera = Camera.look_at((0, 0, -4), (0, 0, 0), (0, -1, 0), 50, (64, 64))
    expected = render([(formats.read(scan), np.eye(4))], camera)
    # Undoing the default view transform costs the most on saturated colours like these.
    for name in ("picture.png", "picture_wgpu.png"):
        assert psnr(np.asarray(Image.open(tmp_path / name)) / 255, expected) > 28

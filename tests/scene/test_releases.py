"""What each release saved opens whole, and renders as it did. See releases/make.py."""

import json
import re
from pathlib import Path

import bpy
import pytest
import stills
from reference import psnr
from saved import stored_state

RELEASES = sorted(file.parent for file in Path(__file__).parents[1].glob("releases/*/scene.blend"))


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_released_file_opens_whole(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))
    saved, found = json.loads((folder / "state.json").read_text()), stored_state()
    assert {path: found.get(path) for path in saved} == saved
    assert psnr(stills.shoot(bpy.context.scene), stills.read(folder / "render.png")) > 40


def test_the_manuals_picture_test(tmp_path, monkeypatch, request):
    page = (request.config.rootpath / "docs/testing.md").read_text()
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names)
    monkeypatch.chdir(RELEASES[0])
    names["test_the_shot"](tmp_path)
    assert (tmp_path / "shot.png").exists()

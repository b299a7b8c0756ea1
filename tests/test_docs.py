"""The manual's links lead somewhere, and its drawing example runs."""

import re
from pathlib import Path

import pytest
from reference import random_cloud

from splat_addon import formats

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_drawing_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats.write("garden.ply", random_cloud(500))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(example, names)
    assert names["pixels"].shape == (360, 640, 4)
    assert names["pixels"][..., 3].mean() > 0.2

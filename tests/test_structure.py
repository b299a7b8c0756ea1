"""Rules of the source that no picture shows."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "splat_addon"
LAYERS = ["errors", "cloud", "formats", "render", "scene", "operators", "ui", "bench", "cli"]
BLENDER = {"bpy", "gpu", "mathutils", "gpu_extras", "bpy_extras", "blf", "bmesh"}


def imports(file):
    package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_one_way(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    files = list((PACKAGE / layer).rglob("*.py"))
    wrong = [
        (file.name, ".".join(name))
        for file in files
        for name in imports(file)
        if name[0] == "splat_addon" and name[1] in later
    ]
    assert files
    assert wrong == []


@pytest.mark.parametrize("layer", ["cloud", "formats", "render"])
def test_the_core_knows_no_blender(layer):
    files = [file for file in (PACKAGE / layer).rglob("*.py") if "blender" not in file.name]
    assert [file.name for file in files for name in imports(file) if name[0] in BLENDER] == []

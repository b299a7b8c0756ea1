"""The shaders that a Mac runs must be C++ too. Clang checks them here against metal.hh."""

import re
from pathlib import Path

import pytest
from clang import cindex

from splat_addon.render import Generator, Modifier
from splat_addon.render.chain import chain_code
from splat_addon.render.devices.base import CHANNELS
from splat_addon.render.methods import PROJECTIONS
from splat_addon.render.source import SHADERS, stage

HEADER = Path(__file__).with_name("metal.hh")
KEYWORDS = re.compile(r"\b(half|constant|device|thread|threadgroup|kernel|vertex|fragment)\b")
DEFINES = ("RAYS", "PASSES", "DEGREE_2", "DEGREE_3", "PLAIN", "EYES 2", "FUNCTIONS", "GAMMA 2.2")
# What the viewport and the pictures of meshes declare in Python, and not in pragmas.
DECLARED = """
vec4 depth_terms, backdrop, markers, active_color, selected_color, options, result, lens, range;
ivec4 limits_area, overlays_area; int trim; Sampler colors, passes, limits, overlays, depths;
mat4 view_from_object, clip_from_object; vec3 normal, view_position, view_normal;
"""


def files(kinds):
    paths = (path for path in SHADERS.rglob("*.glsl") if path.suffixes[0][1:] in kinds)
    return sorted(path.relative_to(SHADERS).as_posix() for path in paths)


def complaints(code):
    """Blender makes a shader the body of a class. Metal's literals are floats, never doubles."""
    code = re.sub(r"(?<![\w.])(\d+\.\d*(e-?\d+)?|\d+e-?\d+)(?![\w.])", r"\1f", code)
    code = re.sub(r"\b([iu]?vec\d)\(", r"made_of<\1>(", code)
    source = f'#include "{HEADER.as_posix()}"\nstruct Shader {{\n{code}\n}};'
    options = ["-std=c++17", "-flax-vector-conversions=none", "-w"]
    unit = cindex.Index.create().parse("shader.cc", options, [("shader.cc", source)])
    return [each.spelling for each in unit.diagnostics] + KEYWORDS.findall(code)


def whole(file, method="EWA", functions=()):
    """With its interface."""
    projection = f'#include "{PROJECTIONS[method].file}"'
    inserts = ("projection", projection), ("functions", chain_code(functions))
    unwanted = "RAYS" if file == "project.map.glsl" and not PROJECTIONS[method].has_rays else ""
    shader = stage(file, defines=tuple(x for x in DEFINES if x != unwanted), inserts=inserts)
    varyings = stage("quads.vert.glsl", defines=DEFINES).varyings
    lines = [f"{kind} {name};" for *_, kind, name in shader.uniforms + varyings]
    for each in shader.resources:
        kind, index = (each.kind, "uint") if each.kind in CHANNELS else ("vec4", "ivec2")
        index = "int" if each.kind == "constants" else index
        lines.append(f"{kind} {each.name}_load({index}); void {each.name}_store({index}, {kind});")
    position = f"vec{2 if 'screen' in file else 3} position;"
    return "\n".join([DECLARED, position, *lines, shader.code])


@pytest.mark.parametrize(
    "body",
    ["return a == b;", "return length(1.0) > 0.0;", "vec2 c = a; return true;", "int half;"],
)
def test_glsl_that_metal_refuses_is_found(body):
    assert complaints(f"bool f(ivec2 a, ivec2 b) {{ {body} }}")


@pytest.mark.parametrize("file", files(("map", "vert", "frag")))
def test_a_pass(file):
    assert complaints(whole(file)) == []


@pytest.mark.parametrize("method", PROJECTIONS)
def test_a_projection(method):
    assert complaints(whole("project.map.glsl", method)) == []


@pytest.mark.parametrize("file", files(("modifier", "effect", "view", "script", "generator")))
def test_an_effect(file):
    kind = Generator if "generator" in file else Modifier
    function = kind((SHADERS / file).read_text("utf-8"), "WORLD")
    assert complaints(whole("check.map.glsl", functions=(function,))) == []

"""Functions as people write them, and their errors."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from reference import random_cloud

from splat_addon.errors import ModifierError
from splat_addon.render import Look, Modifier, bake
from splat_addon.render.devices import base

CLOUD = random_cloud(3, sh_degree=0)


def shifting(declarations, amount, before=""):
    return (
        f"{declarations}\nSplat modify(Splat s, Context c)\n{{\n"
        f"\t{before}\n\ts.position.x += {amount};\n\treturn s;\n}}\n"
    )


SHIFTS_BY_SIX = {
    "from Windows": shifting("\ufeffuniform\tfloat\ta\t=\t6.0; // größe 高さ", "a").replace(
        "\n", "\r\n"
    ),
    "from a web page": shifting("uniform\xa0highp float a = 6.;", "a", "\xa0\xa0/* ü */"),
    "suffixes": shifting("uniform float a = 2.0f; uniform vec2 b = vec2 (1.f, 3.F);", "a * b.y"),
    "lists": shifting("uniform vec2 a = vec2(1, 2),\n  b, d = vec2(3);", "a.y * d.x + b.x"),
    "a matrix": shifting(
        "uniform mat4 m = mat4(1, 0, 0, 0,\n 0, 1, 0, 0,\n 0, 0, 1, 0,\n 6, 0, 0, 1);", "m[3].x"
    ),
    "macros": shifting(
        "#define TWO 2.0\n  # define TRIPLE(x) (3.0 * (x))\n#ifdef TWO\nfloat k;\n#endif",
        "TRIPLE(k)",
        "k = TWO;",
    ),
    "constants": shifting("const float a = 2.0, b = a + 1.0;", "a * b"),
    "arrays": shifting(
        "const int N = 2;\nconst float A[N] = float[N](1.0, 2.0);\n"
        "const float[2] B = float[2](3.0, 4.0);",
        "A[1] * B[0]",
    ),
    "inout": shifting(
        "void grow(inout float x, in float by, out float half_of) { x *= by; half_of = 0.5 * x; }",
        "h",
        "float x = 4.0, h; grow(x, 3.0, h);",
    ),
    "structs": shifting(
        "uniform float size = 2.0;\nstruct Camera {\n  float size, more;\n  vec2 s;\n} ;",
        "p.size * p.more",
        "Camera p = Camera(size, 3.0, vec2(0.0));",
    ),
    "named like members": shifting("uniform float x = 2.0, position = 3.0;", "x * position"),
    "named like built-ins": shifting(
        "uniform float length = 2.0;\nuniform float step = 1.0;",
        "length * length(vec2(3.0, 0.0)) * step(0.5, step)",
    ),
    "named like the projection's": shifting(
        "const float EYES = 2.0;\nfloat element() { return 3.0; }", "EYES * element()"
    ),
    "a local named like a macro": shifting(
        "", "SH_C0 * HALF_TURN", "float SH_C0 = 2.0; float HALF_TURN = 3.0;"
    ),
    "an indented library": shifting('  #include "effects/tint.lib.glsl" // tinted', "6.0"),
}


@pytest.mark.parametrize("name", SHIFTS_BY_SIX)
def test_a_function_runs_twice_in_a_chain(any_device, name):
    use = Modifier(SHIFTS_BY_SIX[name])()
    baked = bake(any_device, CLOUD, np.eye(4), Look(modifiers=(use, use)))
    assert baked.positions[:, 0] == pytest.approx(CLOUD.positions[:, 0] + 12)


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("uniform float a = 1.0;\nfloat b = sin(a);", "line 2: a has its value only inside"),
        ("\nuniform float a[4];", "line 2: declare a uniform as in"),
        ("uniform float a\nuniform float b;", "line 1: declare a uniform as in"),
        ("uniform float a = radians(90.0);", "line 1: the default of a is not a plain float"),
        ("uniform bool a;", "line 1: a must be one of"),
        ("uniform vec2 a = vec2(1.0,\n  2.0);\nfloat b = nope;", "line 3: .*nope"),
    ],
)
def test_what_cannot_work_is_explained(any_device, declarations, message):
    with pytest.raises(ModifierError, match=message):
        Modifier(shifting(declarations, "1.0")).check(any_device)


def test_only_the_programs_used_last_are_kept(device, monkeypatch):
    monkeypatch.setattr(base, "MOST_PROGRAMS", 3)
    device = type(device)()
    looks = [Look(modifiers=(Modifier(shifting("", f"{n}.0"))(),)) for n in range(4)]
    for look in looks:
        bake(device, CLOUD, np.eye(4), look)
    before = device.compiles
    bake(device, CLOUD, np.eye(4), looks[-1])
    assert device.compiles == before
    assert bake(device, CLOUD, np.eye(4), looks[0]).positions == pytest.approx(CLOUD.positions)
    assert device.compiles == before + 1


WITHOUT_A_CONSOLE = """
import os, sys
from splat_addon.render import Modifier
from splat_addon.render.devices.choose import open_device
device = open_device("blender")
try:
    Modifier("Splat modify(Splat s, Context c) {\\nreturn nope; }").check(device)
except Exception as error:
    print(error, file=sys.stderr)
sys.stdout = None
os.close(1)
Modifier("Splat modify(Splat s, Context c) { return s; }").check(device)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_functions_compile_in_a_terminal_and_without_a_console(request):
    ends = os.openpty()
    command = [sys.executable, "-c", WITHOUT_A_CONSOLE]
    options = {"cwd": request.config.rootpath, "text": True, "timeout": 120}
    done = subprocess.run(command, stdout=ends[1], stderr=subprocess.PIPE, check=False, **options)
    for end in ends:
        os.close(end)
    assert done.returncode == 0, done.stderr
    assert re.search(r"function, line 2: [^\x1b]*nope[^\x1b]*$", done.stderr)

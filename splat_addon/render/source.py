"""Loads GLSL, and reads each shader's interface from its `#pragma` lines.

    #include "file.lib.glsl"            expanded once
    #pragma read|write|modify KIND NAME gives NAME_load(at) and NAME_store(at, value)
    #pragma uniform TYPE NAME           an int, ivec2 or ivec4
    #pragma varying flat|smooth TYPE NAME

A pragma that ends in `if NAME` counts only where NAME is defined. Each device writes the load and
store functions for its own kind of memory, so that no shader knows which device it runs on.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

SHADERS = Path(__file__).parent.parent / "shaders"
MOST_PROGRAMS = 256
"""Only those used last are kept: every keystroke in a user's function makes a new one."""

INCLUDE = re.compile(r'^[ \t]*#include +"(.+)"[ \t]*$', re.MULTILINE)
_PRAGMA = re.compile(r"^#pragma (.+?)(?: if (\w+))?$", re.MULTILINE)
_STRUCT = re.compile(r"(\bstruct\s+(\w+)\s*\{((?:\s*\w+\s+\w+\s*(?:,\s*\w+\s*)*;)+)\s*\}\s*;)")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/|\r")

type Inserts = tuple[tuple[str, str], ...]


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def glsl(file: str, inserts: Inserts = ()) -> str:
    """A file of `shaders/`, with its includes expanded and without comments.

    `inserts` has the name and the text of each include that is no file.
    """
    seen, given = set[str](), dict(inserts)

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = given[name] if name in given else (SHADERS / name).read_text(encoding="utf-8")
        return INCLUDE.sub(lambda match: expand(match[1]), without_comments(text))

    return _with_constructors(expand(file))


def _with_constructors(code: str) -> str:
    """Puts a function in place of each struct's constructor, since Metal has none."""
    for whole, name, body in _STRUCT.findall(code):
        code, calls = re.subn(rf"\b{name}\s*\(", f"new_{name}(", code)
        if calls:
            lines = [re.findall(r"\w+", line) for line in body.split(";")[:-1]]
            members = [(kind, member) for kind, *names in lines for member in names]
            parameters = ", ".join(f"{kind} a_{member}" for kind, member in members)
            filling = "".join(f"made.{member} = a_{member}; " for _, member in members)
            function = f"{name} new_{name}({parameters}) {{ {name} made; {filling}return made; }}"
            code = code.replace(whole, f"{whole} {function}")
    return code


@dataclass(frozen=True)
class Resource:
    access: str
    kind: str
    """A buffer's element type, an image's format, `image` to read any image, or `constants`."""
    name: str


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    code: str
    resources: tuple[Resource, ...]
    uniforms: tuple[tuple[str, str], ...]
    """Type and name."""
    varyings: tuple[tuple[str, str, str], ...]
    """Interpolation, type and name."""

    @property
    def has_user_code(self) -> bool:
        return "\n#line " in self.code

    @property
    def outputs(self) -> tuple[Resource, ...]:
        return tuple(resource for resource in self.resources if resource.access == "write")


@lru_cache(MOST_PROGRAMS)
def stage(file: str, *, defines: tuple[str, ...] = (), inserts: Inserts = ()) -> Stage:
    """The shader stage in a file. A define is `NAME` or `NAME VALUE`."""
    text = glsl(file, inserts)
    pragmas = [line.split() for line, needs in _PRAGMA.findall(text) if needs in ("", *defines)]
    return Stage(
        name=file.partition(".")[0],
        code="".join(f"#define {define}\n" for define in defines) + _PRAGMA.sub("", text),
        resources=tuple(Resource(*p) for p in pragmas if p[0] in ("read", "write", "modify")),
        uniforms=tuple((p[1], p[2]) for p in pragmas if p[0] == "uniform"),
        varyings=tuple((p[1], p[2], p[3]) for p in pragmas if p[0] == "varying"),
    )

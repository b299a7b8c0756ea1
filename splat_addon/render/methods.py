"""Finds the projections. Each is one file, shaders/projections/NAME.projection.glsl.

Its first line is `// Label: tooltip`. It defines `project_splat`; or, to shade along rays, it
defines `find_outline` and then includes rays.lib.glsl.
"""

from typing import NamedTuple

from .source import INCLUDE, SHADERS


class Method(NamedTuple):
    file: str
    label: str
    description: str
    has_rays: bool


def _methods() -> dict[str, Method]:
    found = {}
    for path in sorted((SHADERS / "projections").glob("*.projection.glsl")):
        text = path.read_text("utf-8")
        label, _, description = text.partition("\n")[0].removeprefix("// ").partition(": ")
        has_rays = "projections/rays.lib.glsl" in INCLUDE.findall(text)
        name = path.name.partition(".")[0].upper()
        found[name] = Method(f"projections/{path.name}", label, description, has_rays)
    return {"EWA": found["EWA"]} | found


PROJECTIONS = _methods()
"""By name, with the default first."""

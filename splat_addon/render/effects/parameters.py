"""Reads the controls of a GLSL function from its uniforms and the comments beside them.

    uniform float height = 0.1; // [0..1] The tooltip

The brackets may hold a range, of which either end may be left out, and one of KINDS.
"""

import re
from dataclasses import dataclass

WIDTHS = {"float": 1, "int": 1, "vec2": 2, "vec3": 3, "vec4": 4}
KINDS = ("color", "direction", "distance", "angle")
SUPPLIED = ("time", "bulk_center", "bulk_size")
"""Uniforms that are no controls: the seconds on the timeline, and the middle and the half sides of
a box round most of the scan, in its own space."""

type Value = float | tuple[float, ...]

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_UNIFORM = re.compile(
    rf"^[ \t]*uniform\s+(?P<type>{'|'.join(WIDTHS)})\s+(?P<name>\w+)\s*"
    r"(?:=\s*(?:vec\d)?(?P<default>[^;]*))?;"
    r"[ \t]*(?://[ \t]*(?:\[(?P<hints>[^]\n]*)\])?(?P<description>.*))?",
    re.MULTILINE,
)
_RANGE = re.compile(rf"({_NUMBER})?\.\.({_NUMBER})?")
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Value
    """An int for an `int` uniform."""
    description: str = ""
    least: float | None = None
    most: float | None = None
    kind: str | None = None

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").title()


def parameters_of(source: str) -> tuple[Parameter, ...]:
    """Every uniform that is a number or a vector, the SUPPLIED ones too."""
    return tuple(map(_parameter, _UNIFORM.finditer(_BLOCK_COMMENT.sub("", source))))


def _parameter(match: re.Match[str]) -> Parameter:
    convert = (lambda text: int(float(text))) if match["type"] == "int" else float
    numbers = [convert(text) for text in re.findall(_NUMBER, match["default"] or "0") or "0"]
    width, hints = WIDTHS[match["type"]], match["hints"] or ""
    ends = found.groups() if (found := _RANGE.search(hints)) else (None, None)
    least, most = (None if end is None else convert(end) for end in ends)
    return Parameter(
        match["name"],
        numbers[0] if width == 1 else tuple((numbers * width)[:width]),
        (match["description"] or "").strip(),
        least,
        most,
        next((kind for kind in KINDS if kind in hints), None),
    )

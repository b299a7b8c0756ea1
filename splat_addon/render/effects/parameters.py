"""Reads the controls of a GLSL function from its uniforms and the comments beside them.

    uniform float height = 0.1; // [0..1] The tooltip

The brackets may hold a range, of which either end may be left out, and one of KINDS.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import ModifierError
from ..functions import Function, Uniform

KINDS = ("color", "direction", "distance", "angle")
SUPPLIED = ("time", "bulk_center", "bulk_size")
"""Uniforms that are no controls: the seconds on the timeline, and the middle and the half sides of
a box round most of the scan, in its own space."""
LARGEST = 1e9
"""Of a control's numbers, so that they fit any property."""

type Value = float | tuple[float, ...]

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_COMMENT = re.compile(
    r"^[ \t]*uniform\s+\w+\s+(?P<name>\w+).*?//[ \t]*(?:\[(?P<hints>.*?)\])?(?P<text>.*)",
    re.MULTILINE,
)
_RANGE = re.compile(rf"({_NUMBER})?\.\.({_NUMBER})?")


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
    """Every uniform that is a number or a vector, the SUPPLIED ones too. A faulty one hides all."""
    try:
        uniforms = Function(source).uniforms
    except ModifierError:
        return ()
    comments = {found["name"]: found for found in _COMMENT.finditer(source)}
    plain = (each for each in uniforms if not each.is_table and each.kind != "mat4")
    return tuple(_parameter(each, comments.get(each.name)) for each in plain)


def _parameter(uniform: Uniform, comment: re.Match[str] | None) -> Parameter:
    def convert(text: Any) -> float:
        number = float(np.clip(np.nan_to_num(float(text)), -LARGEST, LARGEST))
        return int(number) if uniform.kind == "int" else number

    numbers = tuple(map(convert, uniform.default))
    hints, description = (comment["hints"] or "", comment["text"]) if comment else ("", "")
    ends = found.groups() if (found := _RANGE.search(hints)) else (None, None)
    least, most = (None if end is None else convert(end) for end in ends)
    kind = next((kind for kind in KINDS if kind in hints), None)
    default = numbers if len(numbers) > 1 else numbers[0]
    return Parameter(uniform.name, default, description.strip(), least, most, kind)

"""Finds the shipped effects. Each is one file, NAME.KIND.glsl, whose first line is its tooltip."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..source import SHADERS
from .parameters import SUPPLIED, Parameter, parameters_of

FOLDER = SHADERS / "effects"
COUNT = Parameter("count", 2000, "How many splats to generate", 0, 20_000_000)
"""What a generator takes besides its uniforms."""

_GENERATE = re.compile(r"^[ \t]*\w+\s+generate\s*\(", re.MULTILINE)


@dataclass(frozen=True)
class Effect:
    """A GLSL `modify` or `generate` function, with the controls that its uniforms call for."""

    name: str
    source: str
    space: str = "OBJECT"

    @staticmethod
    @lru_cache(maxsize=64)
    def of(name: str, source: str, space: str) -> "Effect":
        """A user's, which is read once however often it is asked for."""
        return Effect(name, source, space)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").title()

    @property
    def description(self) -> str:
        return self.source.partition("\n")[0].removeprefix("// ")

    @cached_property
    def controls(self) -> tuple[Parameter, ...]:
        return tuple(each for each in parameters_of(self.source) if each.name not in SUPPLIED)

    @cached_property
    def supplied(self) -> frozenset[str]:
        return frozenset(each.name for each in parameters_of(self.source) if each.name in SUPPLIED)

    @cached_property
    def generates(self) -> bool:
        return _GENERATE.search(self.source) is not None


def _shipped(kind: str, space: str = "OBJECT") -> dict[str, Effect]:
    paths = {path.name.partition(".")[0]: path for path in sorted(FOLDER.glob(f"*.{kind}.glsl"))}
    return {name: Effect(name, path.read_text("utf-8"), space) for name, path in paths.items()}


EFFECTS = _shipped("effect")
"""Switched on for a scan. They may take splats anywhere."""
GENERATORS = _shipped("generator")
"""Each is added as an object of its own."""
VIEWS = _shipped("view", "WORLD")
"""One at a time, on all splats of a scene. They leave the splats where they are."""

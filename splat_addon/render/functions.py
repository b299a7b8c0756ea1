"""GLSL functions that make or change splats, and the values that they are used with."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModifierError
from .devices import Buffer, Device
from .source import without_comments

SPACES = ("OBJECT", "WORLD", "VIEW")
WIDTHS = {"float": 1, "int": 1, "vec2": 2, "vec3": 3, "vec4": 4, "mat4": 16}

HOW_TO_DECLARE = "declare a uniform as in `uniform float size = 1.0;` or `uniform float sizes[];`"
UNIFORM = re.compile(r"\buniform\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+([^;{}]*);")
_NEXT_NAME = re.compile(r",(?![^()]*\))")
_DECLARATOR = re.compile(r"\s*(\w+)\s*(\[\s*\])?\s*(?:=(.*))?", re.DOTALL)
_SUFFIX = re.compile(r"(?<=[\d.])[fFuU]\b")
_ENTRY = r"\b(Splat|Gaussian)\s+{}\s*\("
_CONSTRUCTOR = re.compile(r"^\s*(?:vec\d|mat4|float|int)\s*\((.*)\)\s*$", re.DOTALL)


class Table:
    """An (n,) or (n, 4) array for a `uniform float name[]` or a `uniform vec4 name[]`.

    It is immutable, and goes to each device once.
    """

    def __init__(self, values: ArrayLike) -> None:
        self.values = np.array(values, np.float32)
        if self.values.ndim == 0 or self.values.shape[1:] not in ((), (4,)):
            raise ModifierError(f"A table is (n,) or (n, 4), and not {self.values.shape}.")
        self.kind = "vec4" if self.values.ndim == 2 else "float"
        self._buffers: WeakKeyDictionary[Device, Buffer] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self.values)

    def buffer(self, device: Device) -> Buffer:
        if device not in self._buffers:
            self._buffers[device] = device.buffer(self.kind, len(self), self.values)
        return self._buffers[device]


_EMPTY_TABLES = {"float": Table(np.zeros(0)), "vec4": Table(np.zeros((0, 4)))}


class Uniform(NamedTuple):
    kind: str
    name: str
    is_table: bool
    default: Any

    @property
    def rows(self) -> int:
        """Of four floats each. A table's row holds its length."""
        return 4 if self.kind == "mat4" else 1


@dataclass(frozen=True)
class Function:
    """Equal functions share their programs. Call one to give its uniforms values."""

    ENTRY: ClassVar[str]

    source: str = field(repr=False)
    space: str = "OBJECT"
    name: str = "function"

    def __post_init__(self) -> None:
        if self.space not in SPACES:
            raise self.error(f"its space is {self.space!r}, and not one of {', '.join(SPACES)}")

    @cached_property
    def code(self) -> str:
        """The source, line for line, without comments or the odd spaces of files and web pages."""
        return re.sub(r"[^\S\n]|\ufeff", " ", without_comments(self.source))

    @cached_property
    def uniforms(self) -> tuple[Uniform, ...]:
        return tuple(
            self._uniform(found[1], declarator, self.line_of(found.start()))
            for found in UNIFORM.finditer(self.code)
            for declarator in _NEXT_NAME.split(found[2])
        )

    @cached_property
    def form(self) -> str:
        """The struct that its entry point returns."""
        if found := re.search(_ENTRY.format(self.ENTRY), self.code):
            return found[1]
        raise self.error(f"it has no function {self.ENTRY} that returns a Splat or a Gaussian")

    @cached_property
    def follows_the_view(self) -> bool:
        """Whether turning the camera may change what it does."""
        return self.space == "VIEW" or "view_from_world" in self.code

    def __call__(self, **values: Any) -> "Use":
        if unknown := values.keys() - {each.name for each in self.uniforms}:
            raise self.error(f"it has no uniform named {min(unknown)}")
        given = [values.get(each.name, each.default) for each in self.uniforms]
        numbers = [n for pair in zip(self.uniforms, given, strict=True) for n in self._row(*pair)]
        return Use(self, tuple(numbers), tuple(each for each in given if isinstance(each, Table)))

    def check(self, device: Device) -> None:
        """Raises a ModifierError that names the line, unless it compiles."""
        from .programs import check

        check(device, self)

    def error(self, what: str, line: int | None = None) -> ModifierError:
        where = self.name if line is None else f"{self.name}, line {line}"
        return ModifierError(f"{where}: {what.rstrip('.')}.")

    def line_of(self, position: int) -> int:
        """Of a position in `code`."""
        return self.code.count("\n", 0, position) + 1

    def _uniform(self, kind: str, declarator: str, line: int) -> Uniform:
        if not (found := _DECLARATOR.fullmatch(declarator)):
            raise self.error(HOW_TO_DECLARE, line)
        name, brackets, text = found.groups()
        if kind not in (kinds := _EMPTY_TABLES if brackets else WIDTHS):
            raise self.error(f"{name} must be one of {', '.join(kinds)}", line)
        if brackets:
            return Uniform(kind, name, True, _EMPTY_TABLES[kind])
        text = _SUFFIX.sub("", text or ("1" if kind == "mat4" else "0"))
        try:
            numbers: np.ndarray = np.array(_CONSTRUCTOR.sub(r"\1", text).split(","), float)
            if kind == "mat4":  # GLSL lists it by columns
                numbers = np.eye(4) * numbers if len(numbers) == 1 else numbers.reshape(4, 4).T
            return Uniform(kind, name, False, np.broadcast_to(numbers.ravel(), WIDTHS[kind]))
        except ValueError:
            raise self.error(f"the default of {name} is not a plain {kind}", line) from None

    def _row(self, uniform: Uniform, value: Any) -> Iterator[float]:
        if uniform.is_table:
            if not isinstance(value, Table) or value.kind != uniform.kind:
                raise self.error(f"{uniform.name} takes a Table of {uniform.kind}")
            # In two parts, since one float counts exactly only to 2²⁴.
            numbers = list(divmod(len(value), 1 << 16))
        else:
            try:
                numbers = np.array(value, float).reshape(WIDTHS[uniform.kind]).tolist()
            except (TypeError, ValueError):
                raise self.error(f"{uniform.name} takes a {uniform.kind}") from None
        yield from numbers
        yield from [0.0] * (-len(numbers) % 4)


class Modifier(Function):
    """Its source defines `Splat modify(Splat splat, Context context)`, or that of a Gaussian."""

    ENTRY = "modify"


class Generator(Function):
    """Its source defines `Splat generate(Context context)`, or that of a Gaussian."""

    ENTRY = "generate"


@dataclass(frozen=True)
class Use:
    """A function, with a value for each of its uniforms."""

    function: Function
    numbers: tuple[float, ...]
    """Whole rows of four for each uniform."""
    tables: tuple[Table, ...]


def check_uses(uses: tuple[Use | Function, ...]) -> None:
    for use in uses:
        if isinstance(use, Function):
            raise use.error("call it to give its uniforms values, and pass the result")

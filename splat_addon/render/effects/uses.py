"""Gives the effects' functions their values. Equal values give equal uses, so nothing redraws."""

from collections.abc import Callable, Mapping, Sequence
from colorsys import hsv_to_rgb
from functools import cache, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ...cloud import Floats
from ...cloud.crop import Crop
from ...cloud.grade import Grade
from ..functions import Function, Generator, Modifier, Table, Use
from .library import FOLDER, Effect

type Rgb = tuple[float, float, float]
type Box = tuple[NDArray[np.float64], NDArray[np.float64]]

_tables: WeakValueDictionary[tuple[int, bytes], Table] = WeakValueDictionary()


def cropping(crops: Sequence[Crop], space: str = "OBJECT") -> Use:
    """`space` is the one that the crops were placed in."""
    rows = [(*c.unit_from_scan, (*c.steepness, c.sphere + 2 * c.keeps_inside)) for c in crops]
    return _modifier("crop", space)(crops=_table(np.array(rows, np.float32).reshape(-1, 4)))


def grading(grade: Grade) -> Use:
    """All of it but the opacity, which is a Look's."""
    return _modifier("grade")(color_matrix=grade.matrix, size=grade.size)


def tinting(tint: Rgb) -> Use:
    return _modifier("tint")(tint=tint)


def tinting_by_number(number: int) -> Use:
    """Steps of the golden angle keep any few scans far apart in hue."""
    return tinting(hsv_to_rgb((0.55 + 0.382 * number) % 1, 0.75, 1))


def marking(marked: NDArray[np.bool_], tint: Rgb) -> Use:
    """Tints the splats that are true among (n,), n > 0."""
    bits = np.packbits(marked, bitorder="little")
    words = np.pad(bits, (0, len(bits) % 2)).view("<u2")
    return _modifier("marks")(marks=_table(words.astype(np.float32)), tint=tint)


def _unit_box() -> Box:
    return np.zeros(3), np.ones(3)


def using(
    effect: Effect, values: Mapping[str, Any], time: float, bulk: Callable[[], Box] = _unit_box
) -> Use:
    """Uniforms that are not in `values` keep their defaults. Raises ModifierError."""
    supplied: dict[str, Any] = {"time": time}
    if effect.supplied - supplied.keys():
        supplied["bulk_center"], supplied["bulk_size"] = bulk()
    return function_of(effect)(**{name: supplied[name] for name in effect.supplied}, **values)


@lru_cache(maxsize=64)
def function_of(effect: Effect) -> Function:
    if effect.generates:
        return Generator(effect.source, name=effect.name)
    return Modifier(effect.source, space=effect.space, name=effect.name)


@cache
def _modifier(name: str, space: str = "OBJECT") -> Function:
    return function_of(Effect(name, (FOLDER / f"{name}.modifier.glsl").read_text("utf-8"), space))


def _table(values: Floats) -> Table:
    return _tables.setdefault((values.ndim, values.tobytes()), Table(values))

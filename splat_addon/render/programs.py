"""The projection's programs: one for each method, number of eyes and chain of functions.

A function that does not compile is left out of its chain, and everything else is drawn.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..errors import ModifierError, ShaderError
from .chain import FIRST_LINE, chain_code
from .devices import Device
from .functions import Function, Generator, Use
from .methods import PROJECTIONS
from .source import MOST_PROGRAMS, Stage, stage

_LOGGED = re.compile(r"[:(](\d+)[\d:() ]*[Ee]rror:? *(.*)")
_COLOR = re.compile(r"\x1b\[[\d;]*m")
"""Blender colours its log where the console is a terminal."""

type Functions = tuple[Function, ...]


class Variant(NamedTuple):
    method: str
    eyes: int
    portable: bool

    @property
    def defines(self) -> tuple[str, ...]:
        """For the rasterisers too."""
        return ("RAYS",) if PROJECTIONS[self.method].has_rays else ()


_faults = WeakKeyDictionary[Device, WeakKeyDictionary[Function, str | None]]()
"""The message for each function that does not compile, and None for each that was found to."""


def working_stage(
    device: Device, variant: Variant, own: tuple[Use, ...], of_view: tuple[Use, ...], blank: bool
) -> tuple[Stage, list[str]]:
    """The program, compiled, and the message of each function that it had to leave out."""
    first, second = (tuple([use.function for use in uses]) for uses in (own, of_view))
    faults, functions = _faults.setdefault(device, WeakKeyDictionary()), first + second

    def compiled(left_out: Functions) -> Stage:
        shader = _project_stage(variant, first, second, left_out, blank)
        device.prepare_map(shader, variant.portable)
        return shader

    def broken(among: Functions) -> Functions:
        return tuple([each for each in among if faults.get(each)])

    try:
        shader = compiled(broken(functions))
    except (ShaderError, ModifierError):
        # If this fails too, the driver is at fault, and another path may work.
        device.prepare_map(_project_stage(variant, (), (), (), False), variant.portable)
        if [each for each in functions if not faults.get(each) and _fault(device, each)]:
            return working_stage(device, variant, own, of_view, blank)
        # Each compiles by itself, so they join the chain one by one.
        distinct = tuple(dict.fromkeys(functions))
        for end, function in enumerate(distinct, 1):
            try:
                compiled(broken(distinct[:end]) + distinct[end:])
            except ShaderError:
                faults[function] = str(function.error("the driver cannot run it with the others"))
        shader = compiled(broken(functions))
    return shader, [faults.get(each) or "" for each in broken(functions)]


@lru_cache(MOST_PROGRAMS)
def _project_stage(
    variant: Variant, own: Functions, of_view: Functions, broken: Functions, blank: bool
) -> Stage:
    defines = [*variant.defines, f"EYES {variant.eyes}"]
    defines += ["FUNCTIONS"] * bool(own or of_view)
    defines += ["GENERATED"] * (blank or any(isinstance(each, Generator) for each in own))
    inserts = (
        ("projection", f'#include "{PROJECTIONS[variant.method].file}"'),
        ("functions", chain_code(own, of_view, broken) if own or of_view else ""),
    )
    return stage("project.map.glsl", defines=tuple(defines), inserts=inserts)


def check(device: Device, function: Function) -> None:
    with device.lock:
        message = _fault(device, function)
    if message:
        raise ModifierError(message)


def _fault(device: Device, function: Function) -> str | None:
    faults = _faults.setdefault(device, WeakKeyDictionary())
    if function not in faults:
        try:
            inserts = (("functions", chain_code([function])),)
            device.prepare_map(stage("check.map.glsl", inserts=inserts), portable=True)
            faults[function] = None
        except ModifierError as error:
            faults[function] = str(error)
        except ShaderError as error:
            faults[function] = str(_explained(function, error.log))
    return faults[function]


def _explained(function: Function, log: str) -> ModifierError:
    found = _LOGGED.search(_COLOR.sub("", log))
    if found is None:
        return function.error("it does not compile")
    what = " ".join(re.sub(r"\bf0_", "", found[2]).removeprefix("'' :").split())
    line = int(found[1]) - FIRST_LINE + 1
    # An error past its end comes from a missing brace, or from how its entry point is declared.
    return function.error(what, line if line > 0 else None)

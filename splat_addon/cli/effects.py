"""The --view, --effect and --time of `splat render`."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..cloud import Array
from ..cloud.crop import bulk_box
from ..cloud.matrices import translation
from ..errors import SplatError
from ..formats.blame import blaming
from ..render import Blank, Instance, Look, SplatData, Use
from ..render.devices import Device
from ..render.effects import uses
from ..render.effects.library import COUNT, EFFECTS, GENERATORS, VIEWS, Effect
from ..render.shot import Shot
from .numbers import number
from .values import read_values

SCANS = "scans"
FRAME_RATE = 24

type Pairs = Sequence[tuple[SplatData | Blank, Instance]]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "effects",
        "Values follow the name, as in --effect reveal progress=0..1 glow=1,0,0. "
        "A..B runs from the first frame of a turntable to its last.",
    )
    words: dict[str, Any] = {"nargs": "+", "metavar": ("NAME", "KEY=VALUE")}
    group.add_argument("--view", help=f"show {', '.join(VIEWS)} or {SCANS}", **words)
    names = ", ".join(EFFECTS | GENERATORS)
    group.add_argument(
        "--effect", action="append", help=f"{names} or a .glsl file; may be repeated", **words
    )
    group.add_argument(
        "--time",
        type=number,
        default=0.0,
        metavar="SECONDS",
        help=f"of the first frame; a turntable has {FRAME_RATE} frames a second (default: 0)",
    )


class Choice:
    """An effect, and the values that the command line gives it."""

    def __init__(self, effect: Effect, words: Sequence[str]) -> None:
        self.effect = effect
        controls = [*effect.controls, COUNT] if effect.generates else effect.controls
        self._ramps = read_values(effect.name, controls, words)
        count = self._ramps.pop("count", None) if effect.generates else None
        self.count: Any = count.at(0) if count else COUNT.default
        self._fitted: dict[str, Any] = {}

    def fit(self, values: dict[str, Any]) -> None:
        """They replace a shipped effect's defaults, which are for Blender's axes and units."""
        if self.effect.name in EFFECTS | GENERATORS | VIEWS:
            names = values.keys() & {control.name for control in self.effect.controls}
            self._fitted = {name: values[name] for name in names}

    def use(self, share: float, time: float, bulk: uses.Box) -> Use:
        values = self._fitted | {name: ramp.at(share) for name, ramp in self._ramps.items()}
        return uses.using(self.effect, values, time, lambda: bulk)


class Effects:
    """Reads its options at once, so that a mistake in them is told before any scan is read."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._effects = [Choice(_effect(name), words) for name, *words in args.effect or ()]
        self._tints, self._views = args.view == [SCANS], []
        if args.view and not self._tints:
            name, *words = args.view
            self._views = [Choice(_named(name, VIEWS, f"{SCANS} with no values"), words)]
        self._start, self._frames = args.time, args.turntable or 1
        self._chains: list[tuple[Instance, Look, list[Choice]]] = []
        self._bulk = bulk_box(np.empty((0, 3)))

    def dress(self, device: Device, scans: Pairs, positions: Array, shot: Shot) -> Pairs:
        """The scans, and the generated splats. `go_to` then gives all of them their effects."""
        if self._effects or self._views:
            self._bulk = bulk_box(positions)
        middle, halves = self._bulk
        distance, radius = float(np.linalg.norm(middle - shot.eye)), float(np.linalg.norm(halves))
        for choice in self._effects + self._views:
            uses.function_of(choice.effect).check(device)
            choice.fit(
                {"direction": shot.up, "near": max(distance - radius, 0), "far": distance + radius}
            )
        modifiers = [choice for choice in self._effects if not choice.effect.generates]
        self._chains = [(instance, instance.look, modifiers) for _, instance in scans]
        pairs, matrix = list(scans), translation(middle)
        for choice in self._effects:
            if choice.effect.generates:
                pairs.append((Blank(choice.count), Instance(matrix)))
                self._chains.append((pairs[-1][1], Look(), [choice]))
        self.go_to(0)
        return pairs

    def go_to(self, frame: int) -> None:
        share, time = frame / max(self._frames - 1, 1), self._start + frame / FRAME_RATE
        middle, halves = self._bulk
        for place, (instance, look, choices) in enumerate(self._chains):
            bulk = middle - instance.matrix[:3, 3], halves
            chain = [choice.use(share, time, bulk) for choice in choices + self._views]
            chain += [uses.tinting_by_number(place)] if self._tints else []
            generator = chain.pop(0) if choices and choices[0].effect.generates else None
            instance.place(instance.matrix, replace(look, generator=generator, modifiers=(*chain,)))


def _effect(name: str) -> Effect:
    if not name.lower().endswith(".glsl"):
        return _named(name, EFFECTS | GENERATORS, "a .glsl file")
    with blaming(name):
        source = Path(name).read_text("utf-8-sig", errors="replace")
    return Effect(name, source)


def _named(name: str, effects: Mapping[str, Effect], other: str) -> Effect:
    if name not in effects:
        raise SplatError(f"There is no {name}. Choose {', '.join(effects)} or {other}.")
    return effects[name]

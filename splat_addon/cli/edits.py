"""The --keep, --cut and --grade of `splat render` and `splat convert`."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..cloud import Cloud, Matrix
from ..cloud.crop import Crop, cropped
from ..cloud.grade import LIMITS, NEUTRAL, Grade, graded
from ..cloud.matrices import affine, translation
from ..errors import SplatError
from ..render.effects.parameters import Parameter
from .numbers import number, share
from .values import read_values

GRADE = [Parameter(name, value, "", *LIMITS[name]) for name, value in asdict(NEUTRAL).items()]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "crop and grade",
        "A shape is a sphere, X Y Z RADIUS, or a box between two corners, X Y Z X Y Z.",
    )
    shape: dict[str, Any] = {"type": number, "nargs": "+", "action": "append", "metavar": "N"}
    group.add_argument("--keep", help="keep only what is inside such shapes", **shape)
    group.add_argument("--cut", help="cut away what is inside this shape", **shape)
    group.add_argument(
        "--soft-edge",
        type=share,
        default=0.0,
        metavar="SHARE",
        help="how far in from a shape's side splats fade; 1 reaches its middle (default: 0)",
    )
    group.add_argument(
        "--grade",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help=f"any of {', '.join(control.name for control in GRADE)}",
    )


def editor(args: argparse.Namespace) -> Callable[[Cloud], Cloud]:
    """Checks the options at once. The function gives back its own cloud if there are none."""
    shapes = [(_matrix(numbers), len(numbers) == 4, True) for numbers in args.keep or ()]
    shapes += [(_matrix(numbers), len(numbers) == 4, False) for numbers in args.cut or ()]
    ramps = read_values("--grade", GRADE, args.grade)
    if any(ramp.first != ramp.last for ramp in ramps.values()):
        raise SplatError("--grade takes single values, and no A..B.")
    grade = Grade(**{name: ramp.first[0] for name, ramp in ramps.items()})

    def edited(cloud: Cloud) -> Cloud:
        crops = [Crop.placed(*shape, args.soft_edge, translation(cloud.offset)) for shape in shapes]
        return graded(cropped(cloud, crops) if crops else cloud, grade)

    return edited


def check_left(count: int) -> None:
    if not count:
        raise SplatError("--keep and --cut leave no splats.")


def _matrix(numbers: Sequence[float]) -> Matrix:
    if len(numbers) == 4:
        middle, halves = np.array(numbers[:3]), np.full(3, numbers[3])
    elif len(numbers) == 6:
        corners = np.reshape(numbers, (2, 3))
        middle, halves = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    else:
        raise SplatError(f"A sphere is 4 numbers and a box is 6, but a shape has {len(numbers)}.")
    if not halves.min() > 0:
        raise SplatError("A sphere needs a radius above 0, and a box three sides above 0.")
    return affine(np.diag(halves), middle)

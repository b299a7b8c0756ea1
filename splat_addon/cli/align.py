"""`splat align`: finds where one scan lies on another. See docs/aligning.md."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np

from .. import formats
from ..cloud import Cloud, Matrix
from ..cloud.align import Fit, Survey, align, from_points
from ..cloud.align.similarity import degrees_of, scale_of
from ..cloud.crop import without_transparent
from ..cloud.grade import graded
from ..cloud.matrices import translation
from ..cloud.rows import joined
from ..cloud.seam import blended, matching_grade
from ..cloud.transform import transformed
from ..errors import PoorFitError, SplatError
from . import numbers

if TYPE_CHECKING:
    from . import Subparsers


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("align", help="find where one scan lies on another")
    parser.add_argument("moving", metavar="MOVING", help="the scan to move")
    parser.add_argument("fixed", metavar="FIXED", help="the scan that stays")
    parser.add_argument("-o", "--output", metavar="OUT", help="write the moved scan")
    parser.add_argument("--lock-scale", action="store_true", help="only turn and move it")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--refine", action="store_true", help="start from where it is")
    start.add_argument(
        "--pair",
        type=numbers.number,
        nargs=6,
        action="append",
        metavar=("X", "Y", "Z") * 2,
        help="a point of MOVING and its twin on FIXED, to start from; give three or more",
    )
    parser.add_argument("--match-color", action="store_true", help="grade OUT to look like FIXED")
    parser.add_argument("--merge", action="store_true", help="put both in OUT, the seam blended")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    if args.output:
        formats.writer_for(args.output)
    elif args.match_color or args.merge:
        raise SplatError("--match-color and --merge need a file to write: give -o OUT.")
    (moving, moving_sky), (fixed, fixed_sky) = map(
        formats.read_with_environment, (args.moving, args.fixed)
    )
    reference, start = Survey(fixed, name=args.fixed), _start(args, moving, fixed)
    try:
        fit = align(Survey(moving, name=args.moving), reference, start, args.lock_scale)
    except PoorFitError as error:
        raise PoorFitError(f"{args.moving} was not aligned to {args.fixed}. {error}") from error
    scans = (args.moving, moving), (args.fixed, fixed)
    notices = [f"{path}: {notice}" for path, cloud in scans for notice in cloud.notices]
    matrix = translation(fixed.offset) @ fit.matrix @ translation(np.negative(moving.offset))
    if args.output:
        parts = [
            replace(transformed(cloud, fit.matrix), offset=fixed.offset)
            for cloud in filter(None, (moving, moving_sky))
        ]
        if args.match_color:
            grade = matching_grade(Survey(parts[0]), reference)
            parts = [graded(cloud, grade) for cloud in parts]
        if args.merge:
            # Two skies would hide each other.
            skies = [fixed_sky] if fixed_sky else parts[1:]
            parts = [*map(without_transparent, blended([fixed, parts[0]])), *skies]
        whole = joined([replace(cloud, notices=()) for cloud in parts])
        losses = formats.write(args.output, whole)
        notices += [f"{args.output}: {loss}" for loss in (*whole.notices, *losses)]
    _report(replace(fit, matrix=matrix), notices, args.json)


def _start(args: argparse.Namespace, moving: Cloud, fixed: Cloud) -> Matrix | None:
    """Between the clouds' positions, which leave out their offsets."""
    if args.pair:
        points = np.array(args.pair)
        sources, targets = points[:, :3] - moving.offset, points[:, 3:] - fixed.offset
        return from_points(sources, targets, args.lock_scale)
    return translation(np.subtract(moving.offset, fixed.offset)) if args.refine else None


def _report(fit: Fit, notices: list[str], as_json: bool) -> None:
    scale, degrees = scale_of(fit.matrix), degrees_of(fit.matrix)
    if as_json:
        facts = {"matrix": fit.matrix.tolist(), "scale": scale, "degrees": degrees}
        print(json.dumps(asdict(fit) | facts | {"notices": notices}, indent=2))
        return
    for notice in notices:
        print("splat:", notice, file=sys.stderr)
    for row in fit.matrix:
        print(*(f"{value:17.12f}" for value in row))
    print(f"Turned {degrees:.2f} degrees, scaled by {scale:.5g}: {fit}.")

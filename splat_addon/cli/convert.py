"""`splat convert`: writes scans in another format, merged and edited on the way."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import formats
from ..cloud import Cloud
from ..cloud.floaters import floaters
from ..cloud.level import levelled
from ..cloud.reduce import reduced
from ..cloud.rows import cut_to_degree, joined, take
from ..cloud.transform import relocated
from ..errors import SplatError
from . import edits, numbers, placing, reading

if TYPE_CHECKING:
    from . import Subparsers


def add_parser(subparsers: "Subparsers") -> None:
    suffixes = ", ".join(suffix for each in formats.FORMATS for suffix in each.write_suffixes)
    parser = subparsers.add_parser("convert", help="write scans in another format, or merge them")
    parser.add_argument("inputs", nargs="+", metavar="IN", help="several are merged")
    parser.add_argument("output", metavar="OUT", help=f"its name ends in one of {suffixes}")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--overwrite", action="store_true", help="let a merge replace OUT")
    reading.add_options(parser)
    parser.add_argument(
        "--no-environment", action="store_true", help="leave out a streamed SOG's sky"
    )
    parser.add_argument(
        "--output-axes",
        type=reading.axes,
        metavar="AXES",
        help="to store OUT in (default: its format's)",
    )
    edits.add_options(parser)
    placing.add_options(parser)
    group = parser.add_argument_group("size")
    group.add_argument("--remove-floaters", action="store_true", help="drop small, lone clumps")
    group.add_argument("--count", type=numbers.count, help="merge splats until so many are left")
    group.add_argument(
        "--sh-degree", type=int, choices=range(4), default=3, help="drop the harmonics above it"
    )


def run(args: argparse.Namespace) -> None:
    format = formats.writer_for(args.output)
    _check_target(args)
    edited, matrix = edits.editor(args), placing.matrix_from(args)
    cloud, notices = _merged(args)
    read = len(cloud)
    cloud = edited(cloud)
    edits.check_left(len(cloud))
    if args.remove_floaters:
        cloud = take(cloud, np.flatnonzero(~floaters(cloud)))
    if args.floor:
        cloud = levelled(cloud)
    if not np.array_equal(matrix, np.eye(4)):
        cloud = relocated(cloud, matrix)
    if args.count and args.count < len(cloud):
        cloud = reduced(cloud, args.count)
    losses = formats.write(args.output, cloud, args.output_axes)
    facts = {
        "inputs": args.inputs,
        "output": args.output,
        "format": format.name,
        "input_count": read,
        "count": len(cloud),
        "sh_degree": min(cloud.sh_degree, format.sh_degree),
        "bytes": Path(args.output).stat().st_size,
        "notices": [*notices, *cloud.notices],
        "losses": losses,
    }
    if args.json:
        print(json.dumps(facts, indent=2))
        return
    for line in (*notices, *cloud.notices, *(f"{args.output}: {loss}" for loss in losses)):
        print("splat:", line, file=sys.stderr)
    print("{output}: {count:,} splats of SH degree {sh_degree}, {bytes:,} bytes".format(**facts))


def _check_target(args: argparse.Namespace) -> None:
    """`splat convert *.ply`, with OUT forgotten, must not destroy the last scan."""
    output = Path(args.output)
    if len(args.inputs) > 1 and output.exists() and not args.overwrite:
        raise SplatError(
            f"{output} exists, and may be one more scan to merge. "
            "Name the file to write last, or add --overwrite."
        )


def _merged(args: argparse.Namespace) -> tuple[Cloud, list[str]]:
    """All the inputs, and what there is to say of each."""
    clouds, notices = [], []
    for path in args.inputs:
        scan, sky = formats.read_with_environment(
            path, args.level, not args.no_environment, args.axes
        )
        for cloud in filter(None, (scan, sky)):
            notices += [f"{path}: {notice}" for notice in cloud.notices]
            clouds.append(replace(cut_to_degree(cloud, args.sh_degree), notices=()))
        if sky:
            notices.append(f"{path}: The {len(sky):,} splats of its environment are included.")
    return clouds[0] if len(clouds) == 1 else joined(clouds), notices

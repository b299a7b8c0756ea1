"""`splat convert`: writes scans in another format, merged and edited on the way."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .. import formats
from ..cloud import Cloud
from ..cloud.floaters import floaters
from ..cloud.level import levelled
from ..cloud.reduce import reduced
from ..cloud.rows import cut_to_degree, joined, take
from ..cloud.transform import relocated
from ..errors import SplatError
from . import edits, numbers, reading

if TYPE_CHECKING:
    from . import Subparsers


def add_parser(subparsers: "Subparsers") -> None:
    suffixes = ", ".join(suffix for each in formats.FORMATS for suffix in each.write_suffixes)
    parser = subparsers.add_parser("convert", help="write scans in another format, or merge them")
    parser.add_argument("inputs", nargs="+", metavar="IN", help="several are merged")
    parser.add_argument("output", metavar="OUT", help=f"its name ends in one of {suffixes}")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--overwrite", action="store_true", help="let a merge replace a file named like its inputs"
    )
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
    _add_placing_options(parser)
    group = parser.add_argument_group("size")
    group.add_argument("--remove-floaters", action="store_true", help="drop small, lone clumps")
    group.add_argument("--count", type=numbers.count, help="merge splats until so many are left")
    group.add_argument(
        "--sh-degree", type=int, choices=range(4), default=3, help="drop the harmonics above it"
    )


def _add_placing_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "placing", "In this order, and in the axes of a PLY: x right, y down, z forward."
    )
    number, xyz = numbers.number, ("X", "Y", "Z")
    group.add_argument("--floor", action="store_true", help="stand it on its floor, at y = 0")
    group.add_argument(
        "--matrix", type=number, nargs=16, metavar="N", help="a 4×4 matrix, row by row"
    )
    group.add_argument("--scale", type=numbers.positive, default=1.0, metavar="FACTOR")
    group.add_argument(
        "--rotate",
        type=number,
        nargs=3,
        default=[0, 0, 0],
        metavar=xyz,
        help="degrees about x, then y, then z",
    )
    group.add_argument("--translate", type=number, nargs=3, default=[0, 0, 0], metavar=xyz)


def run(args: argparse.Namespace) -> None:
    format = formats.writer_for(args.output)
    _check_target(args)
    edited, matrix = edits.editor(args), _matrix(args)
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
    alike = len(args.inputs) > 1 and Path(args.inputs[-1]).suffix == output.suffix
    if alike and output.exists() and not args.overwrite:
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


def _matrix(args: argparse.Namespace) -> NDArray[np.float64]:
    matrix = np.reshape(args.matrix or np.eye(4), (4, 4))
    if matrix[3].tolist() != [0, 0, 0, 1]:
        raise SplatError("--matrix goes row by row, and its last row must be 0 0 0 1.")
    matrix[:3] *= args.scale
    for axis, angle in enumerate(np.radians(args.rotate)):
        cosine, sine = np.round([np.cos(angle), np.sin(angle)], 15)
        plane = [(axis + 1) % 3, (axis + 2) % 3]
        matrix[plane] = np.array([[cosine, -sine], [sine, cosine]]) @ matrix[plane]
    matrix[:3, 3] += args.translate
    return matrix

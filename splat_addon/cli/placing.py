"""The options of `splat convert` that move a scan."""

import argparse

import numpy as np

from ..cloud import Matrix
from ..errors import SplatError
from . import numbers


def add_options(parser: argparse.ArgumentParser) -> None:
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


def matrix_from(args: argparse.Namespace) -> Matrix:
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

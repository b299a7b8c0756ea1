"""The options that say how to read a scan."""

import argparse

from ..cloud.axes import CHOICES, ply_from
from ..errors import SplatError


def add_options(parser: argparse.ArgumentParser) -> None:
    usual = "; ".join(f"{code} for {label}" for code, (label, _) in CHOICES.items())
    parser.add_argument(
        "--axes",
        type=axes,
        help=f"where the file's x, y and z point, if not as its format says: {usual}",
    )
    parser.add_argument(
        "--level", type=int, default=0, help="of a streamed SOG (default: 0, the finest)"
    )


def axes(text: str) -> str:
    try:
        ply_from(text)
    except SplatError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text

"""`splat demo`: makes two scans, imports them into Blender beside a mesh, and renders them."""

import argparse
import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ... import formats
from ...errors import SplatError, SplatFileError
from ...formats.drafts import draft_folder
from . import baking, shapes

if TYPE_CHECKING:
    from .. import Subparsers

SCANS = ("garden.ply", "knot.ply")
BLEND = "demo.blend"
PICTURE = "demo.png"
FILES = (*SCANS, BLEND, PICTURE)
RECORD = ".splat-demo.sha256"
"""Lists the files as the demo left them. Only those may be replaced."""


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("demo", help="make a small scene in Blender and render it")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("out/demo"),
        metavar="FOLDER",
        help="where to leave the scans, the .blend and the picture (default: %(default)s)",
    )
    parser.add_argument(
        "--percent", type=int, default=100, help="of the picture's full size (default: 100)"
    )


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.percent <= 400:
        raise SplatError("--percent must be from 1 to 400.")
    if not find_spec("bpy"):
        raise SplatError("The demo needs Blender's bpy module. Run `make demo`, which installs it.")
    folder: Path = args.output
    try:
        _refuse_to_overwrite(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder.absolute()) as scratch:
            _make(scratch, args.percent)
            record = "".join(_checksum_line(scratch / name) for name in FILES)
            (folder / RECORD).write_text(record)
            for name in FILES:
                (scratch / name).replace(folder / name)
    except OSError as error:
        raise SplatFileError(f"{folder}: {error.strerror}.") from error
    print(f"Picture  {folder / PICTURE}\nScene    {folder / BLEND}")


def _make(folder: Path, percent: int) -> None:
    from . import stage

    garden, knot = shapes.garden(), shapes.knot()
    shadows = baking.Shadows([garden, knot, shapes.statue()])
    clouds = baking.matte(garden, shadows), baking.glazed(knot, shadows)
    for name, cloud in zip(SCANS, clouds, strict=True):
        formats.write(folder / name, cloud)
    print(f"Made {sum(map(len, clouds)):,} splats. Rendering them in Blender...", flush=True)
    stage.shoot([folder / name for name in SCANS], folder / BLEND, folder / PICTURE, percent)


def _refuse_to_overwrite(folder: Path) -> None:
    record = (folder / RECORD).read_text(errors="replace") if (folder / RECORD).exists() else ""
    for path in (folder / name for name in FILES):
        if path.exists() and _checksum_line(path) not in record:
            raise SplatFileError(
                f"{path} is not as the demo left it, and will not be replaced. "
                "Move it away, or give `splat demo` another folder with -o."
            )


def _checksum_line(path: Path) -> str:
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"

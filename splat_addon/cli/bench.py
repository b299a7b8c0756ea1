"""`splat bench`: times a scan, beside the peers that are installed. See docs/performance.md."""

import argparse
import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from .. import formats
from ..bench import aligning, detail, files, report
from ..bench.report import Figures, Trial
from ..bench.timing import Method
from ..cloud import Cloud
from ..errors import SplatError
from ..render.devices.choose import open_device
from . import numbers, options
from .streams import chatter_to_stderr

if TYPE_CHECKING:
    from . import Subparsers

ENGINES = {"workbench": "BLENDER_WORKBENCH", "eevee": "BLENDER_EEVEE"}
IN_BLENDER = ("import", "viewport", *ENGINES)
CODECS = ("spz", "sog")
FILE_PARTS = ("importers", *CODECS, "features")
PARTS = ("frame", "methods", "sort", "detail", *IN_BLENDER, *FILE_PARTS, "align")
_NUMBERS: dict[type, str] = {float: ",.2f", int: ","}


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("bench", help="time the renderer and its peers")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=["frame"], help="what to time (default: frame)"
    )
    parser.add_argument(
        "--copies", type=numbers.pair, metavar="CxR", help="draw a grid of real copies of the scan"
    )
    parser.add_argument("--spacing", type=numbers.positive, default=1.2, help="of the copies")
    parser.add_argument("--frames", type=numbers.count, default=Method.frames, help="in each run")
    parser.add_argument("--runs", type=numbers.count, default=Method.runs, help="after a warm-up")
    parser.add_argument("--keys", type=numbers.count, default=10_000_000, help="for the sort part")
    parser.add_argument(
        "--total", type=numbers.count, default=200_000_000, help="splats, for the detail part"
    )
    parser.add_argument(
        "--budget", type=numbers.count, default=20_000_000, help="of those, in each frame"
    )
    parser.add_argument("--pairs", type=numbers.count, default=10, help="for the align part")
    parser.add_argument(
        "--counts",
        nargs="+",
        type=numbers.count,
        metavar="N",
        help=f"numbers of splats for the parts {', '.join(FILE_PARTS)} (default: the scan's)",
    )
    parser.add_argument(
        "--gsplat",
        metavar="PYTHON",
        default=sys.executable if find_spec("gsplat") else None,
        help="a Python that has gsplat and PyTorch (default: this one, if it does)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.add_camera_options(parser)
    options.add_drawing_options(parser, device="blender")


def run(args: argparse.Namespace) -> None:
    with chatter_to_stderr():
        figures = _measure(args)
    print(json.dumps(figures, indent=2) if args.json else "\n".join(_table(figures)))


def _measure(args: argparse.Namespace) -> Figures:
    if args.device != "blender" and set(args.parts) & set(IN_BLENDER):
        raise SplatError(f"The parts {', '.join(IN_BLENDER)} need --device blender.")
    if args.copies and "import" in args.parts:
        raise SplatError("The import part times the file itself, and so takes no --copies.")
    cloud = formats.read(args.file)
    if args.copies:
        cloud = report.grid_of_copies(cloud, args.copies[0], args.copies[1], args.spacing)
    figures: Figures = {"file": args.file, "splats": len(cloud), "sh_degree": cloud.sh_degree}
    if set(args.parts) - {*FILE_PARTS, "align"}:
        figures |= _drawing_figures(args, cloud)
    if "align" in args.parts:
        figures["align"] = aligning.align_figures(cloud, args.pairs)
    counts = args.counts or [len(cloud)]
    if "importers" in args.parts:
        figures["importers"] = files.import_figures(cloud, counts, args.runs)
    if "features" in args.parts:
        from ..bench.features import feature_figures

        figures["features"] = feature_figures(
            cloud, counts, args.size, Method(args.frames, args.runs)
        )
    if kinds := [kind for kind in CODECS if kind in args.parts]:
        figures["codecs"] = files.codec_figures(cloud, counts, args.runs, kinds)
    return figures


def _drawing_figures(args: argparse.Namespace, cloud: Cloud) -> Figures:
    shot = options.shot_from(args, cloud.positions)
    trial, device = Trial(cloud, shot, Method(args.frames, args.runs)), open_device(args.device)
    figures: Figures = {
        "size": "{}x{}".format(*shot.size),
        "device": device.name,
    }
    if "import" in args.parts:  # first, while no shader is compiled
        from ..bench.viewport import time_import

        figures["import_to_first_picture_ms"] = 1000 * time_import(args.file, shot)
    if "frame" in args.parts:
        figures["frame"] = report.frame_figures(
            trial, device, options.settings_from(args), args.gsplat
        )
    if "methods" in args.parts:
        figures["methods"] = report.method_figures(trial, device, options.settings_from(args))
    if "sort" in args.parts:
        figures["sort"] = report.sort_figures(device, args.keys, trial.method)
    if "detail" in args.parts:
        figures["detail"] = detail.detail_figures(
            trial,
            device,
            options.settings_from(args),
            args.total,
            args.budget,
            "viewport" in args.parts,
        )
    if "viewport" in args.parts:
        figures["viewport"] = report.viewport_figures(trial)
    for name, engine in ENGINES.items():
        if name in args.parts:
            figures[f"f12_{name}"] = report.f12_figures(trial, engine)
    return figures


def _table(figures: Figures, indent: str = "") -> Iterator[str]:
    for name, value in figures.items():
        label = indent + name.replace("_", " ")
        if isinstance(value, dict):
            yield label
            yield from _table(value, indent + "  ")
        else:
            yield f"{label:<30}{format(value, _NUMBERS.get(type(value), ''))}"

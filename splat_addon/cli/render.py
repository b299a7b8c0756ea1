"""`splat render`: a picture or a turntable of some scans, with no .blend file."""

import argparse
import os
import re
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import formats
from ..cloud import Cloud
from ..cloud.matrices import translation
from ..cloud.tree import build_tree
from ..render import Collection, Instance, Look, Renderer, SplatData
from ..render.detail import Cutter, plant
from ..render.devices.choose import open_device
from . import edits, effects, lenses, numbers, options, reading
from .pictures import check_output, save_picture

if TYPE_CHECKING:
    from . import Subparsers

WRITERS = min(os.cpu_count() or 1, 8)
"""Compressing a picture takes far longer than drawing it, so several are written at once."""


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("render", help="draw scans, sorted as one, into a picture")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="a .png, .jpg or .webp"
    )
    parser.add_argument(
        "--turntable",
        type=numbers.count,
        metavar="FRAMES",
        help="go once round the target; frame numbers replace the # in OUT, or end its name",
    )
    reading.add_options(parser)
    parser.add_argument(
        "--budget",
        type=numbers.count,
        metavar="SPLATS",
        help="merge what is smallest in the picture, down to this many (default: draw all)",
    )
    parser.add_argument(
        "--antialiased",
        action=argparse.BooleanOptionalAction,
        help="draw with Mip-Splatting's filter (default: as each file says)",
    )
    behind = parser.add_mutually_exclusive_group()
    behind.add_argument(
        "--background",
        type=numbers.share,
        nargs=3,
        default=(0, 0, 0),
        metavar=("R", "G", "B"),
        help="from 0 to 1 (default: black)",
    )
    behind.add_argument("--transparent", action="store_true", help="keep alpha instead")
    options.add_camera_options(parser)
    lenses.add_lens_options(parser)
    options.add_drawing_options(parser, device="auto")
    edits.add_options(parser)
    effects.add_options(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args.output, args.transparent)
    lenses.check_lens(args)
    edited, looks = edits.editor(args), effects.Effects(args)
    scans = [
        (edited(scan), sky and edited(sky))
        for scan, sky in (_read(path, args) for path in args.files)
    ]
    positions = np.concatenate([scan.positions + np.array(scan.offset) for scan, _ in scans])
    edits.check_left(len(positions))
    shot = options.shot_from(args, positions, inside=bool(args.panorama))

    device = open_device(args.device)
    clouds = {SplatData(device, cloud): cloud for pair in scans for cloud in pair if cloud}
    pairs = [(data, _instance(cloud, args.antialiased)) for data, cloud in clouds.items()]
    collection = Collection(looks.dress(device, pairs, positions, shot))
    cutter, budget = Cutter(device), args.budget or collection.count
    for data in cutter.missing(collection) if budget < collection.count else ():
        plant(device, data, build_tree(clouds[data]))
    renderer = Renderer(device)
    view, frames = renderer.view(), args.turntable or 1
    settings = options.settings_from(args)
    background = None if args.transparent else args.background
    with ThreadPoolExecutor(WRITERS) as writers:
        writing: deque[Future[None]] = deque()
        for frame in range(frames):
            looks.go_to(frame)
            eyes = lenses.cameras(args, shot, 360 * frame / frames)
            shown = cutter.cut(collection, eyes[0], budget)
            pictures = [view.draw(shown, eye, settings).color.read() for eye in eyes]
            pixels = lenses.joined(pictures, args.layout)
            path = _numbered(args.output, frame + 1) if args.turntable else args.output
            writing.append(writers.submit(save_picture, path, pixels, background))
            while len(writing) > (WRITERS if frame + 1 < frames else 0):
                writing.popleft().result()
            if args.turntable:
                _show_progress(frame + 1, frames)
    if renderer.notice:
        print(renderer.notice, file=sys.stderr)


def _read(path: str, args: argparse.Namespace) -> tuple[Cloud, Cloud | None]:
    cloud, sky = formats.read_with_environment(path, args.level, axes=args.axes)
    for notice in cloud.notices:
        print(f"splat: {path}: {notice}", file=sys.stderr)
    return cloud, sky


def _instance(cloud: Cloud, antialiased: bool | None) -> Instance:
    look = Look(antialiased=cloud.antialiased if antialiased is None else antialiased)
    return Instance(translation(cloud.offset), look)


def _numbered(path: Path, frame: int) -> Path:
    stem = path.stem if "#" in path.stem else f"{path.stem}_####"
    return path.with_stem(re.sub("#+", lambda marks: f"{frame:0{len(marks[0])}}", stem))


def _show_progress(done: int, total: int) -> None:
    """A bar that redraws itself in a terminal. A log gets only the finished one."""
    if done == total or sys.stderr.isatty():
        bar = ("#" * (30 * done // total)).ljust(30, ".")
        print(f"[{bar}] {done}/{total}", end="\n" if done == total else "\r", file=sys.stderr)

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
from ..render import Collection, Instance, Look, Renderer, SplatData
from ..render.devices.choose import open_device
from . import options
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
        type=options.count,
        metavar="FRAMES",
        help="go once round the target; frame numbers replace the # in OUT, or end its name",
    )
    parser.add_argument("--level", type=int, default=0, help="of streamed SOGs (default: 0)")
    behind = parser.add_mutually_exclusive_group()
    behind.add_argument(
        "--background",
        type=options.number,
        nargs=3,
        default=(0, 0, 0),
        metavar=("R", "G", "B"),
        help="from 0 to 1 (default: black)",
    )
    behind.add_argument("--transparent", action="store_true", help="keep alpha instead")
    options.add_camera_options(parser)
    options.add_drawing_options(parser, device="auto")


def run(args: argparse.Namespace) -> None:
    check_output(args.output, args.transparent)
    scans = [_read(path, args.level) for path in args.files]
    shot = options.shot_from(args, np.concatenate([scan.positions for scan, _ in scans]))

    device = open_device(args.device)
    collection = Collection(
        (SplatData(device, cloud), Instance(np.eye(4), Look(antialiased=cloud.antialiased)))
        for clouds in scans
        for cloud in clouds
        if cloud is not None
    )
    renderer = Renderer(device)
    view, frames = renderer.view(), args.turntable or 1
    background = None if args.transparent else args.background
    with ThreadPoolExecutor(WRITERS) as writers:
        writing: deque[Future[None]] = deque()
        for frame in range(frames):
            camera = shot.camera(360 * frame / frames)
            pixels = view.draw(collection, camera, options.settings_from(args)).color.read()
            path = _numbered(args.output, frame + 1) if args.turntable else args.output
            writing.append(writers.submit(save_picture, path, pixels, background))
            while len(writing) > (WRITERS if frame + 1 < frames else 0):
                writing.popleft().result()
            if args.turntable:
                _show_progress(frame + 1, frames)
    if renderer.notice:
        print(renderer.notice, file=sys.stderr)


def _read(path: str, level: int) -> tuple[Cloud, Cloud | None]:
    cloud, sky = formats.read_with_environment(path, level)
    for notice in cloud.notices:
        print(f"{path}: {notice}", file=sys.stderr)
    return cloud, sky


def _numbered(path: Path, frame: int) -> Path:
    stem = path.stem if "#" in path.stem else f"{path.stem}_####"
    return path.with_stem(re.sub("#+", lambda marks: f"{frame:0{len(marks[0])}}", stem))


def _show_progress(done: int, total: int) -> None:
    """A bar that redraws itself in a terminal. A log gets only the finished one."""
    if done == total or sys.stderr.isatty():
        bar = ("#" * (30 * done // total)).ljust(30, ".")
        print(f"[{bar}] {done}/{total}", end="\n" if done == total else "\r", file=sys.stderr)

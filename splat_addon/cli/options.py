"""The options that `splat render` and `splat bench` share: the camera, and how to draw."""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cloud.surface import bulk
from ..errors import SplatError
from ..render import Settings
from ..render.devices.choose import DEVICES
from ..render.methods import PROJECTIONS
from ..render.settings import ORDERS
from ..render.shot import Shot, framing_arm
from .numbers import not_negative, number, pair, positive, share


def add_camera_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("camera", "In the axes of a PLY: x right, y down, z forward.")
    for name, default, text in (
        ("--eye", None, "where the camera is (default: where it frames the scan)"),
        ("--target", None, "what it looks at (default: the middle of the scan)"),
        ("--up", Shot.up, "the direction that is up in the picture (default: 0 -1 0)"),
    ):
        group.add_argument(
            name, type=number, nargs=3, metavar=("X", "Y", "Z"), default=default, help=text
        )
    group.add_argument(
        "--lens",
        type=positive,
        default=Shot.lens,
        metavar="MM",
        help="on a 36 mm sensor across the width (default: %(default)s)",
    )
    group.add_argument(
        "--near",
        type=positive,
        help="nearer splats are left out (default: 0.1, less if it is tiny)",
    )
    group.add_argument(
        "--size", type=pair, default=Shot.size, metavar="WxH", help="(default: 1920x1080)"
    )


def add_drawing_options(parser: argparse.ArgumentParser, device: str) -> None:
    group = parser.add_argument_group("drawing")
    group.add_argument("--projection", choices=[x.lower() for x in PROJECTIONS], default="ewa")
    group.add_argument("--order", choices=[x.lower() for x in ORDERS], default="auto")
    group.add_argument("--sort", choices=["auto", "gpu", "cpu"], default="auto")
    group.add_argument("--rasterizer", choices=["auto", "tiles", "quads"], default="auto")
    group.add_argument("--key-bits", type=int, choices=[16, 24, 32], default=Settings.key_bits)
    group.add_argument("--device", choices=["auto", *DEVICES], default=device)
    group.add_argument("--sh-degree", type=int, choices=range(4), default=Settings.sh_degree)
    for name, (kind, text) in _NUMBERS.items():
        option, default = f"--{name.replace('_', '-')}", getattr(Settings, name)
        group.add_argument(
            option, type=kind, default=default, metavar="X", help=f"{text} (default: {default:.3g})"
        )


def settings_from(args: argparse.Namespace) -> Settings:
    return Settings(
        sorter=args.sort.upper(),
        rasterizer=args.rasterizer.upper(),
        projection=args.projection.upper(),
        order=args.order.upper(),
        **{name: getattr(args, name) for name in ("key_bits", "sh_degree", *_NUMBERS)},
    )


def shot_from(args: argparse.Namespace, positions: NDArray[Any], inside: bool = False) -> Shot:
    """What the options leave open is chosen to frame these splats, or to stand `inside` them."""
    if not any(args.up):
        raise SplatError("--up must be a direction, not 0 0 0.")
    middle, radius = bulk(positions)
    target = middle if args.target is None else np.array(args.target)
    arm = framing_arm(radius, args.up, args.lens, args.size)
    eye = args.eye or target + arm
    if inside and args.eye is None:
        eye = middle
    if inside and args.target is None:  # level, so that the horizon is straight
        up = np.array(args.up) / np.linalg.norm(args.up)
        back = arm - up * (up @ arm)
        target = eye - back * (radius / np.linalg.norm(back))
    near = args.near or min(Shot.near, float(np.linalg.norm(target - eye)) / 4)
    shot = Shot(eye, target, args.up, args.lens, args.size, near)
    shot.camera()  # raises now if there is no such camera
    return shot


_NUMBERS = {
    "max_deviation": (positive, "draw no splat beyond this many standard deviations"),
    "least_alpha": (share, "leave out what is fainter"),
    "falloff": (share, "towards 0, splats become solid ellipses"),
    "blur": (not_negative, "a variance added to every splat, in square pixels"),
}
"""The fields of the Settings that are numbers."""

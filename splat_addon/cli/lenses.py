"""The options of `splat render` for panoramas, stereo and depth of field."""

import argparse
from dataclasses import replace
from math import dist, pi, radians, sin

import numpy as np

from ..cloud import Floats
from ..errors import SplatError
from ..render import Camera
from ..render.camera import PANORAMAS, off_axis_pair
from ..render.shot import Shot
from . import numbers

SIZES = {None: Shot.size, "equirectangular": (4096, 2048)}
FISHEYE_SIZE = (2048, 2048)
LAYOUTS = {"side-by-side": 1, "top-bottom": 0}
"""The axis along which the eyes' pictures are joined."""


def add_lens_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(size=None)
    group = parser.add_argument_group("lens")
    group.add_argument(
        "--panorama",
        choices=[kind.lower() for kind in PANORAMAS],
        help="by default from the middle of the scan, at 4096x2048 or, for a fisheye, 2048x2048",
    )
    group.add_argument(
        "--fov",
        type=numbers.positive,
        metavar="DEGREES",
        help="of a panorama (default: 360, or 180 for a fisheye)",
    )
    group.add_argument(
        "--stereo",
        type=numbers.positive,
        metavar="DISTANCE",
        help="draw two eyes this far apart, each of the given size",
    )
    group.add_argument(
        "--layout", choices=LAYOUTS, default="side-by-side", help="of the eyes, left one first"
    )
    group.add_argument(
        "--fstop", type=numbers.positive, help="for depth of field (default: all is sharp)"
    )
    group.add_argument(
        "--focus",
        type=numbers.positive,
        metavar="DISTANCE",
        help="what is sharp, and where the eyes converge (default: the target)",
    )


def check_lens(args: argparse.Namespace) -> None:
    """Refuses what makes no sense, and fills in the size."""
    if args.fov and not args.panorama:
        raise SplatError("--fov is for a --panorama. Otherwise, give --lens.")
    if args.fov and args.fov > 360:
        raise SplatError("--fov can be 360 at most.")
    args.size = args.size or SIZES.get(args.panorama, FISHEYE_SIZE)


def cameras(args: argparse.Namespace, shot: Shot, degrees: float) -> tuple[Camera, ...]:
    """One, or the left and the right eye."""
    camera = shot.camera(degrees)
    if args.panorama and args.target is None:  # it turns on the spot
        camera = replace(camera, eye=shot.camera().eye)
    focus = args.focus or dist(np.asarray(shot.eye), np.asarray(shot.target))
    if args.fstop:
        radius = shot.lens / 1000 / (2 * args.fstop)
        camera = replace(camera, defocus=(radius, radius), focus=focus)
    if args.panorama:
        camera = _panorama(camera, args.panorama.upper(), args.fov)
    if not args.stereo:
        return (camera,)
    return off_axis_pair(camera, args.stereo, focus)


def joined(pictures: list[Floats], layout: str) -> Floats:
    return np.concatenate(pictures, LAYOUTS[layout]) if len(pictures) > 1 else pictures[0]


def _panorama(camera: Camera, kind: str, degrees: float | None) -> Camera:
    width, height = camera.size
    if kind == "EQUIRECTANGULAR":
        across = radians(degrees or 360)
        return replace(camera, panorama=kind, focal=(width / across, height / min(across, pi)))
    angle = radians(degrees or 180) / 2
    focal = min(width, height) / 2 / (angle if kind == "EQUIDISTANT" else 2 * sin(angle / 2))
    return replace(camera, panorama=kind, focal=(focal, focal), max_angle=angle)

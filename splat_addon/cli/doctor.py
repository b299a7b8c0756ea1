"""`splat doctor`: what is installed, and which ways of drawing work on this machine."""

import argparse
import json
import platform
from importlib import metadata
from itertools import product
from typing import TYPE_CHECKING, Any

from ..errors import DeviceError
from ..render import Settings
from ..render.devices.choose import DEVICES, open_device
from ..render.self_test import fault
from ..render.settings import Path
from .streams import chatter_to_stderr

if TYPE_CHECKING:
    from . import Subparsers

PACKAGES = ("splat-addon", "numpy", "pillow", "zlib-ng", "zstandard", "bpy", "wgpu")


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("doctor", help="check that splats can be drawn here")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    with chatter_to_stderr():
        devices = {name: _examine(name) for name in DEVICES}
    report = {
        "ok": any("ok" in device.get("paths", {}).values() for device in devices.values()),
        "system": f"{platform.platform()}, Python {platform.python_version()}",
        "packages": {name: _version(name) for name in PACKAGES},
        "devices": devices,
    }
    print(json.dumps(report, indent=2) if args.json else _text(report))
    return 0 if report["ok"] else 1


def _version(package: str) -> str | None:
    return next((each.version for each in metadata.distributions(name=package)), None)


def _examine(name: str) -> dict[str, Any]:
    try:
        device = open_device(name)
    except DeviceError as error:
        return {"error": str(error)}
    paths = [Path(*each) for each in product(("GPU", "CPU"), ("TILES", "QUADS"))]
    return {
        "name": device.name,
        "software": device.is_software,
        "most_splats": device.most_splats,
        "largest_picture": device.largest_image,
        "paths": {str(path): fault(device, path, Settings()) or "ok" for path in paths},
    }


def _text(report: dict[str, Any]) -> str:
    lines = [report["system"]]
    lines += [
        f"  {name:<20}{found or 'not installed'}" for name, found in report["packages"].items()
    ]
    for name, device in report["devices"].items():
        lines += ["", f"Device {name}: {device.get('name') or device['error']}"]
        if device.get("software"):
            lines.append("  It draws in software: right, but slow.")
        if "paths" in device:
            most, largest = device["most_splats"], device["largest_picture"]
            lines.append(f"  Up to {most:,} splats, in pictures up to {largest:,} pixels across.")
            lines += [f"  {path:<20}{verdict}" for path, verdict in device["paths"].items()]
    lines += ["", "Splats can be drawn." if report["ok"] else "Splats cannot be drawn here."]
    return "\n".join(lines)

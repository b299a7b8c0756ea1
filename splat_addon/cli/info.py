"""`splat info`: what a scan holds."""

import argparse
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import formats

if TYPE_CHECKING:
    from . import Subparsers


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("info", help="say what a scan holds")
    parser.add_argument("file", metavar="FILE", help="a PLY, or a SOG as its zip, folder or JSON")
    parser.add_argument(
        "--level", type=int, default=0, help="of a streamed SOG (default: 0, the finest)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    facts = _facts(args.file, args.level)
    print(json.dumps(facts, indent=2) if args.json else _table(facts))


def _facts(path: str, level: int) -> dict[str, Any]:
    cloud, contents = formats.read(path, level), formats.describe(path)
    environment = formats.read_environment(path)
    axes = cloud.positions.T
    return {
        "file": path,
        "format": contents.format,
        "count": len(cloud),
        "sh_degree": cloud.sh_degree,
        "antialiased": cloud.antialiased,
        "bounds": {"min": [float(a.min()) for a in axes], "max": [float(a.max()) for a in axes]},
        "mean_position": [float(axis.mean(dtype=float)) for axis in axes],
        "mean_opacity": float(cloud.opacities.mean(dtype=float)),
        "median_scale": float(np.median(cloud.scales)),
        "levels": contents.levels,
        "environment_count": len(environment) if environment else 0,
        "notices": cloud.notices,
    }


def _table(facts: dict[str, Any]) -> str:
    rows = [
        ("File", facts["file"]),
        ("Format", facts["format"]),
        ("Splats", f"{facts['count']:,}"),
        ("SH degree", facts["sh_degree"]),
        ("Antialiased", "yes" if facts["antialiased"] else "no"),
        *(
            (f"Bounds {axis}", f"{low:.6g} to {high:.6g}")
            for axis, low, high in zip("xyz", *facts["bounds"].values(), strict=True)
        ),
        ("Mean opacity", f"{facts['mean_opacity']:.3f}"),
        ("Median scale", f"{facts['median_scale']:.3g}"),
        *((f"Level {level}", f"{count:,} splats") for level, count in facts["levels"].items()),
    ]
    if facts["environment_count"]:
        rows.append(("Environment", f"{facts['environment_count']:,} more splats"))
    rows += [("Notice", notice) for notice in facts["notices"]]
    return "\n".join(f"{label:<14}{value}" for label, value in rows)

"""`splat info`: what a scan holds."""

import argparse
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import formats
from ..formats.encoding import is_flat
from . import reading

if TYPE_CHECKING:
    from . import Subparsers


def add_parser(subparsers: "Subparsers") -> None:
    parser = subparsers.add_parser("info", help="say what a scan holds")
    parser.add_argument("file", metavar="FILE", help="a scan in any format, or a SOG's folder")
    reading.add_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    facts = _facts(args.file, args.level, args.axes)
    print(json.dumps(facts, indent=2) if args.json else _table(facts))


def _facts(path: str, level: int, axes: str | None) -> dict[str, Any]:
    cloud, contents = formats.read(path, level, axes), formats.describe(path)
    environment = formats.read_environment(path)
    columns = list(zip(cloud.positions.T, cloud.offset, strict=True))
    return {
        "file": path,
        "format": contents.format,
        "count": len(cloud),
        "sh_degree": cloud.sh_degree,
        "antialiased": cloud.antialiased,
        "flat": is_flat(cloud),
        "extras": {name: values.dtype.name for name, values in cloud.extras.items()},
        "bounds": {
            "min": [float(column.min()) + offset for column, offset in columns],
            "max": [float(column.max()) + offset for column, offset in columns],
        },
        "mean_position": [float(column.mean(dtype=float)) + offset for column, offset in columns],
        "offset": cloud.offset,
        "mean_opacity": float(cloud.opacities.mean(dtype=float)),
        "median_scale": float(np.median(cloud.scales)),
        "levels": contents.levels,
        "environment_count": len(environment) if environment else 0,
        "notices": cloud.notices,
    }


def _table(facts: dict[str, Any]) -> str:
    digits = 10 if any(facts["offset"]) else 6
    rows = [
        ("File", facts["file"]),
        ("Format", facts["format"]),
        ("Splats", f"{facts['count']:,}"),
        ("SH degree", facts["sh_degree"]),
        ("Antialiased", "yes" if facts["antialiased"] else "no"),
        *(
            (f"Bounds {axis}", f"{low:.{digits}g} to {high:.{digits}g}")
            for axis, low, high in zip("xyz", *facts["bounds"].values(), strict=True)
        ),
        ("Mean opacity", f"{facts['mean_opacity']:.3f}"),
        ("Median scale", f"{facts['median_scale']:.3g}"),
        *((f"Level {level}", f"{count:,} splats") for level, count in facts["levels"].items()),
    ]
    if facts["flat"]:
        rows.append(("Flat", "yes (2DGS)"))
    if any(facts["offset"]):
        rows.append(("Offset", " ".join(f"{value:.15g}" for value in facts["offset"])))
    if facts["extras"]:
        rows.append(("Extras", ", ".join(map(repr, facts["extras"]))))
    if facts["environment_count"]:
        rows.append(("Environment", f"{facts['environment_count']:,} more splats"))
    rows += [("Notice", notice) for notice in facts["notices"]]
    return "\n".join(f"{label:<14}{value}" for label, value in rows)

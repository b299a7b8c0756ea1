"""Times each feature through each interface, so that one that outgrows its input stands out."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import formats
from ..cloud import Cloud
from ..cloud.floaters import floaters
from ..cloud.level import levelled
from ..cloud.reduce import reduced
from ..cloud.surface import bulk
from ..cloud.transform import transformed
from ..render.shot import Shot, framing_arm
from ..scene.editing import select_only
from .files import best, scans_of
from .final import time_render
from .programs import run_program
from .report import Figures
from .stage import set_stage
from .timing import Method
from .viewport import Region

UP, LENS = (0, -1, 0), 35

type Steps = dict[str, Callable[[], object]]


def feature_figures(
    cloud: Cloud, counts: Sequence[int], size: tuple[int, int], method: Method
) -> Figures:
    """Milliseconds. What takes whole frames is timed by `method`, and all else is run once."""
    figures: Figures = {}
    for name, ply in scans_of(cloud, counts):
        scan = formats.read(ply)
        middle, radius = bulk(scan.positions)
        shot = Shot(middle + framing_arm(radius, UP, LENS, size), middle, UP, LENS, size)
        figures[name] = {
            "python": _once(_in_python(scan, ply)),
            "command": _once(_commands(ply, size)),
            "viewport": {
                look: Region(size).time(shot, method)[1] for look in _looks(scan, shot, radius)
            },
            "f12": {look: time_render(1) for look in _looks(scan, shot, radius, final=True)},
            "operator": _once(_operators(ply, shot)),
        }
    return figures


def _once(steps: Steps) -> Figures:
    return {name: best(step, 1) for name, step in steps.items()}


def _in_python(scan: Cloud, ply: Path) -> Steps:
    return {
        "read": partial(formats.read, ply),
        "write": partial(formats.write, ply.with_stem("written"), scan),
        "stretch": partial(transformed, scan, np.diag([1.0, 2, 3, 1])),
        "level": partial(levelled, scan),
        "floaters": partial(floaters, scan),
        "reduce": partial(reduced, scan, len(scan) // 4),
    }


def _commands(ply: Path, size: tuple[int, int]) -> Steps:
    def command(*words: str | Path) -> Callable[[], object]:
        package = str(__package__).removesuffix(".bench")
        return partial(run_program, [sys.executable, "-m", f"{package}.cli", *words])

    picture = "-o", ply.with_suffix(".png"), "--size", "{}x{}".format(*size)
    return {
        "info": command("info", ply),
        "convert_to_spz": command("convert", ply, ply.with_suffix(".spz")),
        "render": command("render", ply, *picture),
    }


def _looks(cloud: Cloud, shot: Shot, radius: float, final: bool = False) -> Iterator[str]:
    """Adds one feature after the other to a scene, and yields its name."""
    scan = set_stage(cloud, shot.camera())
    scene: Any = bpy.context.scene
    operators: Any = bpy.ops
    scene.render.engine = "BLENDER_WORKBENCH"
    yield "plain"
    select_only(bpy.context, [scan])
    operators.splat.add_crop()
    scan.splats.exposure = 0.5
    yield "and_crop_and_grade"
    scan.splats.effects.wave.enabled = True
    yield "and_wave"
    scene.splats.projection = "HTGS"
    yield "and_htgs"
    bpy.ops.mesh.primitive_cube_add(size=radius / 2, location=np.asarray(shot.target).tolist())
    bpy.ops.object.select_all(action="DESELECT")
    yield "and_cube"
    if final:
        scene.render.use_multiview = True
        yield "and_stereo"


def _operators(ply: Path, shot: Shot) -> Steps:
    set_stage(None, shot.camera())
    operators: Any = bpy.ops

    def export(suffix: str) -> Callable[[], object]:
        path = ply.with_name(f"exported{suffix}")
        return partial(operators.export_scene.splat, filepath=str(path))

    tools = "level", "apply_transform", "remove_floaters", "add_proxy"
    return {
        "import": partial(operators.import_scene.splat, filepath=str(ply)),
        **{name: getattr(operators.splat, name) for name in tools},
        **{f"export_{suffix[1:]}": export(suffix) for suffix in (".ply", ".spz", ".sog")},
    }

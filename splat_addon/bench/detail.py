"""Times level of detail: building a tree, and flying through a field of instances."""

from dataclasses import replace
from functools import partial
from math import ceil, sqrt
from time import perf_counter

import numpy as np

from ..cloud.surface import bulk
from ..cloud.tree import build_tree
from ..render import Camera, Collection, Instance, Look, Renderer, Settings, SplatData
from ..render.detail import Cutter, plant
from ..render.devices import Device
from ..render.shot import Shot
from .report import Figures, Trial, psnr
from .timing import Method

DISTANCES = (1, 2, 4)
"""In multiples of the shot's."""
DEGREES_PER_FRAME = 0.5
SPACING = 2.2
"""Of the instances, in radii of the scan's bulk."""


def detail_figures(
    trial: Trial, device: Device, settings: Settings, total: int, budget: int, in_viewport: bool
) -> Figures:
    """`total` is the least number of splats in the field."""
    cloud, start = trial.cloud, perf_counter()
    tree = build_tree(cloud)
    seconds = perf_counter() - start
    data, look = SplatData(device, cloud), Look(antialiased=cloud.antialiased)
    plant(device, data, tree)
    alone = Collection([(data, Instance(np.eye(4), look))])
    matrices, shot = _lay_out(trial, ceil(total / len(cloud)))
    field = Collection((data, Instance(matrix, look)) for matrix in matrices)
    cameras = [shot.camera(DEGREES_PER_FRAME * frame) for frame in range(trial.method.frames)]
    figures: Figures = {
        "build_ms": 1000 * seconds,
        "built_splats_per_second": int(len(cloud) / seconds),
        "quarter_psnr_db": _quarter_figures(device, alone, trial.shot, settings),
        "field": _field_figures(trial.method, device, settings, field, cameras, budget),
    }
    if in_viewport:
        from .detail_viewport import flight_figures

        figures["field_in_viewport"] = flight_figures(trial, field, cameras)
    return figures


def _quarter_figures(device: Device, scan: Collection, shot: Shot, settings: Settings) -> Figures:
    view, cutter, figures = Renderer(device).view(), Cutter(device), {}
    eye, target = np.array([shot.eye, shot.target], float)
    for distance in DISTANCES:
        camera = replace(shot, eye=target + distance * (eye - target)).camera()
        cut = cutter.cut(scan, camera, scan.count // 4)
        pictures = (view.draw(each, camera, settings).color.read() for each in (scan, cut))
        figures[f"from_{distance}x_as_far"] = psnr(*pictures)
    return figures


def _field_figures(
    method: Method,
    device: Device,
    settings: Settings,
    field: Collection,
    cameras: list[Camera],
    budget: int,
) -> Figures:
    view, cutter = Renderer(device).view(), Cutter(device)

    def draw(camera: Camera, moving: bool = True) -> None:
        view.draw(cutter.cut(field, camera, budget, moving), camera, settings, wait=False)

    anew = partial(draw, moving=False)
    return {
        "instances": len(field.pairs),
        "splats": field.count,
        "drawn_splats": cutter.cut(field, cameras[0], budget, moving=True).count,
        "ms": method.milliseconds(draw, cameras, device.finish),
        "with_a_new_cut_ms": method.milliseconds(anew, cameras, device.finish),
    }


def _lay_out(trial: Trial, instances: int) -> tuple[np.ndarray, Shot]:
    """The matrices of a square of instances, and a shot across it from above its edge."""
    middle, radius = bulk(trial.cloud.positions)
    side, step = ceil(sqrt(instances)), SPACING * radius
    right, _, _ = np.array(trial.shot.camera().axes)
    up = np.array(trial.shot.up, float)
    up /= np.linalg.norm(up)
    ahead = np.cross(up, right)
    rows, columns = np.array(np.divmod(np.arange(instances), side)) - (side - 1) / 2
    matrices = np.tile(np.eye(4), (instances, 1, 1))
    matrices[:, :3, 3] = step * (np.outer(rows, ahead) + np.outer(columns, right))
    eye = middle - ahead * step * (side + 1) / 2 + up * step * sqrt(side) / 2
    return matrices, replace(trial.shot, eye=eye, target=middle)

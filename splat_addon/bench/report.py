"""Runs the parts of the benchmark, and gathers their figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.rows import take, window
from ..render import Collection, Instance, Look, Renderer, Settings, SplatData
from ..render.devices import Device
from ..render.shot import Shot
from .frames import time_frames, time_passes
from .gsplat_peer import time_gsplat
from .methods import time_methods
from .sorts import time_cpu_sort, time_gpu_sort
from .timing import Method

type Figures = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    cloud: Cloud
    shot: Shot
    method: Method


def grid_of_copies(cloud: Cloud, columns: int, rows: int, spacing: float) -> Cloud:
    """Real copies, not instances, centred on the original: columns along x and rows along z."""
    count = len(cloud)
    grid = take(cloud, np.tile(np.arange(count), columns * rows))
    for number in range(columns * rows):
        row, column = divmod(number, columns)
        shift = np.array([column - (columns - 1) / 2, 0, row - (rows - 1) / 2]) * spacing
        window(grid, slice(number * count, (number + 1) * count)).positions[:] += shift
    return grid


def frame_figures(
    trial: Trial, device: Device, settings: Settings, gsplat_python: str | None
) -> Figures:
    cloud, method, cameras = trial.cloud, trial.method, trial.method.cameras(trial.shot)
    collection, renderer = _alone(device, cloud), Renderer(device)
    milliseconds, view = time_frames(renderer, collection, cameras, settings, method)
    figures: Figures = {
        "path": str(view.path),
        "visible_splats": view.visible_count(),
        "stored_bytes_per_splat": collection.nbytes // collection.count,
        "scratch_bytes_per_splat": renderer.nbytes // collection.count,
        "ms": milliseconds,
        "passes_ms": time_passes(device, collection, cameras, settings, view.path, method),
    }
    if gsplat_python:
        peer, picture = time_gsplat(gsplat_python, cloud, cameras, method)
        ours = view.draw(collection, cameras[-1], settings).color.read()[..., :3]
        figures["gsplat"] = against(milliseconds, peer)
        figures["gsplat"]["psnr_db"] = psnr(ours, picture)
    return figures


def psnr(first: Floats, second: Floats) -> float:
    """In decibels, of two pictures' RGB."""
    error = np.mean((first[..., :3].clip(0, 1) - second[..., :3].clip(0, 1)) ** 2, dtype=float)
    return float(-10 * np.log10(max(error, 1e-12)))


def method_figures(trial: Trial, device: Device, settings: Settings) -> Figures:
    shot, method = trial.shot, trial.method
    distance = float(np.linalg.norm(np.asarray(shot.eye) - np.asarray(shot.target)))
    collection, cameras = _alone(device, trial.cloud), method.cameras(shot)
    times = time_methods(Renderer(device), collection, cameras, distance, settings, method)
    return {name: {"ms": ms, "times_ewa": ms / times["ewa"]} for name, ms in times.items()}


def _alone(device: Device, cloud: Cloud) -> Collection:
    instance = Instance(np.eye(4), Look(antialiased=cloud.antialiased))
    return Collection([(SplatData(device, cloud), instance)])


def sort_figures(device: Device, count: int, method: Method) -> Figures:
    """The GPU sorts `count` keys, and the CPU three tenths as many."""
    cpu = time_cpu_sort(max(count * 3 // 10, 1), 24, method)
    return {
        "gpu_keys": count,
        "gpu_ms": {
            f"{bits}_bits": time_gpu_sort(device, count, bits, method) for bits in (16, 24, 32)
        },
        "cpu_keys": count * 3 // 10,
        "cpu_ms": cpu["ours"],
        "argsort": against(cpu["ours"], cpu["argsort"]),
    }


def viewport_figures(trial: Trial) -> Figures:
    from . import final, viewport

    cloud, shot, method = trial.cloud, trial.shot, trial.method
    times = viewport.time_viewport(cloud, shot, method)
    figures: Figures = {f"{name}_ms": value for name, value in times.items()}
    thinned = take(cloud, np.arange(0, len(cloud), len(cloud) // 1000 + 1))
    figures["python_1000_instances_ms"] = viewport.time_instances(thinned, shot, 1000, method)
    if final.HAS_OWN_SPLATS:
        sample = final.time_own_sample(cloud, shot.camera(), min(method.runs, 3))
        figures["blender_one_sample"] = against(times["with_mesh"], sample)
    return figures


def f12_figures(trial: Trial, engine: str) -> Figures:
    from .final import time_f12

    times = time_f12(trial.cloud, trial.shot.camera(), engine, runs=min(trial.method.runs, 3))
    peer = {"blender": against(times["ours"], times["blender"])} if "blender" in times else {}
    return {"ms": times["ours"], **peer}


def against(ours: float, peer: float) -> Figures:
    return {"ms": peer, "times_ours": peer / ours}

"""Runs a Look's generator and modifiers over a Cloud, so that an export shows what a view does."""

import numpy as np
from numpy.typing import ArrayLike

from ..cloud import SH_C0, Cloud, Floats
from ..cloud.ellipsoids import SQUARE, shapes
from ..cloud.rows import take, window
from ..cloud.threads import in_parallel, slabs
from .camera import Camera
from .chain import chain_code
from .constants import frame_rows
from .data import staged_slabs
from .devices import Binding, Device
from .drawables import Blank
from .instance import Instance, Look
from .placement import place
from .programs import check
from .projection import table_bindings
from .settings import Settings
from .source import Stage, stage

WIDTH = 512
COLOR_STEP = 0.0625
"""As in shaders/bake.frag.glsl."""
_NO_CAMERA = Camera(((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0, 0, 0), (1, 1), (1e30, 1e30), (0, 0))


def bake(
    device: Device,
    cloud: Cloud,
    matrix: ArrayLike,
    look: Look,
    camera: Camera | None = None,
    rows: slice = slice(None),
) -> Cloud:
    """A copy, in its own space, with every splat in its row. A generator makes one for each row.

    View-dependent colour goes through the functions as a small change of the base colour would,
    which is exact for every function that is linear in colour. With `rows`, only these consecutive
    splats are baked and returned, and the functions see them as part of the whole.
    """
    first, total, cloud = rows.indices(len(cloud))[0], len(cloud), window(cloud, rows)
    functions = [use.function for use in look.uses]
    baked = take(cloud, np.arange(len(cloud)))
    if not (functions and len(cloud)):
        return baked
    with device.lock:
        for function in functions:
            check(device, function)
        shader = stage("bake.frag.glsl", inserts=(("functions", chain_code(functions)),))
        constants = device.constants()
        constants.update(frame_rows(camera or _NO_CAMERA, Settings(), None))
        shared: dict[str, Binding] = {
            "frame_rows": constants,
            "records": place(device, {Blank(1): [Instance(matrix, look)]}).records,
            **table_bindings(device, look.uses),
        }
        for slab, staged in staged_slabs(device, cloud):
            staged["u_slab_first"] = first + slab.start
            _bake_slab(device, shader, window(baked, slab), total, shared | staged)
    return baked


def _bake_slab(
    device: Device, shader: Stage, part: Cloud, total: int, bindings: dict[str, Binding]
) -> None:
    size = WIDTH, -(-len(part) // WIDTH)
    images = {each.name: device.image(size, "RGBA32F") for each in shader.outputs}

    def run(brightened: int) -> Floats:
        bindings["u_bake"] = WIDTH, total, brightened, 0
        device.draw_quads(stage("whole.vert.glsl"), shader, 1, **bindings, **images)
        return read("tints")

    def read(name: str) -> Floats:
        return images[name].read().reshape(-1, 4)[: len(part)]

    tints = run(-1)
    places, variances, covariances = map(read, ("places", "variances", "covariances"))
    brightened = [run(channel) for channel in range(3)] if part.sh_degree else []

    def fill(rows: slice) -> None:
        into = window(part, rows)
        if brightened:
            _mix_harmonics(into, [(each[rows] - tints[rows]) / COLOR_STEP for each in brightened])
        into.sh[:, 0] = (tints[rows, :3] - 0.5) / SH_C0
        into.opacities[:] = tints[rows, 3].clip(0, 1)
        into.positions[:] = places[rows, :3]
        # Splats whose shapes stay keep their own scales and rotations.
        changed = np.flatnonzero(places[rows, 3])
        entries = np.vstack([each[rows][changed, :3].T for each in (variances, covariances)])
        into.scales[changed], into.rotations[changed] = shapes(entries[SQUARE])

    in_parallel(fill, slabs(len(part)))


def _mix_harmonics(cloud: Cloud, slopes: list[Floats]) -> None:
    """`slopes` has, for each channel, how each splat's colour changes with it."""
    mixing = np.stack([each[:, :3] for each in slopes], axis=1)
    if not abs(mixing - np.eye(3, dtype=np.float32)).max() < 1e-4:
        cloud.sh[:, 1:] = cloud.sh[:, 1:] @ mixing

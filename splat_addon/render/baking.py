"""Runs a Look's generator and modifiers over a Cloud, so that an export shows what a view does."""

import numpy as np
from numpy.typing import ArrayLike

from ..cloud import SH_C0, Cloud, Floats
from ..cloud.ellipsoids import COLUMNS, ROWS, shapes
from ..cloud.quaternions import to_matrices
from ..cloud.rows import take, window
from .camera import Camera
from .chain import chain_code
from .constants import frame_rows
from .data import staged_slabs
from .devices import Binding, Device
from .instance import Instance, Look
from .placement import place
from .programs import check
from .projection import table_bindings
from .settings import Settings
from .source import Stage, stage
from .sources import Blank

WIDTH = 512
COLOR_STEP = 0.0625
"""As in shaders/bake.frag.glsl."""
_NO_CAMERA = Camera(((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0, 0, 0), (1, 1), (1e30, 1e30), (0, 0))


def bake(
    device: Device, cloud: Cloud, matrix: ArrayLike, look: Look, camera: Camera | None = None
) -> Cloud:
    """A copy, in its own space, with every splat in its row. A generator makes one for each row.

    View-dependent colour goes through the functions as a small change of the base colour would,
    which is exact for every function that is linear in colour.
    """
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
        for rows, staged in staged_slabs(device, cloud):
            _bake_slab(device, shader, window(baked, rows), len(cloud), shared | staged)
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
    columns = np.stack([read(f"{which}_axes") for which in ("first", "second", "third")], axis=2)
    if part.sh_degree:
        slopes = [(run(channel) - tints)[:, :3] / COLOR_STEP for channel in range(3)]
        part.sh[:, 1:] = part.sh[:, 1:] @ np.stack(slopes, axis=1)
    part.sh[:, 0] = (tints[:, :3] - 0.5) / SH_C0
    part.opacities[:] = tints[:, 3].clip(0, 1)
    part.positions[:] = columns[:, 3]

    # Splats whose shapes stay keep their own scales and rotations.
    axes, before = columns[:, :3], to_matrices(part.rotations) * part.scales[:, None]
    changed = ~(abs(axes - before).max(axis=1) <= 1e-4 * part.scales).all(axis=1)
    covariances = (axes[changed] @ axes[changed].mT)[:, ROWS, COLUMNS]
    with np.errstate(all="ignore"):
        part.scales[changed], part.rotations[changed] = shapes(covariances.T.copy())

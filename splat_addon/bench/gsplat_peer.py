"""Times gsplat on the same splats and cameras, in a child process."""

import json
import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from ..cloud import Cloud, Floats
from ..cloud.matrices import affine
from ..render import Camera
from .programs import run_program
from .timing import Method


def time_gsplat(
    python: str, cloud: Cloud, cameras: list[Camera], method: Method
) -> tuple[float, Floats]:
    """Milliseconds for a frame, and the RGB picture from the last camera."""
    (fx, fy), (cx, cy) = cameras[0].focal, cameras[0].center
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(
            folder / "scene.npz",
            positions=cloud.positions,
            rotations=cloud.rotations,
            scales=cloud.scales,
            opacities=cloud.opacities,
            sh=cloud.sh,
            degree=cloud.sh_degree,
            views=[[affine(each.axes, -np.dot(each.axes, each.eye))] for each in cameras],
            intrinsics=np.array([[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]]),
            size=cameras[0].size,
            near=cameras[0].near,
            runs=method.runs + 1,
        )
        milliseconds = json.loads(_run(python, folder))
        return median(milliseconds[1:]), np.load(folder / "picture.npy")


def _run(python: str, folder: Path) -> str:
    """The last line that the child prints. It is another Python, so it gets none of our paths."""
    command = [python, "-P", str(Path(__file__).with_name("gsplat_child.py")), str(folder)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}
    return run_program(command, environment).strip().rpartition("\n")[2]

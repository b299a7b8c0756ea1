"""Times gsplat. It is run as a script, by a Python that has gsplat and PyTorch but not `bpy`.

Its argument is a folder with `scene.npz`. It prints milliseconds a frame for each run, as JSON, and
saves its picture from the last camera as `picture.npy`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np


def main(folder: Path) -> None:
    torch, gsplat = import_module("torch"), import_module("gsplat")
    scene = np.load(folder / "scene.npz")
    splats = ("positions", "rotations", "scales", "opacities", "sh")
    *tensors, views, intrinsics = (
        torch.from_numpy(np.ascontiguousarray(scene[name], np.float32)).cuda()
        for name in (*splats, "views", "intrinsics")
    )
    size, degree, near = scene["size"].tolist(), int(scene["degree"]), float(scene["near"])

    def draw(view: Any) -> Any:
        return gsplat.rasterization(
            *tensors, view, intrinsics, *size, sh_degree=degree, near_plane=near, packed=False
        )[0]

    milliseconds = []
    with torch.no_grad():
        for _ in range(int(scene["runs"])):
            start = perf_counter()
            for view in views:
                picture = draw(view)
            torch.cuda.synchronize()
            milliseconds.append(1000 * (perf_counter() - start) / len(views))
    np.save(folder / "picture.npy", picture[0].cpu().numpy())
    print(json.dumps(milliseconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

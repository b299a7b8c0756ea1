"""Finds out whether a path works on this driver, by drawing a scene whose picture is known."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np

from ..cloud import SH_C0, Cloud, Floats
from ..errors import ShaderError
from .camera import Camera
from .collection import Collection
from .data import SplatData
from .devices import Device
from .frame import exact_frame
from .instance import Instance
from .picture import Picture
from .scratch import Scratch
from .settings import Path, Settings

# Stacks of point-like splats, each on one pixel's centre and too far apart to touch. There are
# enough of them to fill several workgroups of every pass.
_ACROSS, _SPACING, _STACK, _ALPHA = 32, 4, 6, 0.3

_verdicts: WeakKeyDictionary[Device, dict[Hashable, str | None]] = WeakKeyDictionary()
"""For each path's trial; and for a path, a projection and passes that have failed together."""


def fault(device: Device, path: Path, settings: Settings) -> str | None:
    """Why this path does not work on the device, or None. Each is tried once.

    The trial draws passes only if the settings do, so that it compiles no more than it must.
    """
    verdicts = _verdicts.setdefault(device, {})
    if path not in verdicts:
        try:
            with device.lock:
                _try(device, path, settings)
            verdicts[path] = None
        except ShaderError as error:
            verdicts[path] = str(error)
    return verdicts[path] or verdicts.get((path, settings.projection, settings.passes))


def condemn(device: Device, path: Path, settings: Settings, error: ShaderError) -> None:
    """Records that a path which passed its trial fails with these settings' shaders."""
    _verdicts[device][path, settings.projection, settings.passes] = str(error)


def _try(device: Device, path: Path, settings: Settings) -> None:
    cloud, expected = _scene()
    size = (_ACROSS * _SPACING,) * 2
    axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    camera = Camera(axes, (0, 0, 0), size, focal=(1, 1), center=(0, 0))
    scratch, uploads = Scratch(device), device.uploads
    collection = Collection([(SplatData(device, cloud), Instance(np.eye(4)))])
    device.uploads = uploads  # it counts the user's scans
    picture = Picture(device, size, settings.passes)
    frame = exact_frame(scratch, collection, camera, Settings(), path)
    frame.rasterize(path.rasterizer, camera, picture)
    if not np.allclose(picture.color.read()[::_SPACING, ::_SPACING, :3], expected, atol=0.02):
        raise ShaderError("the driver sorts or draws wrongly")


def _scene() -> tuple[Cloud, Floats]:
    """The splats, and the colour of each stack."""
    rng = np.random.default_rng(0)
    rows, columns, layers = np.indices((_ACROSS, _ACROSS, _STACK))
    depths = 1 + layers + 0.5 * rng.random(layers.shape)
    rays = np.stack([columns * _SPACING + 0.5, rows * _SPACING + 0.5, np.ones(layers.shape)], -1)
    colors = rng.random(rays.shape)
    weights = _ALPHA * (1 - _ALPHA) ** layers

    count, shuffle = layers.size, rng.permutation(layers.size)
    cloud = Cloud(
        positions=(rays * depths[..., None]).reshape(-1, 3)[shuffle].astype(np.float32),
        scales=np.zeros((count, 3), np.float32),
        rotations=np.tile(np.array([1, 0, 0, 0], np.float32), (count, 1)),
        opacities=np.full(count, _ALPHA, np.float32),
        sh=((colors - 0.5) / SH_C0).reshape(-1, 1, 3)[shuffle].astype(np.float32),
    )
    return cloud, (weights[..., None] * colors).sum(axis=2)

import numpy as np
import pytest

from splat_addon.render import Camera, Collection, Instance, Look, Renderer, Settings, SplatData
from splat_addon.render.devices.wgpu import wgpu_device


@pytest.fixture(params=["blender", "wgpu"])
def any_device(request):
    return wgpu_device() if request.param == "wgpu" else request.getfixturevalue("device")


@pytest.fixture(params=["TILES", "QUADS"])
def rasterizer(request):
    return request.param


@pytest.fixture
def camera():
    return Camera.look_at((1, -1, -3), (0, 0, 0), (0, -1, 0), 35, (150, 101))


def collect(device, scans):
    return Collection(
        (SplatData(device, cloud), Instance(matrix, Look(antialiased=cloud.antialiased)))
        for cloud, matrix in scans
    )


@pytest.fixture
def draw(device):
    """Draws a cloud or a list of (cloud, matrix), by the path asked for."""

    def draw(scans, camera, rasterizer="TILES", sorter="GPU", on=device, limits=None, **more):
        scans = scans if isinstance(scans, list) else [(scans, np.eye(4))]
        view = Renderer(on).view()
        picture = view.draw(
            collect(on, scans), camera, Settings(sorter, rasterizer, **more), limits
        )
        assert view.path == (sorter, rasterizer)
        return picture.color.read()

    return draw

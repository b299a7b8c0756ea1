"""Real Blender, with the add-on enabled and an empty scene for each test."""

from types import SimpleNamespace

import bpy
import pytest
from reference import random_cloud

import splat_addon
from splat_addon.scene.files.importing import add_scan


@pytest.fixture(scope="module")
def addon():
    splat_addon.register()
    yield
    splat_addon.unregister()


@pytest.fixture(autouse=True)
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def add():
    """Adds a scan as an import does: of a Cloud, or of that many random splats."""

    def add(cloud=200, name="Scan", **options):
        cloud = random_cloud(cloud, **options) if isinstance(cloud, int) else cloud
        return add_scan(bpy.context, cloud, name)

    return add


@pytest.fixture
def viewport():
    """The area, space and region of the 3D viewport, which exist without a window too."""
    (area,) = [area for area in bpy.context.screen.areas if area.type == "VIEW_3D"]
    return SimpleNamespace(area=area, space=area.spaces.active, region=area.regions[-1])

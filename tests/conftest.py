from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture
def shared():
    """The folder of real scans and reference pictures, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip(f"needs the real scans and reference pictures in {SHARED}")
    return SHARED


@pytest.fixture
def device():
    import bpy  # noqa: F401  it makes `gpu` importable

    from splat_addon.render.devices.blender import blender_device

    return blender_device()

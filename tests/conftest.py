from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
MISCOUNT = "ERROR: Python context internal state bug. this should not happen!\n"


@pytest.fixture
def shared():
    """The folder of real scans and reference pictures, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip(f"needs the real scans and reference pictures in {SHARED}")
    return SHARED


@pytest.fixture
def console(capfd):
    """Reads what was printed since the last reading, by Python or by Blender, as one text.

    Blender counts its calls into Python without a lock, and its threads make such calls as they
    copy node trees with Render Layers nodes. After one miscount it prints MISCOUNT at every call
    until the process ends, so that line says nothing about the test in which it shows.
    """
    return lambda: "".join(capfd.readouterr()).replace(MISCOUNT, "")


@pytest.fixture
def device():
    import bpy  # noqa: F401  it makes `gpu` importable

    from splat_addon.render.devices.blender import blender_device

    return blender_device()

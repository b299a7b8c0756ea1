"""The way to the optional wgpu device, which needs no Blender and no window."""

from functools import cache
from importlib.util import find_spec

from ...errors import DeviceError
from .base import Device


@cache
def wgpu_device() -> Device:
    """The process's one device, on the fastest adapter."""
    if find_spec("wgpu") is None:
        raise DeviceError(
            "wgpu is not installed. Install it with `pip install 'wgpu>=0.33,<0.34'` into the "
            "Python that runs this, or use Blender's device."
        )
    from .wgpu_adapter import WgpuDevice

    return WgpuDevice()

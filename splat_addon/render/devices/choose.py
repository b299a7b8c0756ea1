"""Opens a device by name, outside Blender's own interface."""

from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

from ...errors import DeviceError
from .base import Device
from .wgpu import wgpu_device

DEVICES = ("wgpu", "blender")


def open_device(name: str) -> Device:
    """One of DEVICES, or `auto`: wgpu if it works here, since it starts sooner."""
    if name not in (*DEVICES, "auto"):
        raise DeviceError(f"There is no device {name!r}. Choose {', '.join(DEVICES)} or auto.")
    if name == "wgpu":
        return wgpu_device()
    if name == "auto":
        with suppress(DeviceError):
            return wgpu_device()
    if find_spec("bpy") is None:
        also = ", and wgpu is missing or finds no driver" if name == "auto" else ""
        raise DeviceError(f"Blender's bpy module is not installed{also}. See `splat doctor`.")
    import_module("bpy")  # it brings the gpu module
    from .blender import blender_device

    return blender_device()

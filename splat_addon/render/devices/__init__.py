"""Thin adapters to a GPU: Blender's `gpu` module, and wgpu. Each is imported only when used."""

from .base import Binding, Buffer, Constants, Device, Image

__all__ = ["Binding", "Buffer", "Constants", "Device", "Image"]

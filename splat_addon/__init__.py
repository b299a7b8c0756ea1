"""Gaussian splat scans in Blender.

Blender is imported only on registration, so that the core and the command load without it.
"""


def register() -> None:
    from .registration import register

    register()


def unregister() -> None:
    from .registration import unregister

    unregister()

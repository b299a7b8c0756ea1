"""Gaussian splat scans in Blender.

Blender is imported only on registration, so that the core and the command load without it.
"""


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()

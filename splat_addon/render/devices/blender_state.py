"""Borrows the state of Blender's GPU context, which other add-ons' handlers use after ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gpu


def release_shader() -> None:
    """Call it after using a shader.

    Blender remembers the bound shader by its address, also once it is freed. A later shader at the
    same address would count as bound already, and under OpenGL would silently not run.
    """
    gpu.shader.unbind()


@contextmanager
def drawing(blend: Any, depth_test: Any, write_depth: bool = False) -> Iterator[None]:
    """Sets this state for the draws within, and restores what Blender had set."""
    state: Any = gpu.state
    before = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    setters = state.blend_set, state.depth_test_set, state.depth_mask_set
    for setter, value in zip(setters, (blend, depth_test, write_depth), strict=True):
        setter(value)
    try:
        yield
    finally:
        release_shader()
        for setter, value in zip(setters, before, strict=True):
            setter(value)

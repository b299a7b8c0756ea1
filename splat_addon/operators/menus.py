"""Lets our operators step in for Blender's, which cannot see splats, in Blender's own menus."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any


class _StandIn:
    """Passes for an object, but for the attributes given."""

    def __init__(self, real: Any, **attributes: object) -> None:
        vars(self).update(attributes, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._real, name, value)


def step_in(undo: ExitStack, menu: Any, blenders: str, ours: Any) -> None:
    """While our operator can run, it takes the entries of Blender's, with their text and options.

    Only Blender's own draw function is given another layout, and none that an add-on has added.
    """
    functions = menu._dyn_ui_initialize()
    for draw in [x for x in functions if x.__module__ == menu.__module__]:
        wrapped = _redirected(draw, blenders, ours)
        _replace(functions, draw, wrapped)
        undo.callback(_replace, functions, wrapped, draw)


def _replace(functions: list[Any], old: Any, new: Any) -> None:
    functions[:] = [new if each is old else each for each in functions]


def _redirected(draw: Callable[..., None], blenders: str, ours: Any) -> Callable[..., None]:
    @wraps(draw)
    def wrapped(menu: Any, context: Any) -> None:
        if ours.poll(context):
            menu = _StandIn(menu, layout=_swapping(menu.layout, blenders, ours.bl_idname))
        draw(menu, context)

    return wrapped


def _swapping(layout: Any, blenders: str, ours: str) -> _StandIn:
    def operator(name: str, **options: object) -> Any:
        if name != blenders:
            return layout.operator(name, **options)
        # Invoked, ours would take the entry's accelerator for a key of the viewport.
        before, layout.operator_context = layout.operator_context, "EXEC_REGION_WIN"
        button = layout.operator(ours, **options)
        layout.operator_context = before
        return button

    return _StandIn(
        layout, operator=operator, menu_pie=lambda: _swapping(layout.menu_pie(), blenders, ours)
    )

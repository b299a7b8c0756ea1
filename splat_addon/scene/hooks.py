"""Ways into Blender. Each registration step leaves its own undoing on an ExitStack."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import bpy

from . import presence

KEYMAP = "3D View"
RESTORE_SECONDS = 1.0

_handlers: list[tuple[list[Any], Callable[..., object]]] = []


def add_classes(undo: ExitStack, *classes: Any) -> None:
    for cls in classes:
        bpy.utils.register_class(cls)
        undo.callback(bpy.utils.unregister_class, cls)


def add_handler(undo: ExitStack, handlers: list[Any], handler: Callable[..., object]) -> None:
    """Adds a function to a list in `bpy.app.handlers`, where it outlives file loads."""
    set_handler(handlers, bpy.app.handlers.persistent(handler), True)
    undo.callback(set_handler, handlers, handler, False)
    _handlers.append((handlers, handler))
    undo.callback(_handlers.pop)


def set_handler(handlers: list[Any], handler: Callable[..., object], is_wanted: bool) -> None:
    """Makes it the last in the list, or takes it out."""
    if handler in handlers:
        handlers.remove(handler)
    if is_wanted:
        handlers.append(handler)


def restore_handlers() -> float:
    """Scripts often clear a whole list before they add their own handler to it."""
    for handlers, handler in reversed(_handlers):
        if handler not in handlers:
            handlers.insert(0, handler)
    return RESTORE_SECONDS


def register(undo: ExitStack) -> None:
    add_timer(undo, restore_handlers)
    clear_with_file(undo, presence.forget)


def clear_with_file(undo: ExitStack, clear: Callable[[], object]) -> None:
    """Calls it before another file is opened, and when the add-on is disabled."""
    undo.callback(clear)
    add_handler(undo, bpy.app.handlers.load_pre, lambda *_: clear())


def add_drawing(undo: ExitStack, draw: Callable[[], None], stage: str) -> None:
    """To every 3D region."""
    space: Any = bpy.types.SpaceView3D
    handle = space.draw_handler_add(draw, (), "WINDOW", stage)
    undo.callback(space.draw_handler_remove, handle, "WINDOW")


def follow_viewports(undo: ExitStack, note: Callable[[Any], None]) -> None:
    """Calls `note` with a viewport's depsgraph after each edit or change of frame."""

    def handler(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph | None) -> None:
        if depsgraph is not None and depsgraph.mode == "VIEWPORT":
            note(depsgraph)

    add_handler(undo, bpy.app.handlers.depsgraph_update_post, handler)
    add_handler(undo, bpy.app.handlers.frame_change_post, handler)


def add_menu_item(undo: ExitStack, menu: Any, draw: Callable[..., None]) -> None:
    menu.append(draw)
    undo.callback(menu.remove, draw)


def add_key(undo: ExitStack, operator: str, key: str, value: str, **modifiers: int) -> None:
    """Binds an operator in the 3D viewport. There are no keymaps in the background."""
    manager: Any = bpy.context.window_manager
    if keys := manager.keyconfigs.addon:
        items = keys.keymaps.new(name=KEYMAP, space_type="VIEW_3D").keymap_items
        undo.callback(items.remove, items.new(operator, key, value, **modifiers))


def add_property(undo: ExitStack, owner: type, name: str, group: Any) -> None:
    add_classes(undo, group)
    setattr(owner, name, bpy.props.PointerProperty(type=group, override={"LIBRARY_OVERRIDABLE"}))
    undo.callback(delattr, owner, name)


def add_timer(undo: ExitStack, timer: Callable[[], float]) -> None:
    """One that outlives file loads."""
    bpy.app.timers.register(timer, persistent=True)
    undo.callback(stop_timer, timer)


def start_timer(timer: Callable[[], float | None], delay: float) -> None:
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=delay)


def stop_timer(timer: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def updated_objects(depsgraph: Any) -> list[Any]:
    """Empty in a file without scans."""
    if not presence.may_have_scans():
        return []
    blocks = (update.id.original for update in depsgraph.updates)
    return [block for block in blocks if isinstance(block, bpy.types.Object)]


def viewport_of(context: Any) -> Any:
    """The context's 3D viewport, or None in another editor."""
    return context.space_data if isinstance(context.space_data, bpy.types.SpaceView3D) else None


def windows() -> list[Any]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def modal_operators() -> list[Any]:
    """Those that run in any window. Blender lists one that was unregistered as None."""
    return [operator for window in windows() for operator in window.modal_operators if operator]


def has_foreign_handlers(*lists: list[Any]) -> bool:
    """Whether any code but ours is in these lists of `bpy.app.handlers`."""
    package = __name__.removesuffix(".scene.hooks")
    modules = (getattr(handler, "__module__", "") for handlers in lists for handler in handlers)
    return not all(str(module).startswith(f"{package}.") for module in modules)


def redraw_viewports(*other_editors: str) -> None:
    for window in windows():
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", *other_editors):
                area.tag_redraw()


def warn(message: str) -> None:
    """From a handler, which may not open a pop-up. A script has no window."""
    if bpy.app.background:
        print(f"Splats: {message}", file=sys.stderr)
    else:
        start_timer(partial(show_errors, [message]), 0)


def show_errors(messages: list[str]) -> None:
    def draw(menu: Any, _context: Any) -> None:
        for message in messages:
            menu.layout.label(text=message)

    manager = bpy.data.window_managers[0]
    with bpy.context.temp_override(window=manager.windows[0]):
        manager.popup_menu(draw, title="Splats", icon="ERROR")

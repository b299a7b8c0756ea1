"""Marks what final renders add to a file, so that it is found again under any name."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

ROLE = "splats_role"
"""A custom property. It and its values are saved in .blend files: never change them."""


class Role(StrEnum):
    HELPER = "helper"
    """A scene, in which the splats or the world are rendered."""
    GROUP = "group"
    """The node group that puts the splats into one view layer's picture."""
    TREE = "tree"
    """The compositor of a scene that had none."""
    TEMPORARY = "temporary"
    """A scene, an object, a collection, a node or a compositor that lasts for one render."""
    HIDER = "hider"
    """The Geometry Nodes group that keeps a scan's points from Blender's engines."""


def mark[T](thing: T, role: Role) -> T:
    holder: Any = thing
    holder[ROLE] = role.value
    return thing


def has_role(thing: Any, *roles: Role) -> bool:
    return thing is not None and thing.get(ROLE) in roles


def with_role(things: Iterable[Any], *roles: Role) -> list[Any]:
    return [thing for thing in things if has_role(thing, *roles)]

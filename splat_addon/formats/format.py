"""What a file format's module has to provide."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..cloud import Cloud
from ..cloud.axes import PLY
from .probe import Probe
from .turning import Writer


@dataclass(frozen=True)
class ReadOptions:
    level: int = 0
    axes: str | None = None
    """The stored axes, in place of those that the format or the file declares."""


@dataclass(frozen=True)
class Contents:
    format: str
    levels: dict[int, int] = field(default_factory=dict)
    """The number of splats in each level of a streamed SOG."""


@dataclass(frozen=True, kw_only=True)
class Format:
    key: str
    """Stands for it in menus and scripts."""
    name: str
    suffixes: tuple[str, ...]
    matches: Callable[[Probe], bool]
    read: Callable[[Path, ReadOptions], Cloud]
    describe: Callable[[Path], Contents] | None = None
    """If there is more to say than the name."""
    read_environment: Callable[[Path, ReadOptions], Cloud | None] | None = None
    """For a format with levels, whose sky is kept apart from them."""

    write: Writer | None = None
    """Its cloud has been made to fit `sh_degree` and `keeps`, and is still in a PLY's axes."""
    write_suffixes: tuple[str, ...] = ()
    """The usual one first. All of `suffixes` unless given, and none if it is not written."""
    axes: str = PLY
    sh_degree: int = 3
    keeps: frozenset[Literal["antialiased", "extras", "offset"]] = frozenset()

    def __post_init__(self) -> None:
        if self.write and not self.write_suffixes:
            object.__setattr__(self, "write_suffixes", self.suffixes)

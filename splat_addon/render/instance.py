"""Where and how one copy of some splats is drawn."""

import struct
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .functions import Use, check_uses

RECORD_FLOATS = 20
_RECORD = struct.Struct(f"{RECORD_FLOATS}d")


@dataclass(frozen=True)
class Look:
    """An instance's settings."""

    sh_degree: int = 3
    """The highest degree that is drawn, if the data has it."""
    opacity: float = 1.0
    antialiased: bool = False
    mask: bool = False
    """Counts towards the mask pass."""
    holdout: bool = False
    """Is drawn black, and counts towards the holdout pass."""
    blur: float | None = None
    """This and the next two take the place of the view's `Settings`, unless they are None."""
    defocus: float | None = None
    sort_guard: float | None = None
    generator: Use | None = None
    """Makes the splats, in place of stored ones."""
    modifiers: tuple[Use, ...] = ()

    def __post_init__(self) -> None:
        check_uses(self.uses)

    @property
    def flags(self) -> int:
        """As in shaders/projected.lib.glsl."""
        return self.mask | self.holdout << 1 | self.antialiased << 2

    @cached_property
    def uses(self) -> tuple[Use, ...]:
        return (*filter(None, [self.generator]), *self.modifiers)

    @cached_property
    def rows(self) -> tuple[float, ...]:
        """The two rows of a record that follow its matrix; see shaders/record.lib.glsl."""
        optics = (-1.0 if v is None else v for v in (self.blur, self.defocus, self.sort_guard))
        return self.opacity, self.sh_degree, self.flags, 0.0, *optics, 0.0


DEFAULT_LOOK = Look()


class Instance:
    """Every collection that holds it sees its changes.

    `release` is called once: when no view draws or sorts it any longer, or when it is dropped.
    """

    def __init__(
        self,
        matrix: ArrayLike,
        look: Look = DEFAULT_LOOK,
        release: Callable[[], object] | None = None,
    ) -> None:
        self.revision = 0
        self.look = look
        self.record: tuple[float, ...] = ()
        """Three rows of the matrix, and the look's."""
        self.packed = b""
        """The record as doubles."""
        self.release = release and weakref.finalize(self, release)
        self.holds = 0
        """See `Hold`."""
        self.place(matrix, look)

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.reshape((*self.record[:12], 0, 0, 0, 1), (4, 4))

    def place(self, matrix: ArrayLike, look: Look = DEFAULT_LOOK) -> None:
        """`matrix` is 4×4 rows, from the scan's own space to the world."""
        x, y, z, _ = np.asarray(matrix, float).tolist()
        opacity, *rest = look.rows
        # Scaled to nothing, all splats would lie in one point, which the blur would make a dot.
        has_size = any(x[:3]) or any(y[:3]) or any(z[:3])
        record = (*x, *y, *z, opacity if has_size else 0.0, *rest)
        if record != self.record or look.uses != self.look.uses:
            self.record, self.packed, self.look = record, _RECORD.pack(*record), look
            self.revision += 1


def records_of(instances: Iterable[Instance]) -> NDArray[np.float64]:
    """(n, 5, 4), read-only."""
    doubles = np.frombuffer(b"".join([each.packed for each in instances]))
    return doubles.reshape(-1, RECORD_FLOATS // 4, 4)

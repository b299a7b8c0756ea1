"""Merges the pieces of a scene file into one cloud, each where its matrix puts it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ..cloud import FAR_FROM_ORIGIN, Cloud, Matrix
from ..cloud.axes import turned_offset
from ..cloud.transform import Reshaper
from ..errors import SplatFileError
from .decoding import MAX_SH_DEGREE, Decoder, decode
from .limits import check_count

MAX_PLACEMENTS = 20_000


@dataclass(frozen=True)
class Piece:
    decode: Decoder
    count: int
    sh_degree: int
    antialiased: bool = False
    notices: tuple[str, ...] = ()


def merged(placements: Iterable[tuple[Piece, Matrix]], axes: str) -> Cloud:
    """The matrices are 4×4, and lead to the stored `axes`."""
    placed: list[tuple[Piece, Matrix]] = []
    count = 0
    for piece, matrix in placements:
        if not np.isfinite(matrix).all():
            raise SplatFileError("One of its transforms holds a value that is not a finite number.")
        placed.append((piece, matrix))
        check_count(count := count + piece.count)
        check_placements(len(placed))
    sh_degree = max((piece.sh_degree for piece, _ in placed), default=0)
    offset = _offset([matrix[:3, 3] for _, matrix in placed])

    @cache
    def reshaper(linear: bytes) -> Reshaper:
        return Reshaper(np.frombuffer(linear).reshape(3, 3), min(sh_degree, MAX_SH_DEGREE))

    def decode_rows(piece: Piece, matrix: Matrix, rows: slice, out: Cloud) -> None:
        piece.decode(rows, out)
        linear, shift = matrix[:3, :3], matrix[:3, 3] - offset
        if shift.any() or (linear != np.eye(3)).any():
            out.positions[:] = out.positions @ linear.T + shift
            reshaper(linear.tobytes())(out)

    runs = [(partial(decode_rows, piece, matrix), range(piece.count)) for piece, matrix in placed]
    antialiased = 2 * sum(piece.count for piece, _ in placed if piece.antialiased) > count
    cloud = decode(runs, sh_degree, antialiased, axes)
    notices = dict.fromkeys(notice for piece, _ in placed for notice in piece.notices)
    return replace(cloud, offset=turned_offset(offset, axes), notices=(*cloud.notices, *notices))


def check_placements(count: int) -> None:
    if count > MAX_PLACEMENTS:
        raise SplatFileError(f"It places splats more than {MAX_PLACEMENTS:,} times, the limit.")


def left_out(count: int) -> tuple[str, ...]:
    """The notice for a scene's other geometry."""
    noun = "mesh" if count == 1 else "meshes"
    return (f"Only its splats were read, and not its {count:,} {noun}.",) if count else ()


def _offset(origins: list[Matrix]) -> tuple[float, float, float]:
    """Where the pieces are, if that is so far out that floats would lose their detail."""
    if not origins or abs(middle := np.median(origins, axis=0)).max() <= FAR_FROM_ORIGIN:
        return 0.0, 0.0, 0.0
    x, y, z = middle.tolist()
    return x, y, z

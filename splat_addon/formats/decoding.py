"""The steps of decoding that the formats share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from ..cloud import Cloud, Floats, Mask
from ..cloud.axes import PLY, slab_to_ply
from ..cloud.progress import part
from ..cloud.rows import blank, compacted, window
from ..cloud.threads import SLAB_ROWS, in_parallel, slabs, sparing_memory
from ..errors import SplatFileError
from .limits import check_count

MAX_SH_DEGREE = 3
BROKEN = "a value that is not a finite number, or a zero rotation"
STORED_PLACES = np.array([[3, 0, 0, 0], [0, 3, 1, 1], [1, 1, 3, 2], [2, 2, 2, 3]])
"""By a quaternion's component and then by its largest one: which of the smallest three it is."""

type Decoder = Callable[[slice, Cloud], None]
"""Writes these rows of a file into a blank cloud of the same length."""
type Run = tuple[Decoder, range]


def decode(
    runs: Sequence[Run],
    sh_degree: int,
    antialiased: bool,
    axes: str = PLY,
    extras: Mapping[str, str] | None = None,
) -> Cloud:
    """The runs, one after the other, decoded in threads and rid of broken splats.

    The decoders write in the stored `axes`. They also fill in `extras`, given as NumPy types.
    """
    count = sum(len(run) for _, run in runs)
    if not count:
        raise SplatFileError("It holds no splats.")
    check_count(count)
    cloud = replace(
        blank(count, min(sh_degree, MAX_SH_DEGREE)),
        extras={name: np.zeros(count, code) for name, code in (extras or {}).items()},
    )
    # Longer slabs hand the GIL over less often, and a large scan has the memory for them.
    rows = SLAB_ROWS * min(max(count >> 20, 1), 4)
    jobs, start = [], 0
    for decoder, run in runs:
        out = window(cloud, slice(start, start + len(run)))
        for slab in slabs(len(run), rows):
            source = slice(run.start + slab.start, run.start + slab.stop)
            jobs.append(partial(_decode_slab, decoder, source, window(out, slab), axes))
        start += len(run)
    with sparing_memory(count, least=6):
        sound = np.concatenate(in_parallel(lambda job: job(), jobs))

    notices = []
    if sh_degree > MAX_SH_DEGREE:
        notices.append(f"Spherical harmonics of degree {sh_degree} were cut to {MAX_SH_DEGREE}.")
    if broken := count - np.count_nonzero(sound):
        if broken == count:
            raise SplatFileError(f"Every one of its {count:,} splats is broken, with {BROKEN}.")
        notices.append(f"Dropped {broken:,} of {count:,} splats as broken, with {BROKEN}.")
        with part(1, 1):
            cloud = compacted(cloud, np.flatnonzero(sound))
    return replace(cloud, antialiased=antialiased, notices=tuple(notices))


def _decode_slab(decoder: Decoder, rows: slice, out: Cloud, axes: str) -> Mask:
    """Whether each of the splats is sound."""
    decoder(rows, out)
    slab_to_ply(out, axes)
    return finite(out)


def finite(cloud: Cloud) -> Mask:
    """Whether each splat has only finite numbers."""
    sound = np.ones(len(cloud), bool)
    for values in (cloud.positions, cloud.scales, cloud.rotations, cloud.opacities, cloud.sh):
        # Their sum is finite only if all are, and einsum's is the quickest.
        if not isfinite(np.einsum(values, range(values.ndim), [])):
            sound &= np.isfinite(values).reshape(len(cloud), -1).all(axis=1)
    return sound


def interleave(planes: Floats, out: Floats) -> None:
    """Copies (components, …) into (…, components), which may have more of them.

    An assignment of the transpose would run NumPy's inner loop over 3 or 4 values at a time.
    """
    np.positive(planes, out=out.transpose(-1, *range(out.ndim - 1))[: len(planes)], order="C")


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))


def normalized(quaternions: Floats) -> Floats:
    """Of (4, n). One of no length becomes NaN, which marks its splat as broken."""
    quaternions = np.ascontiguousarray(quaternions, np.float32)
    squares = np.einsum("ij,ij->j", quaternions, quaternions)
    if not 1e-30 < squares.min() <= squares.max() < 1e30:
        squares = np.einsum("ij,ij->j", quaternions, quaternions, dtype=np.float64)
    unit: Floats = (quaternions / np.sqrt(squares)).astype(np.float32, copy=False)
    return unit


def smallest_three(fractions: Floats, largest: NDArray[np.integer]) -> Floats:
    """(4, n) unit quaternions, from three components stored as 0…1 and the index of the fourth."""
    stored, count = (fractions - 0.5) * 2**0.5, len(largest)
    squares = np.einsum("ij,ij->j", stored, stored)
    # Rounding can leave the three alone longer than 1.
    stored /= np.sqrt(np.maximum(squares, 1))
    components: Floats = np.vstack([stored, np.sqrt(np.maximum(1 - squares, 0))])
    places = (count * STORED_PLACES).take(largest, axis=1)
    places += np.arange(count)
    return components.take(places)


def sh_degree_of(coefficients: float) -> int:
    """From the number of coefficients that each channel has after the constant one."""
    degrees: dict[float, int] = {0: 0, 3: 1, 8: 2, 15: 3, 24: 4}
    if coefficients not in degrees:
        raise SplatFileError(
            f"It has {3 * coefficients:g} spherical harmonics a splat, "
            "where degrees 0 to 4 have 0, 9, 24, 45 or 72."
        )
    return degrees[coefficients]

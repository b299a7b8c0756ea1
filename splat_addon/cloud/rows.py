"""Makes room for splats, picks some out, and puts clouds together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cloud import FAR_FROM_ORIGIN, Cloud, Floats, Indices, Mask
from .threads import in_parallel, slabs


def blank(count: int, sh_degree: int) -> Cloud:
    """A cloud of zeros to be filled in, with its SH laid out one coefficient after the other."""
    return Cloud(
        positions=np.zeros((count, 3), np.float32),
        scales=np.zeros((count, 3), np.float32),
        rotations=np.zeros((count, 4), np.float32),
        opacities=np.zeros(count, np.float32),
        sh=np.zeros(((sh_degree + 1) ** 2, count, 3), np.float32).transpose(1, 0, 2),
    )


def window(cloud: Cloud, rows: slice) -> Cloud:
    """Some consecutive splats, in the memory of `cloud`."""
    return replace(
        cloud,
        positions=cloud.positions[rows],
        scales=cloud.scales[rows],
        rotations=cloud.rotations[rows],
        opacities=cloud.opacities[rows],
        sh=cloud.sh[rows],
        extras={name: values[rows] for name, values in cloud.extras.items()},
    )


def spaced[T: np.generic](values: NDArray[T], most: int = 4096) -> NDArray[T]:
    """Evenly spaced rows, in the memory of `values`."""
    return values[:: len(values) // most + 1]


def sample(cloud: Cloud, most: int = 4096) -> Cloud:
    """Evenly spaced splats, in the memory of `cloud`."""
    return window(cloud, slice(None, None, len(cloud) // most + 1))


def room_for(cloud: Cloud, count: int) -> Cloud:
    """Like `cloud`, and laid out as `blank`, but with values that are yet to be written."""
    return replace(
        cloud,
        positions=np.empty((count, 3), np.float32),
        scales=np.empty((count, 3), np.float32),
        rotations=np.empty((count, 4), np.float32),
        opacities=np.empty(count, np.float32),
        sh=np.empty((cloud.sh.shape[1], count, 3), np.float32).transpose(1, 0, 2),
        extras={name: np.empty(count, values.dtype) for name, values in cloud.extras.items()},
    )


def take(cloud: Cloud, indices: Indices | Mask) -> Cloud:
    """A copy of the splats that these indices, or this mask, would pick from an array."""
    rows: NDArray[Any] = np.asarray(indices)
    if rows.dtype == bool or (len(rows) and not 0 <= rows.min() <= rows.max() < len(cloud)):
        rows = np.arange(len(cloud))[rows]
    taken = room_for(cloud, len(rows))
    in_parallel(lambda pair: _gather(*pair, rows), _paired(taken, cloud))
    return taken


def picked(cloud: Cloud, indices: Indices) -> Cloud:
    """As `take` of indices from 0 up, for work that is already on a thread of its own."""
    taken = room_for(cloud, len(indices))
    pick_into(taken, cloud, indices)
    return taken


def pick_into(target: Cloud, source: Cloud, indices: Indices) -> None:
    """As `picked`, with the extras that `target` has room for."""
    for pair in _paired(target, source):
        _gather(*pair, indices)


def copy_into(target: Cloud, source: Cloud) -> None:
    """Of the same length and degree, and without the extras."""
    for room, values in zip(planes(target), planes(source), strict=True):
        room[:] = values


def compacted(cloud: Cloud, indices: Indices) -> Cloud:
    """As `take` of ascending indices, but in the memory of `cloud`, which it overwrites."""

    def close_up(values: NDArray[Any]) -> None:
        for rows in slabs(len(indices)):
            values[rows] = values.take(indices[rows], axis=0)

    in_parallel(close_up, [*planes(cloud), *cloud.extras.values()])
    return window(cloud, slice(len(indices)))


def cut_to_degree(cloud: Cloud, sh_degree: int) -> Cloud:
    """With no harmonics above that degree, in the memory of `cloud`."""
    return replace(cloud, sh=cloud.sh[:, : (sh_degree + 1) ** 2])


def joined(clouds: Sequence[Cloud]) -> Cloud:
    """A copy of one or more clouds, one after the other, under the offset of the first.

    Harmonics and extras that only some have are 0 in the others. The antialiasing is that of most
    of the splats.
    """
    whole = blank(sum(map(len, clouds)), max(cloud.sh_degree for cloud in clouds))
    offset, start = clouds[0].offset, 0
    copies: list[tuple[Floats, Floats]] = []
    for cloud in clouds:
        if cloud.offset != offset:
            cloud = replace(cloud, positions=cloud.positions + np.subtract(cloud.offset, offset))
        room = window(whole, slice(start, start + len(cloud)))
        copies += zip(planes(room), planes(cloud), strict=False)
        start += len(cloud)
    in_parallel(lambda arrays: np.copyto(*arrays), copies)

    notices = [notice for cloud in clouds for notice in cloud.notices]
    antialiased = 2 * sum(len(cloud) for cloud in clouds if cloud.antialiased) > len(whole)
    if len({cloud.antialiased for cloud in clouds if len(cloud)}) > 1:
        now = "all are" if antialiased else "none is"
        notices.append(f"Only some of the merged scans were antialiased. Now {now}.")
    if (apart := np.ptp([cloud.offset for cloud in clouds], axis=0).max()) > 32 * FAR_FROM_ORIGIN:
        notices.append(
            f"The merged scans lie {apart:,.0f} units apart, so some positions were rounded to "
            f"steps of {np.spacing(np.float32(apart)):.2g}."
        )
    return replace(
        whole,
        antialiased=antialiased,
        notices=tuple(dict.fromkeys(notices)),
        extras=_joined_extras(clouds),
        offset=offset,
    )


def planes(cloud: Cloud) -> list[Floats]:
    """Its arrays in the order of its fields, with one for each SH coefficient."""
    coefficients = cloud.sh.transpose(1, 0, 2)
    return [cloud.positions, cloud.scales, cloud.rotations, cloud.opacities, *coefficients]


def _paired(target: Cloud, source: Cloud) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    extras = [(values, source.extras[name]) for name, values in target.extras.items()]
    return [*zip(planes(target), planes(source), strict=True), *extras]


def _gather(target: NDArray[Any], source: NDArray[Any], indices: Indices) -> None:
    if source.flags.c_contiguous:
        # In any other mode, take() works on a copy of `out`.
        source.take(indices, axis=0, out=target, mode="clip")
    else:
        target[:] = source[indices]  # take() would first copy all of it


def _joined_extras(clouds: Sequence[Cloud]) -> dict[str, NDArray[Any]]:
    types = {name: values.dtype for cloud in clouds for name, values in cloud.extras.items()}
    return {
        name: np.concatenate([each.extras.get(name, np.zeros(len(each), dtype)) for each in clouds])
        for name, dtype in types.items()
    }

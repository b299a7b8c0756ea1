"""Makes a cloud fit what a format can hold, and says what that costs."""

from dataclasses import replace

import numpy as np

from ..cloud import Cloud
from ..cloud.axes import inverse, turned_offset
from ..cloud.merge import at_most_opaque
from ..cloud.rows import cut_to_degree, take, window
from ..cloud.threads import in_parallel, slabs
from ..cloud.transform import float_reach
from ..errors import SplatFileError
from .decoding import BROKEN, finite
from .format import Format
from .limits import check_count


def fitted(cloud: Cloud, format: Format, axes: str) -> tuple[Cloud, list[str]]:
    """What the format's writer is handed, and the losses. `cloud` stays as it is."""
    check_count(len(cloud))
    cloud, losses = _without_the_unheld(cloud, format, axes)
    sound = np.ones(len(cloud), bool)

    def check(rows: slice) -> None:
        part = window(cloud, rows)
        sound[rows] = finite(part) & (np.einsum("ij,ij->i", part.rotations, part.rotations) > 0)

    in_parallel(check, slabs(len(cloud)))
    if not sound.any():
        cause = f": all are broken, with {BROKEN}" if len(cloud) else ""
        raise SplatFileError(f"There are no splats to write{cause}.")
    if broken := len(cloud) - np.count_nonzero(sound):
        losses.append(f"Left out {broken:,} of {len(cloud):,} splats as broken, with {BROKEN}.")
        cloud = take(cloud, np.flatnonzero(sound))
    return at_most_opaque(cloud), losses


def _without_the_unheld(cloud: Cloud, format: Format, axes: str) -> tuple[Cloud, list[str]]:
    losses = []
    if cloud.sh_degree > format.sh_degree:
        losses.append(
            f"Spherical harmonics of degree {cloud.sh_degree} were cut to {format.sh_degree}, "
            f"which is all that {format.name} holds."
        )
        cloud = cut_to_degree(cloud, format.sh_degree)
    if cloud.extras and "extras" not in format.keeps:
        shown = [name if name.isprintable() else repr(name) for name in cloud.extras]
        names = ", ".join(shown[:6]) + ", …" * (len(shown) > 6)
        losses.append(f"{format.name} holds no extra properties, so these were dropped: {names}.")
        cloud = replace(cloud, extras={})
    if cloud.antialiased and "antialiased" not in format.keeps:
        losses.append(f"{format.name} cannot mark a scan as antialiased, so it will look thicker.")
    if any(cloud.offset) and "offset" not in format.keeps:
        if np.abs(cloud.offset).max() <= float_reach(cloud):
            cloud = replace(cloud, positions=cloud.positions + np.array(cloud.offset, np.float32))
        else:
            origin = turned_offset(cloud.offset, inverse(axes))
            losses.append(
                f"{format.name} cannot hold georeferenced coordinates, so the positions are "
                f"measured from ({', '.join(f'{value:.15g}' for value in origin)})."
            )
        cloud = replace(cloud, offset=(0.0, 0.0, 0.0))
    return cloud, losses

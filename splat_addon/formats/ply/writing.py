"""Writes a binary PLY in the trainer's layout."""

from pathlib import Path

import numpy as np

from ...cloud import Cloud, Floats
from ...cloud.rows import window
from ..encoding import TINY, is_flat, log_scales
from .columns import (
    DC,
    KNOWN,
    NORMAL,
    POSITION,
    ROTATION,
    SCALE,
    column_start,
    marks_of,
    rest_names,
)
from .container import TYPE_NAMES, Element, Rows, write_ply


def write(path: Path, cloud: Cloud) -> list[str]:
    """Discs get a third scale too, since few programs open a file that has only two."""
    flat = is_flat(cloud)
    floats = [*DC, *rest_names(3 * (cloud.sh.shape[1] - 1)), "opacity", *SCALE, *ROTATION]
    extras = {
        name: "<" + (values.dtype.str[1:] if values.dtype.str[1:] in TYPE_NAMES else "f8")
        for name, values in cloud.extras.items()
        if name.isprintable() and name.split() == [name] and not KNOWN.fullmatch(name)
    }
    columns = dict.fromkeys(POSITION, "<f8" if any(cloud.offset) else "<f4")
    vertex = Element(len(cloud), columns | dict.fromkeys([*NORMAL, *floats], "<f4") | extras)
    dtype = vertex.dtype

    def encode(slab: slice) -> Rows:
        splats = window(cloud, slab)
        rows = np.zeros(len(splats), dtype)
        for axis, name in enumerate(POSITION):
            rows[name] = splats.positions[:, axis] + np.float64(cloud.offset[axis])
        for name in extras:
            rows[name] = splats.extras[name]
        start = column_start(rows, DC[0])
        block = rows.view(np.uint8).reshape(len(rows), -1)[:, start : start + 4 * len(floats)]
        block.view("<f4")[:] = _stored_floats(splats, flat).T
        return rows

    write_ply(path, marks_of(cloud), {"vertex": (vertex, encode)})
    return [
        f"The property {name!r} was dropped, since a PLY of splats cannot have one of that name."
        for name in cloud.extras
        if name not in extras
    ]


def _stored_floats(cloud: Cloud, flat: bool) -> Floats:
    """(columns, n), from the colour on."""
    # Many readers fail on infinite logits and logarithms.
    opacities = np.clip(cloud.opacities.astype(float), TINY, 1 - 1e-9)
    scales = log_scales(cloud.scales) if flat else np.log(np.maximum(np.abs(cloud.scales), TINY))
    columns = [
        cloud.sh[:, 0].T,
        *cloud.sh[:, 1:].T,
        np.log(opacities / (1 - opacities)),
        scales.T,
        cloud.rotations.T,
    ]
    return np.vstack(columns, dtype=np.float32)

"""A blended seam in an object's splats. What the fade took is kept, so that it can be put back."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...cloud import Floats
from ...cloud.seam import faded
from .. import attributes, storage
from ..editing import check_rewritable, is_shared
from .reading import Scan, read_scan

FADED = attributes.Field(".seam_faded", "FLOAT")
"""The opacity that each splat has lost."""


def read_unblended(obj: Any, depsgraph: Any) -> Scan:
    scan = read_scan(obj, depsgraph, stored=True)
    opacities = scan.cloud.opacities + attributes.read(obj.data, FADED)[:, 0]
    return replace(scan, cloud=replace(scan.cloud, opacities=opacities.clip(0, 1)))


def fade(obj: Any, shares: Floats) -> None:
    """Keeps this share of each splat as it was before any seam. NaN leaves a splat as it is."""
    rows = np.flatnonzero(~np.isnan(shares))
    if not len(rows):
        return
    if is_shared(obj.data):
        # Its twins stand elsewhere, where they would only get a hole.
        obj.data = obj.data.copy()
    base, lost = attributes.read(obj.data, storage.BASE), attributes.read(obj.data, FADED)[:, 0]
    whole = base[rows, 3] + lost[rows]
    base[rows, 3] = faded(whole, shares[rows])
    lost[rows] = whole - base[rows, 3]
    attributes.write(obj.data, storage.BASE, base)
    attributes.write(obj.data, FADED, lost)
    storage.announce(obj.data)


def is_blended(obj: Any) -> bool:
    return attributes.has(obj.data, FADED)


def restore(scans: list[Any]) -> None:
    blended = list(filter(is_blended, scans))
    check_rewritable(*blended)
    for obj in blended:
        fade(obj, np.ones(storage.count(obj.data), np.float32))
        obj.data.attributes.remove(obj.data.attributes[FADED.name])

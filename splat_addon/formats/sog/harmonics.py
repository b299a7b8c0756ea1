"""The palette and the labels in which a SOG holds view-dependent colour."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...cloud import Bytes, Cloud, Floats, Indices
from ...cloud.progress import part
from ...cloud.threads import in_parallel, slabs
from .codebook import fit_codebook
from .palette import Palette, cluster
from .reading import PALETTE_ROW_ENTRIES

MAX_ENTRIES = 1 << 16
# The step of the palette's numbers, over the error that clustering has made anyway.
STEP = 0.3
# Far beyond any colour, and within half floats.
MAX_COEFFICIENT = 60_000


def encode_harmonics(
    cloud: Cloud, order: Indices, weights: Floats
) -> tuple[dict[str, Any], Bytes, Bytes]:
    """What meta.json says of them, the palette's image, and the labels of the splats in `order`."""
    planes = cloud.sh.transpose(1, 0, 2)[1:]
    size = min(MAX_ENTRIES, max(1 << len(cloud).bit_length() - 1, PALETTE_ROW_ENTRIES))
    with part(0, 0.02):
        _, firsts, kinds = np.unique(_hashes(planes), return_index=True, return_inverse=True)
    if len(firsts) <= size:
        with part(0.02, 1):
            palette = Palette(_gathered(planes, firsts, np.float32), kinds[order], 0)
    else:
        del firsts, kinds
        with part(0.02, 0.05):
            points = _gathered(planes, order, np.float16)
        with part(0.05, 1):
            # Renders come out closer with the root, which leaves the small splats more entries.
            palette = cluster(points, np.sqrt(weights[order]), size)
        del points
    codebook, indices = fit_codebook(palette.entries, step=STEP * palette.error)
    indices, labels = _by_first_use(indices, palette.labels)
    facts = {"count": len(indices), "bands": cloud.sh_degree, "codebook": codebook}
    pixels = np.pad(indices, ((0, -len(indices) % PALETTE_ROW_ENTRIES), (0, 0)), "edge")
    return (
        facts,
        pixels.reshape(-1, PALETTE_ROW_ENTRIES * len(planes), 3),
        labels.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3],
    )


def _hashes(planes: Floats) -> NDArray[np.uint64]:
    """Equal for splats of equal harmonics, as most are in a scan that has been a SOG before."""
    factors = np.random.default_rng(0).integers(2**64, size=(len(planes), 3), dtype=np.uint64) | 1

    def of(rows: slice) -> NDArray[np.uint64]:
        total = np.zeros(rows.stop - rows.start, np.uint64)
        for plane, row in zip(planes[:, rows], factors, strict=True):
            total += plane.astype(np.float32, copy=False).view(np.uint32) @ row
        return total

    return np.concatenate(in_parallel(of, slabs(planes.shape[1])))


def _gathered(planes: Floats, indices: Indices, dtype: DTypeLike) -> NDArray[Any]:
    """These splats' coefficients, a splat to a row."""
    points = np.empty((len(indices), len(planes), 3), dtype)

    def copy(rows: slice) -> None:
        taken = np.stack([plane[indices[rows]] for plane in planes], axis=1)
        points[rows] = taken.clip(-MAX_COEFFICIENT, MAX_COEFFICIENT, out=taken)

    in_parallel(copy, slabs(len(indices), 2048))
    return points.reshape(len(indices), -1)


def _by_first_use(entries: Bytes, labels: Indices) -> tuple[Bytes, Indices]:
    """In this order, a label is often one more than the one before, which compresses well."""
    order = np.argsort(np.unique(labels, return_index=True)[1])
    return entries[order], np.argsort(order)[labels]

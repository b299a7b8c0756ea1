"""Writes a SOG of version 2, which is read most widely, as a zip."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from ...cloud import Bytes, Cloud, Floats, Indices
from ...cloud.curve import morton_codes
from ...cloud.progress import advance, in_turn, part
from ...cloud.rows import sample, window
from ...cloud.threads import in_parallel, slabs, sparing_memory
from ..encoding import is_flat, lean_slabs, log_scales, quantized
from ..limits import MAX_SOG_SPLATS, check_count
from .codebook import fit_codebook
from .harmonics import encode_harmonics
from .images import squared_off, webp
from .importance import Importance
from .rotations import RotationCoder

# The logarithm of a disc's thickness, below that of the smallest radius in the scan.
DISC_LOG_THICKNESS = -7


def write(path: Path, cloud: Cloud) -> list[str]:
    check_count(len(cloud), MAX_SOG_SPLATS)
    # Only the harmonics repay many threads, so the cloud counts as so many splats of degree 3.
    with sparing_memory(cloud.sh.size // 48):
        return _write(path, cloud)


def _write(path: Path, cloud: Cloud) -> list[str]:
    meta = _meta(cloud)
    early, late = (0.1, 0.9) if cloud.sh_degree else (0.5, 0.5)
    with part(0, early):
        images, order, weights = _images(cloud, meta)
    if cloud.sh_degree:
        with part(early, late):
            facts, images["shN_centroids"], labels = encode_harmonics(cloud, order, weights)
        meta["shN"] = {**facts, "files": ["shN_centroids.webp", "shN_labels.webp"]}
        images["shN_labels"] = squared_off(labels)
    del order, weights
    with ZipFile(path, "w") as archive:
        # One at a time, since an encoder takes nearly as much memory as a scan without harmonics.
        with part(late, 1):
            in_turn(partial(_store, archive, images), list(images))
        text = json.dumps(meta, separators=(",", ":"), default=_shortest)
        archive.writestr(ZipInfo("meta.json"), text)
    return _position_losses(cloud, np.subtract(meta["means"]["maxs"], meta["means"]["mins"]))


def _store(archive: ZipFile, images: dict[str, Bytes], name: str) -> None:
    pixels = images.pop(name)
    # Only the high bytes repay a longer search, and in a dense scan they take little room.
    thorough = name == "means_u" and pixels[..., 0].size < 1_000_000
    archive.writestr(ZipInfo(f"{name}.webp"), webp(pixels, effort=30 if thorough else 0))
    advance(1)


def _meta(cloud: Cloud) -> dict[str, Any]:
    model = "antialiased" if cloud.antialiased else "2dgs" if is_flat(cloud) else None
    ends = [[axis.min(), axis.max()] for axis in cloud.positions.T]
    lows, highs = _squeezed(np.array(ends, float).T).tolist()
    return {
        "version": 2,
        "asset": {"generator": "splat_addon"},
        "count": len(cloud),
        **({"model": model} if model else {}),
        "means": {"mins": lows, "maxs": highs, "files": ["means_l.webp", "means_u.webp"]},
        **{name: {"files": [f"{name}.webp"]} for name in ("scales", "quats", "sh0")},
    }


def _images(cloud: Cloud, meta: dict[str, Any]) -> tuple[dict[str, Bytes], Indices, Floats]:
    """All but the harmonics, the order of their splats, and how much each splat matters.

    The codebooks go into `meta`.
    """
    count, importance = len(cloud), Importance(cloud)
    coder = RotationCoder(cloud, importance)
    lows, highs = (np.array(meta["means"][end])[:, None] for end in ("mins", "maxs"))
    spans = np.where(highs > lows, highs - lows, 1)
    pixels = {name: np.empty((count, 3), np.uint8) for name in ("means_u", "means_l", "quats")}
    weights, codes = np.empty(count, np.float32), np.empty(count, np.uint64)

    def fill(rows: slice) -> None:
        splats = window(cloud, rows)
        steps = quantized((_squeezed(splats.positions.T.astype(float, "C")) - lows) / spans, 16)
        pixels["means_u"][rows], pixels["means_l"][rows] = (steps >> 8).T, steps.T
        # Sorted by the very numbers that are stored, the high bytes come in long runs.
        codes[rows] = morton_codes(steps)
        weights[rows], turning = importance.of(splats)
        pixels["quats"][rows] = coder(splats.rotations, turning)

    def scales() -> None:
        meta["scales"]["codebook"], pixels["scales"] = fit_codebook(_log_scales(cloud), weights)

    def colors() -> None:
        meta["sh0"]["codebook"], indices = fit_codebook(cloud.sh[:, 0], weights)
        pixels["sh0"] = np.column_stack([indices, quantized(cloud.opacities, 8).astype(np.uint8)])

    with part(0, 0.4):
        in_parallel(fill, lean_slabs(count))
    with part(0.4, 1):
        jobs: list[Callable[[], Any]] = [codes.argsort, scales, colors]
        order = in_parallel(lambda job: job(), jobs)[0]
    # On this thread, which then has the memory that they free for the encoder.
    images = {name: squared_off(pixels.pop(name).take(order, axis=0)) for name in sorted(pixels)}
    return images, order, weights


def _log_scales(cloud: Cloud) -> Floats:
    logs = np.empty((len(cloud), 3), np.float32)
    for rows in slabs(len(cloud)):
        logs[rows] = log_scales(cloud.scales[rows])
    if is_flat(cloud):
        logs[:, 2] = logs[:, :2].min() + DISC_LOG_THICKNESS
    return logs


def _squeezed(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.copysign(np.log1p(np.abs(coordinates)), coordinates)


def _shortest(codebook: Floats) -> list[float]:
    """With no more digits than float32 has."""
    return [float(str(value)) for value in codebook]


def _position_losses(cloud: Cloud, spans: NDArray[np.float64]) -> list[str]:
    some = sample(cloud)
    moves = (1 + np.abs(some.positions)) * spans / 65535 / 2
    move = np.median(moves.max(axis=1))
    if move <= np.median(some.scales.max(axis=1)) / 2:
        return []
    return [
        f"SOG's 16-bit positions moved the splats by about {move:.2g}, which is much for their "
        "size. Remove far strays, or bring the scan closer to the origin."
    ]

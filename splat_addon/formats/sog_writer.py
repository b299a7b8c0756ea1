"""Writes a SOG of version 2, which is read most widely, as a zip."""

import json
from collections.abc import Callable
from functools import partial
from io import BytesIO
from math import isqrt
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from ..cloud import Cloud, Floats
from ..cloud.progress import part
from ..cloud.rows import sample, window
from ..cloud.threads import in_parallel, slabs
from .codebook import fit_codebook
from .encoding import is_flat, log_scales, morton_codes, quantized
from .importance import Importance
from .limits import MAX_SOG_SPLATS, check_count
from .sog import Bytes
from .sog_harmonics import encode_harmonics
from .sog_rotations import RotationCoder

# The logarithm of a disc's thickness, below that of the smallest radius in the scan.
DISC_LOG_THICKNESS = -7


class Splats:
    """What each splat's images need, worked out a slab at a time."""

    def __init__(self, cloud: Cloud) -> None:
        count, importance = len(cloud), Importance(cloud)
        coder = RotationCoder(cloud, importance)
        ends = [[axis.min(), axis.max()] for axis in cloud.positions.T]
        self.lows, self.highs = _squeezed(np.array(ends, float).T)
        self.steps = np.empty((count, 3), np.uint16)
        self.quats = np.empty((count, 3), np.uint8)
        self.log_scales = np.empty((count, 3), np.float32)
        self.weights = np.empty(count, np.float32)
        codes = np.empty(count, np.uint64)
        spans = np.where(self.highs > self.lows, self.highs - self.lows, 1)

        def fill(rows: slice) -> None:
            splats = window(cloud, rows)
            logs = _squeezed(splats.positions.T.astype(float, order="C"))
            steps = quantized((logs - self.lows[:, None]) / spans[:, None], 16)
            # Sorted by the very numbers that are stored, the high bytes come in long runs.
            self.steps[rows], codes[rows] = steps.T, morton_codes(steps)
            self.weights[rows], turning = importance.of(splats)
            self.quats[rows] = coder(splats.rotations, turning)
            self.log_scales[rows] = log_scales(splats.scales)

        in_parallel(fill, slabs(count))
        self.order = np.argsort(codes)
        if is_flat(cloud):
            self.log_scales[:, 2] = self.log_scales[:, :2].min() + DISC_LOG_THICKNESS


def write(path: Path, cloud: Cloud) -> list[str]:
    check_count(len(cloud), MAX_SOG_SPLATS)
    with part(0, 0.05):
        splats = Splats(cloud)
    meta = _meta(cloud, splats)

    def scales() -> Bytes:
        meta["scales"]["codebook"], indices = fit_codebook(splats.log_scales, splats.weights)
        return indices

    def colors() -> Bytes:
        meta["sh0"]["codebook"], indices = fit_codebook(cloud.sh[:, 0], splats.weights)
        return np.column_stack([indices, quantized(cloud.opacities, 8).astype(np.uint8)])

    def image(pixels: Callable[[], Bytes], method: int = 1) -> bytes:
        return _webp(_square(pixels().take(splats.order, axis=0)), method)

    jobs: dict[str, Callable[[], bytes]] = {
        "sh0.webp": partial(image, colors),
        "scales.webp": partial(image, scales),
        "means_u.webp": partial(image, lambda: (splats.steps >> 8).astype(np.uint8)),
        "quats.webp": partial(image, lambda: splats.quats),
        # The low bytes are noise, in which a harder search finds nothing.
        "means_l.webp": partial(image, lambda: splats.steps.astype(np.uint8), 0),
    }
    images_from = 0.85 if cloud.sh_degree else 0.2
    if cloud.sh_degree:
        with part(0.05, images_from):
            facts, palette, labels = encode_harmonics(cloud, splats.order, splats.weights)
        meta["shN"] = {**facts, "files": ["shN_centroids.webp", "shN_labels.webp"]}
        jobs["shN_centroids.webp"] = partial(_webp, palette)
        jobs["shN_labels.webp"] = partial(_webp, _square(labels))
    with part(images_from, 1):
        files = dict(zip(jobs, in_parallel(lambda job: job(), jobs.values()), strict=True))
    files["meta.json"] = json.dumps(meta, separators=(",", ":"), default=_shortest).encode()
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content)
    return _position_losses(cloud, splats)


def _meta(cloud: Cloud, splats: Splats) -> dict[str, Any]:
    model = "antialiased" if cloud.antialiased else "2dgs" if is_flat(cloud) else None
    return {
        "version": 2,
        "asset": {"generator": "splat_addon"},
        "count": len(cloud),
        **({"model": model} if model else {}),
        "means": {
            "mins": splats.lows.tolist(),
            "maxs": splats.highs.tolist(),
            "files": ["means_l.webp", "means_u.webp"],
        },
        **{name: {"files": [f"{name}.webp"]} for name in ("scales", "quats", "sh0")},
    }


def _squeezed(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.copysign(np.log1p(np.abs(coordinates)), coordinates)


def _square(pixels: Bytes) -> Bytes:
    """(n, channels) as an image whose sides are multiples of 4."""
    width = 4 * (isqrt(len(pixels) - 1) // 4 + 1)
    padded = np.pad(pixels, ((0, -len(pixels) % (4 * width)), (0, 0)), "edge")
    return padded.reshape(-1, width, pixels.shape[1])


def _webp(pixels: Bytes, method: int = 1) -> bytes:
    # Not at the top, so that Blender starts without loading Pillow's libraries.
    from PIL import Image, WebPImagePlugin  # noqa: F401

    stream = BytesIO()
    # Higher methods and qualities take several times as long, and save about one per cent.
    image = Image.fromarray(pixels)
    image.save(stream, "WEBP", lossless=True, exact=True, method=method, quality=0)
    return stream.getvalue()


def _shortest(codebook: Floats) -> list[float]:
    """With no more digits than float32 has."""
    return [float(str(value)) for value in codebook]


def _position_losses(cloud: Cloud, splats: Splats) -> list[str]:
    some = sample(cloud)
    moves = (1 + np.abs(some.positions)) * (splats.highs - splats.lows) / 65535 / 2
    move = np.median(moves.max(axis=1))
    if move <= np.median(some.scales.max(axis=1)) / 2:
        return []
    return [
        f"SOG's 16-bit positions moved the splats by about {move:.2g}, which is much for their "
        "size. Remove far strays, or bring the scan closer to the origin."
    ]

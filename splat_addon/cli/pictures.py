"""Writes rendered pictures to image files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..cloud import Floats
from ..errors import SplatFileError
from ..formats.blame import blaming
from ..formats.drafts import check_target, drafting

_JPEG = {"quality": 95, "subsampling": 0}
ENCODINGS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 2},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"quality": 95},
}


def check_output(path: Path, transparent: bool) -> None:
    """Refuses, before any work is done, what `save_picture` could not write."""
    encoding = ENCODINGS.get(path.suffix.lower())
    if encoding is None:
        raise SplatFileError(f"{path}: the picture's name must end in .png, .jpg or .webp.")
    if transparent and encoding is _JPEG:
        raise SplatFileError(f"{path}: a JPEG cannot be transparent. Write a .png or a .webp.")
    with blaming(path):
        check_target(path)


def save_picture(path: Path, pixels: Floats, background: Sequence[float] | None) -> None:
    """`pixels` is premultiplied RGBA. A file at `path` is replaced only by a complete one."""
    alpha = pixels[..., 3:]
    if background is None:
        pixels = pixels / np.maximum(alpha, 1e-6)
        pixels[..., 3:] = alpha
    elif any(background):
        pixels = pixels + (1 - alpha) * np.array([*background, 1], np.float32)
    steps = pixels * 255
    steps += 0.5
    image = Image.fromarray(steps.clip(0, 255, out=steps).astype(np.uint8))
    with blaming(path), drafting(path) as draft:
        image = image if background is None else image.convert("RGB")
        image.save(draft, **ENCODINGS[path.suffix.lower()])

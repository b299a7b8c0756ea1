"""A SOG's images, whose pixels are data.

Pillow is imported where it is used, so that Blender starts without loading its libraries.
"""

import struct
from io import BytesIO
from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from ...cloud import Bytes
from ...errors import SplatFileError
from ..folder import Member
from ..limits import MAX_SOG_SPLATS

if TYPE_CHECKING:
    from PIL.Image import Image


def read_image(member: Member, most: int) -> Bytes:
    """(height, width, RGBA), top row first."""
    # In two steps, so that the decoder's own copies are gone before NumPy makes its two.
    return np.asarray(_decoded(member, most))


def _decoded(member: Member, most: int) -> "Image":
    from PIL.Image import DecompressionBombError
    from PIL.PngImagePlugin import PngImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    content = member.read(limit=8 * most)
    # Image.open would warn of the images of a scan of 90 million splats.
    opener = PngImageFile if content.startswith(b"\x89PNG") else WebPImageFile
    try:
        with opener(BytesIO(content)) as image:
            if (held := image.width * image.height) > most:
                raise SplatFileError(
                    f"Its image {member.name} has {held:,} pixels, far more than its splats need."
                )
            return image.convert("RGBA")
    except DecompressionBombError as error:
        raise SplatFileError(
            f"Its image {member.name} has more pixels than the limit, {MAX_SOG_SPLATS:,}."
        ) from error
    except (OSError, EOFError, SyntaxError, ValueError, struct.error) as error:
        raise SplatFileError(
            f"Its image {member.name} is damaged or cut off. Copy or download the scan again."
        ) from error


def squared_off(pixels: Bytes) -> Bytes:
    """(n, channels) as an image whose sides are multiples of 4."""
    width = 4 * (isqrt(len(pixels) - 1) // 4 + 1)
    padded = np.pad(pixels, ((0, -len(pixels) % (4 * width)), (0, 0)), "edge")
    return padded.reshape(-1, width, pixels.shape[1])


def webp(pixels: Bytes, effort: int) -> bytes:
    from PIL import Image, WebPImagePlugin  # noqa: F401

    stream = BytesIO()
    # Higher methods take several times as long, and save about one per cent.
    image = Image.fromarray(pixels)
    image.save(stream, "WEBP", lossless=True, exact=True, method=1, quality=effort)
    return stream.getvalue()

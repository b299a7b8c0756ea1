"""Writes a GLB with one KHR_gaussian_splatting primitive of floats."""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cloud import Bytes, Cloud
from ...cloud.surface import colors
from ...cloud.threads import in_parallel
from ...errors import SplatFileError
from ..decoding import normalized
from ..encoding import as_bytes, lean_slabs
from ..turning import Turned
from .container import COMPONENTS, MAGIC, WIDTHS
from .primitive import EXTENSION, sh_names

type Column = Callable[[Cloud], NDArray[Any]]
"""An attribute's (n, width) values."""

ARRAY_BUFFER = 34962
MAX_BYTES = 2**32 - 1


def write(path: Path, cloud: Cloud, axes: str) -> list[str]:
    turned, columns = Turned(cloud, axes), _columns(cloud.sh_degree)
    document = _document(cloud, turned, columns)
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    binary_size = document["buffers"][0]["byteLength"]
    if (size := 28 + len(text) + binary_size) > MAX_BYTES:
        raise SplatFileError(
            f"It would have {size:,} bytes, and a GLB can have {MAX_BYTES:,}. Write a PLY."
        )
    lock = Lock()

    def put(rows: slice) -> None:
        slab = turned.slab(rows)
        arrays = [np.ascontiguousarray(column(slab)) for column in columns.values()]
        with lock:
            for view, values in zip(document["bufferViews"], arrays, strict=True):
                file.seek(size - binary_size + view["byteOffset"] + rows.start * values[0].nbytes)
                file.write(values.data)

    with path.open("wb") as file:
        file.write(struct.pack("<4s3I4s", MAGIC, 2, size, len(text), b"JSON") + text)
        file.write(struct.pack("<I4s", binary_size, b"BIN\0"))
        in_parallel(put, lean_slabs(len(cloud)))
    return []


def _columns(sh_degree: int) -> dict[str, Column]:
    def coefficient(index: int) -> Column:
        return lambda cloud: cloud.sh[:, index]

    splats: dict[str, Column] = {
        "ROTATION": lambda cloud: normalized(cloud.rotations.T[[1, 2, 3, 0]]).T,
        "SCALE": lambda cloud: np.abs(cloud.scales),
        "OPACITY": lambda cloud: cloud.opacities[:, None].clip(0, 1),
        **{name: coefficient(index) for index, name in enumerate(sh_names(sh_degree))},
    }
    return {
        "POSITION": lambda cloud: cloud.positions,
        "COLOR_0": _point_colors,
        **{f"{EXTENSION}:{name}": column for name, column in splats.items()},
    }


def _point_colors(cloud: Cloud) -> Bytes:
    """For viewers that draw only points, and take their colours as linear light."""
    encoded = colors(cloud).clip(0, 1)
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    return as_bytes(255 * np.column_stack([linear, cloud.opacities]))[0]


def _document(cloud: Cloud, turned: Turned, columns: dict[str, Column]) -> dict[str, Any]:
    codes = {np.dtype(dtype): code for code, dtype in COMPONENTS.items()}
    types = {width: name for name, width in WIDTHS.items()}
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []
    first, start = turned.slab(slice(1)), 0
    for index, column in enumerate(columns.values()):
        row = column(first)[0]
        size = row.nbytes * len(cloud)
        views.append({"buffer": 0, "byteOffset": start, "byteLength": size, "target": ARRAY_BUFFER})
        kind = {"componentType": codes[row.dtype], "type": types[len(row)]}
        scaled = {"normalized": True} if row.dtype.kind == "u" else {}
        accessors.append({"bufferView": index, "count": len(cloud), **kind, **scaled})
        start += size
    accessors[0]["min"], accessors[0]["max"] = turned.bounds()
    primitive = {
        "mode": 0,
        "attributes": {name: index for index, name in enumerate(columns)},
        "extensions": {EXTENSION: {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}},
        # The extension has no word for it.
        **({"extras": {"antialiased": True}} if cloud.antialiased else {}),
    }
    return {
        "asset": {"version": "2.0", "generator": "splat-addon"},
        "extensionsUsed": [EXTENSION],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, **({"translation": turned.offset} if any(turned.offset) else {})}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": start}],
    }

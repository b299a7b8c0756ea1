"""antimatter15's .splat: 32 bytes a splat, with no header and no view-dependent colour."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..cloud import Cloud
from ..cloud.axes import PLY
from ..cloud.progress import advance
from ..cloud.rows import window
from ..cloud.surface import colors, constant_sh
from ..cloud.threads import slabs
from ..errors import SplatFileError
from .decoding import decode, interleave, normalized
from .encoding import as_bytes, beyond
from .extent import Extent
from .format import Format, ReadOptions
from .turning import turning_first

RECORD = np.dtype(
    [("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)]
)
DC_OF_BYTE = constant_sh(np.arange(256) / 255)


def decode_plain_fields(records: NDArray[np.void], out: Cloud) -> None:
    """Size, colour and opacity, which .ksplat stores in the same way."""
    rgba = records["rgba"].T
    interleave(np.abs(records["scale"].T, order="C"), out.scales)
    interleave(DC_OF_BYTE.take(rgba[:3]), out.sh[:, 0])
    np.divide(rgba[3], np.float32(255), out=out.opacities)


def _read(path: Path, options: ReadOptions) -> Cloud:
    data = Extent.of(path)
    count, spare = divmod(data.size, RECORD.itemsize)
    if count and not _plausible(data, count):
        raise SplatFileError("It is named .splat, but its bytes do not make splats.")
    if spare:
        raise SplatFileError(
            f"It is cut off: its size, {data.size:,} bytes, is no multiple of {RECORD.itemsize}. "
            "Copy or export it again."
        )

    def decode_rows(rows: slice, out: Cloud) -> None:
        records = data.records(RECORD, rows)
        interleave(records["position"].T, out.positions)
        decode_plain_fields(records, out)
        # Writers truncate, so this is the middle of each step.
        rotations = records["rotation"].T.astype(np.float32, order="C") - 127.5
        interleave(normalized(rotations), out.rotations)

    return decode([(decode_rows, range(count))], 0, False, options.axes or PLY)


def _plausible(data: Extent, count: int) -> bool:
    """The format has no signature. But text, noise and zeros rarely give sizes that a scan has."""
    picks = range(0, count, count // 64 + 1)
    scales = np.concatenate([data.records(RECORD, slice(row, row + 1))["scale"] for row in picks])
    sizes = np.abs(scales).max(axis=1)
    return bool(np.mean((sizes > 1e-9) & (sizes < 1e6)) >= 0.4)


def _write(path: Path, cloud: Cloud) -> list[str]:
    clamped = 0
    with path.open("wb") as file:
        for rows in slabs(len(cloud)):
            part = window(cloud, rows)
            records = np.empty(len(part), RECORD)
            records["position"], records["scale"] = part.positions, np.abs(part.scales)
            rgba = np.column_stack([colors(part), part.opacities])
            records["rgba"], count = as_bytes(255 * rgba)
            records["rotation"] = (128 * normalized(part.rotations.T).T + 128).clip(0, 255)
            file.write(records.data)
            clamped += count
            advance(rows.stop / len(cloud))
    return beyond(clamped, "base colour beyond 0…1")


FORMAT = Format(
    key="SPLAT",
    name=".splat",
    suffixes=(".splat",),
    matches=lambda probe: probe.size > 0 and probe.path.suffix.lower() == ".splat",
    read=_read,
    write=turning_first(_write),
    sh_degree=0,
)

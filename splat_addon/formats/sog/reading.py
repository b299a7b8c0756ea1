"""SOG, versions 1 to 3: a meta.json and lossless images that hold one splat a pixel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cloud import Bytes, Cloud, Floats, Indices
from ...cloud.progress import part
from ...cloud.threads import in_parallel, sparing_memory
from ...errors import SplatFileError
from ..decoding import decode, interleave, sh_degree_of, sigmoid, smallest_three
from ..folder import Member, whole_number
from ..limits import check_count
from .images import read_image

PALETTE_ROW_ENTRIES = 64
SPARE_PIXELS = 1 << 22
# Real scans take ten bytes a splat. One below a bit, past this count, is made to exhaust memory.
MAX_COUNT_UNDER_A_BIT = 1 << 22
IMAGES = {
    "means": ("low", "high"),
    "scales": ("scales",),
    "quats": ("quats",),
    "sh0": ("sh0",),
    "shN": ("palette", "labels"),
}
FRACTIONS = np.arange(256) / 255


class Sog:
    """One SOG: its meta.json as tables from byte to value and, after `load_image`, its pixels."""

    def __init__(self, member: Member) -> None:
        meta = member.json()
        self.name = member.name
        self.pixels: dict[str, Bytes] = {}
        self.sh_degree = 0
        with member.checked():
            self.version = meta.get("version", 1)
            if self.version not in (1, 2, 3):
                raise SplatFileError(
                    f"It is SOG version {self.version!r:.20}, and only 1 to 3 can be read."
                )
            old = self.version == 1
            self.count = whole_number(meta["means"]["shape"][0] if old else meta["count"])
            # An earlier edition of the specification has a flag in place of the model.
            self.model = meta.get("model") or ("antialiased" if meta.get("antialias") else None)
            self.images = {
                role: member.beside(meta[key]["files"][index])
                for key, roles in IMAGES.items()
                if key != "shN" or meta.get(key)
                for index, role in enumerate(roles)
            }
            self._positions = _position_tables(meta["means"])
            self._scales = np.exp(_tables(meta["scales"], old, 3))
            self._dc = _tables(meta["sh0"], old, 4)
            if old:
                self._opacities = sigmoid(self._dc[3])
            else:
                linear = FRACTIONS if self.version == 2 else (np.arange(256) / 204) ** 2
                self._opacities = np.minimum(linear, 1).astype(np.float32)
            if "palette" in self.images:
                self._sh = _tables(meta["shN"], old, 1)[0]
                self._bands = None if old else meta["shN"].get("bands")

    def read(self, axes: str) -> Cloud:
        return read_runs([(self, range(self.count))], axes)

    def load_image(self, role: str) -> None:
        member = self.images[role]
        if role == "palette":
            # An entry for each splat, or as many as 24-bit labels are used for, of degree 4.
            self._load_palette(read_image(member, 24 * (self.count + (1 << 18))))
            return
        self.pixels[role] = read_image(member, 4 * self.count + SPARE_PIXELS).reshape(-1, 4)
        if (held := len(self.pixels[role])) < self.count:
            raise SplatFileError(
                f"{self.name} counts {self.count:,} splats, but {member.name} has {held:,} pixels."
            )

    def _load_palette(self, pixels: Bytes) -> None:
        coefficients, spare = divmod(pixels.shape[1], PALETTE_ROW_ENTRIES)
        if spare or (self._bands is not None and self._bands != sh_degree_of(coefficients)):
            raise SplatFileError(
                f"The width of {self.images['palette'].name}, {pixels.shape[1]:,} pixels, "
                "does not fit its degree of spherical harmonics."
            )
        self.sh_degree = sh_degree_of(coefficients)
        # As (coefficients, entries, 3), so that each look-up stays within a small table.
        entries = pixels.reshape(-1, coefficients, 4).transpose(1, 0, 2)
        self._palette = np.empty((*entries.shape[:2], 3), np.float32)
        for channel in range(3):
            self._palette[..., channel] = self._sh.take(entries[..., channel])

    def decode(self, rows: slice, out: Cloud) -> None:
        low, high, scales, quats, sh0 = (
            self.pixels[role][rows].T for role in ("low", "high", "scales", "quats", "sh0")
        )
        for axis in range(3):
            steps = high[axis].astype(np.uint16) << 8 | low[axis]
            out.positions[:, axis] = self._positions[axis].take(steps)
            out.scales[:, axis] = self._scales[axis].take(scales[axis])
            out.sh[:, 0, axis] = self._dc[axis].take(sh0[axis])
        if self.model == "2dgs":
            out.scales[:, 2] = 0
        out.opacities[:] = self._opacities.take(sh0[3])
        interleave(self._rotations(quats), out.rotations)
        if self.sh_degree:
            labels = self._labels(rows)
            for palette, sh in zip(self._palette, out.sh.transpose(1, 0, 2)[1:], strict=False):
                palette.take(labels, axis=0, out=sh, mode="clip")

    def _rotations(self, quats: Bytes) -> Floats:
        stored = quats[:3].astype(np.float32, order="C")
        if self.version < 3:
            if quats[3].min() < 252:
                stored[:, quats[3] < 252] = np.nan
            return smallest_three(stored / 255, quats[3] & 3)
        # The exponential map: the vector's length is the angle, in half turns.
        vectors = (stored - 128) / 127
        lengths = np.maximum(np.sqrt(np.square(vectors).sum(axis=0)), 1e-9)
        halves = lengths * (np.pi / 2)
        return np.vstack([np.cos(halves), vectors * (np.sin(halves) / lengths)])

    def _labels(self, rows: slice) -> Indices:
        words = self.pixels["labels"][rows].view("<u4")[:, 0]
        labels = (words & (0xFFFFFF if self.version == 3 else 0xFFFF)).astype(np.intp)
        if labels.max() >= self._palette.shape[1]:
            raise SplatFileError(
                f"{self.images['labels'].name} refers to entry {labels.max():,} "
                f"of a palette of {self._palette.shape[1]:,}."
            )
        return labels


def read_runs(runs: Sequence[tuple[Sog, range]], axes: str) -> Cloud:
    """These rows of these SOGs, one after the other. All their images are decoded side by side."""
    sogs = list(dict(runs))
    check_count(count := sum(sog.count for sog in sogs))
    images = [(sog, role) for sog in sogs for role in sog.images]
    # The largest first, while the least memory is held.
    images.sort(key=lambda image: image[1] != "palette")
    size = sum(member.size() for member in {sog.images[role] for sog, role in images})
    if count > max(8 * size, MAX_COUNT_UNDER_A_BIT):
        raise SplatFileError(f"It counts {count:,} splats, but its images have {size:,} bytes.")
    with part(0, 0.6), sparing_memory(count, least=1):
        in_parallel(lambda image: image[0].load_image(image[1]), images)
    with part(0.6, 1), sparing_memory(count):
        return decode(
            [(sog.decode, run) for sog, run in runs],
            max((sog.sh_degree for sog in sogs), default=0),
            any(sog.model == "antialiased" for sog in sogs),
            axes,
        )


def _lerp(entry: Any, channels: int, fractions: NDArray[np.float64]) -> NDArray[np.float64]:
    lows, highs = (_numbers(entry, key).reshape(channels, 1) for key in ("mins", "maxs"))
    return lows + (highs - lows) * fractions


def _position_tables(means: Any) -> Floats:
    """(3, 65536): the coordinate that each stored step stands for."""
    logs = _lerp(means, 3, np.arange(65536) / 65535)
    positions: Floats = np.copysign(np.expm1(np.abs(logs)), logs).astype(np.float32)
    return positions


def _tables(entry: Any, ranged: bool, channels: int) -> Floats:
    """(channels, 256): the value of each byte, from version 1's ranges or from a codebook."""
    if ranged:
        return _lerp(entry, channels, FRACTIONS).astype(np.float32)
    codebook = np.array(entry["codebook"], np.float32)
    if codebook.ndim != 1 or not 2 <= len(codebook) <= 256:
        raise ValueError("a codebook must be a list of 256 numbers")
    if np.isnan(codebook[0]):
        # JSON writes -∞ as null. PlayCanvas puts one even step below the next entry there.
        codebook[0] = codebook[1] - (codebook[-1] - codebook[1]) / 255
    # A byte with no entry makes a broken splat.
    table = np.pad(codebook, (0, 256 - len(codebook)), constant_values=np.nan)
    return np.tile(table, (channels, 1))


def _numbers(entry: Any, key: str) -> NDArray[np.float64]:
    numbers = np.array(entry[key], float)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{key} must hold finite numbers")
    return numbers

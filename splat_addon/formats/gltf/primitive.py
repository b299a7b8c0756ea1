"""The splats of one glTF primitive, as KHR_gaussian_splatting and its drafts store them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...cloud import Cloud
from ...cloud.progress import advance
from ...cloud.surface import colors, constant_sh
from ...cloud.threads import slabs
from ...errors import SplatFileError
from ..decoding import MAX_SH_DEGREE, interleave, normalized
from ..limits import check_count
from ..placing import Piece
from ..spz.reading import Spz
from .container import Accessor, GltfFile, refuse_compression

EXTENSION = "KHR_gaussian_splatting"
SPZ_EXTENSION = f"{EXTENSION}_compression_spz_2"
LINEAR_NOTICE = "Its colours were linear light, and were converted to sRGB."


def sh_names(degree: int) -> list[str]:
    bands = range(degree + 1)
    return [f"SH_DEGREE_{band}_COEF_{index}" for band in bands for index in range(2 * band + 1)]


def holds_splats(primitive: Any) -> bool:
    named = _attributes(primitive).keys() >= {"ROTATION", "SCALE"} and primitive.get("mode") == 0
    return named or EXTENSION in primitive.get("extensions", {})


class Primitive:
    def __init__(self, file: GltfFile, entry: Any) -> None:
        refuse_compression(entry)
        self._entry, self._extension = entry, entry.get("extensions", {}).get(EXTENSION) or {}
        self._spz: Spz | None = None
        self._values: dict[str, Accessor] = {}
        if packed := self._extension.get("extensions", {}).get(SPZ_EXTENSION):
            # Its values are in the node's axes already, and not in SPZ's own.
            self._spz = Spz(file.view(packed["bufferView"]))
            self.count, self._sh_degree = self._spz.count, self._spz.sh_degree
        else:
            self._open_accessors(file)

    def _open_accessors(self, file: GltfFile) -> None:
        indices = _attributes(self._entry)
        self._sh_degree = next(
            degree for degree in range(5) if degree == 4 or sh_names(degree + 1)[-1] not in indices
        )
        sh = sh_names(min(self._sh_degree, MAX_SH_DEGREE))
        widths = {"POSITION": [3], "ROTATION": [4], "SCALE": [3], "OPACITY": [1]}
        widths |= {name: [3] for name in sh}
        if "COLOR_0" in indices and (drafted := {sh[0], "OPACITY"} - indices.keys()):
            widths = {name: each for name, each in widths.items() if name not in drafted}
            widths["COLOR_0"] = [3, 4]
        if missing := [name for name in widths if name not in indices]:
            raise SplatFileError(f"Its splats lack {', '.join(missing)}. Export it again.")
        if "bufferView" not in file.item("accessors", indices["POSITION"]):
            raise SplatFileError("Its splats have no positions, or pack them in an unknown way.")
        self._values = {name: file.accessor(indices[name], *each) for name, each in widths.items()}
        self.count = self._values["POSITION"].count
        if any(accessor.count != self.count for accessor in self._values.values()):
            raise SplatFileError("The attributes of its splats differ in length. Export it again.")
        if "indices" in self._entry:
            picks = file.accessor(self._entry["indices"], 1)
            if "bufferView" not in file.item("accessors", self._entry["indices"]):
                raise ValueError("indices need a bufferView")
            check_count(picks.count)
            self.count, rows = picks.count, picks.whole()[:, 0]
            self._values = {name: each.picked(rows) for name, each in self._values.items()}

    def has_negative_scale(self) -> bool:
        if scales := self._values.get("SCALE"):
            for rows in slabs(self.count, 1 << 18):
                advance(0)
                if (scales.stored(rows) < 0).any():
                    return True
        return False

    def piece(self, log_scales: bool) -> Piece:
        linear = self._extension.get("colorSpace") == "lin_rec709_display"

        def decode(rows: slice, out: Cloud) -> None:
            if self._spz:
                self._spz.decode(rows, out)
            else:
                self._decode(rows, out, log_scales)
            if linear:
                _encode_as_srgb(out)

        piece = Piece(decode, self.count, self._sh_degree, notices=(LINEAR_NOTICE,) * linear)
        match self._entry:
            case {"extras": {"antialiased": True}}:
                return replace(piece, antialiased=True)
        return replace(piece, antialiased=bool(self._spz and self._spz.antialiased))

    def _decode(self, rows: slice, out: Cloud, log_scales: bool) -> None:
        values = self._values
        out.positions[:] = values["POSITION"](rows)
        out.scales[:] = np.exp(values["SCALE"](rows)) if log_scales else values["SCALE"](rows)
        interleave(normalized(values["ROTATION"](rows).T[[3, 0, 1, 2]]), out.rotations)
        if "COLOR_0" in values:
            # Drafts have colour and opacity only here, and some leave its integers unmarked.
            rgba = replace(values["COLOR_0"], normalized=True)(rows)
            out.sh[:, 0] = constant_sh(rgba[:, :3])
            out.opacities[:] = rgba[:, 3] if rgba.shape[1] == 4 else 1
        if "OPACITY" in values:
            out.opacities[:] = values["OPACITY"](rows)[:, 0]
        out.opacities.clip(0, 1, out=out.opacities)
        for index, name in enumerate(sh_names(MAX_SH_DEGREE)):
            if name in values:
                out.sh[:, index] = values[name](rows)


def _attributes(primitive: Any) -> dict[str, Any]:
    """Without the extension's prefix, or the underscore that drafts have in its place."""
    pairs = primitive["attributes"].items()
    drafted = {name[1:]: index for name, index in pairs if name.startswith("_")}
    return drafted | {name.removeprefix(f"{EXTENSION}:"): index for name, index in pairs}


def _encode_as_srgb(cloud: Cloud) -> None:
    """Exact for the base colour. The view-dependent part follows the curve's slope there."""
    sh, linear = cloud.sh, colors(cloud)
    knee = 0.0031308
    power = 1.055 * np.maximum(linear, knee) ** (1 / 2.4)
    sh[:, 0] = constant_sh(np.where(linear > knee, power - 0.055, 12.92 * linear))
    # Near black the curve is too steep for its slope to stand for it.
    sh[:, 1:] *= (1.055 / 2.4 * np.maximum(linear, 0.05) ** (1 / 2.4 - 1))[:, None]

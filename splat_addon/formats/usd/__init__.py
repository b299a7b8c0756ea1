"""USD's ParticleField3DGaussianSplat, through Pixar's `pxr` in a process of its own.

A damaged file can crash that library or make it take all memory, it prints to the console, and
nothing can interrupt it. The arrays pass between the processes as files of floats.
"""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...cloud import Cloud
from ...cloud.progress import advance, part
from ...cloud.threads import slabs
from ...errors import SplatFileError
from ..decoding import interleave, normalized
from ..extent import Extent
from ..format import Format, ReadOptions
from ..placing import Piece, left_out, merged
from ..probe import Probe
from ..turning import Turned
from .child import LAYER_SIGNATURES, SUFFIXES, ask

AXES = {"Y": "RUB", "Z": "RFU"}
MAX_ZIP_BYTES = 2**32 - 1


def _read(path: Path, options: ReadOptions) -> Cloud:
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with part(0, 0.7):
            stage = ask(folder, "read", {"path": str(path.absolute())})
        if not stage["placements"]:
            raise SplatFileError(
                "It is a USD file with no splats. "
                "Use Blender's own File > Import > Universal Scene Description."
            )
        pieces = [_piece(folder / str(index), each) for index, each in enumerate(stage["fields"])]
        placements = ((pieces[index], np.array(matrix)) for index, matrix in stage["placements"])
        with part(0.7, 1):
            cloud = merged(placements, options.axes or AXES.get(stage["up"], AXES["Y"]))
    return replace(cloud, notices=(*cloud.notices, *stage["notices"], *left_out(stage["meshes"])))


def _piece(folder: Path, field: Any) -> Piece:
    files = {name: Extent.of(folder / name) for name in field["widths"]}

    def decode(rows: slice, out: Cloud) -> None:
        values: dict[str, Any] = {
            name: files[name].records(np.dtype([("row", "f4", (width,))]), rows)["row"]
            for name, width in field["widths"].items()
        }
        out.positions[:] = values["positions"]
        out.scales[:] = np.abs(values.get("scales", 1))
        out.opacities[:, None] = np.clip(values.get("opacities", 1), 0, 1)
        xyzw = values.get("orientations", np.array([[0, 0, 0, 1]], np.float32))
        interleave(normalized(xyzw.T[[3, 0, 1, 2]]), out.rotations)
        if "sh" in values:
            stored = values["sh"].reshape(len(out), -1, 3)[:, : out.sh.shape[1]]
            interleave(stored.T, out.sh.transpose(1, 0, 2)[: stored.shape[1]])

    return Piece(decode, field["count"], field["sh_degree"], field["antialiased"])


def _write(path: Path, cloud: Cloud, axes: str) -> list[str]:
    turned = Turned(cloud, axes)
    suffix = "." + path.name.lower().rpartition(".")[2]
    if suffix == ".usdz" and cloud.nbytes + 2**20 > MAX_ZIP_BYTES:
        raise SplatFileError("It would pass the 4 GB that a .usdz can have. Name it *.usdc.")
    field = {
        "sh_degree": cloud.sh_degree,
        "antialiased": bool(cloud.antialiased),
        "offset": turned.offset,
        "extent": turned.bounds(),
    }
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with part(0, 0.4):
            _hand_over(turned, len(cloud), folder)
        with part(0.4, 1):
            ask(folder, "write", {"name": f"scan{suffix}", **field})
        shutil.move(folder / f"scan{suffix}", path, shutil.copyfile)
    return []


def _hand_over(turned: Turned, count: int, folder: Path) -> None:
    for rows in slabs(count):
        slab = turned.slab(rows)
        arrays = {
            "positions": slab.positions,
            "orientations": normalized(slab.rotations.T[[1, 2, 3, 0]]).T,
            "scales": np.abs(slab.scales),
            "opacities": slab.opacities.clip(0, 1),
            "sh": slab.sh,
        }
        for name, values in arrays.items():
            with (folder / name).open("ab") as file:
                file.write(np.ascontiguousarray(values, np.float32).data)
        advance(rows.stop / count)


def _matches(probe: Probe) -> bool:
    packaged = any(name.lower().endswith(SUFFIXES) for name in probe.zip_names[:1])
    return packaged or probe.text.startswith(LAYER_SIGNATURES)


FORMAT = Format(
    key="USD",
    name="USD",
    suffixes=SUFFIXES,
    matches=_matches,
    read=_read,
    write=_write,
    axes=AXES["Y"],
    keeps=frozenset({"antialiased", "offset"}),
)

"""Times reading and writing files, beside Blender's importers and splat-transform."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil, inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from .. import formats
from ..cloud import Cloud
from ..cloud.rows import take
from ..errors import SplatError
from ..formats.extent import Extent
from ..formats.spz.unpacking import gzip_chunks
from .programs import run_program
from .report import Figures, against

# Runs stop once they have taken this long together.
PATIENCE_SECONDS = 3
# The versions that we write.
PEER_OPTIONS = {".spz": ["--spz-version", "3"], ".sog": ["--sog-version", "2"]}


def import_figures(cloud: Cloud, counts: Sequence[int], runs: int) -> Figures:
    """Our operator against Blender's own, for PLY and SPZ."""
    figures: Figures = {}
    for name, ply in scans_of(cloud, counts):
        spz = ply.with_suffix(".spz")
        _convert(ply, spz)
        figures[name] = {"ply": _import(ply, runs), "spz": _import(spz, runs)}
        figures[name]["spz"]["unpacking_alone_ms"] = best(partial(_unpack, spz), runs)
    return figures


def codec_figures(cloud: Cloud, counts: Sequence[int], runs: int, kinds: Sequence[str]) -> Figures:
    """Conversions from PLY and to it: splat-transform decodes nothing that it need not write."""
    figures: Figures = {}
    for name, ply in scans_of(cloud, counts):
        figures[name] = {"ply_read_peak_memory_x": _peak_memory(ply)}
        for kind in kinds:
            packed, back = ply.with_suffix(f".{kind}"), ply.with_name("back.ply")
            figures[name][f"ply_to_{kind}"] = _conversion(ply, packed, runs)
            figures[name][f"{kind}_to_ply"] = _conversion(packed, back, runs)
            figures[name][f"{kind}_read_ms"] = best(partial(formats.read, packed), runs)
    return figures


def scans_of(cloud: Cloud, counts: Sequence[int]) -> Iterator[tuple[str, Path]]:
    """A PLY of each length: the cloud, cut short or repeated side by side."""
    for count in counts:
        copy, rows = np.divmod(np.arange(count), len(cloud))
        scan, side = take(cloud, rows), ceil((count / len(cloud)) ** 0.5)
        spacing = np.ptp(np.quantile(cloud.positions, [0.1, 0.9], axis=0), axis=0).max()
        scan.positions[:, ::2] += spacing * np.column_stack(np.divmod(copy, side))
        with TemporaryDirectory() as folder:
            formats.write(Path(folder, "scan.ply"), scan)
            del scan
            yield f"{count:,} splats", Path(folder, "scan.ply")


def best(work: Callable[[], object], runs: int, before: Callable[[], object] = tuple) -> float:
    """Milliseconds."""
    least, spent = inf, 0.0
    for _ in range(runs):
        before()
        start = perf_counter()
        work()
        seconds = perf_counter() - start
        least, spent = min(least, seconds), spent + seconds
        if spent > PATIENCE_SECONDS:
            break
    return 1000 * least


def _import(path: Path, runs: int) -> Figures:
    import bpy

    from .. import register
    from .final import HAS_OWN_SPLATS

    def milliseconds(group: object, name: str) -> float:
        def load() -> None:
            getattr(group, name)(filepath=str(path))
            bpy.context.evaluated_depsgraph_get()

        empty = partial(bpy.ops.wm.read_homefile, use_empty=True, use_factory_startup=True)
        return best(load, runs, empty)

    register()
    ours = milliseconds(bpy.ops.import_scene, "splat")
    if not HAS_OWN_SPLATS:
        return {"ms": ours}
    theirs = milliseconds(bpy.ops.wm, f"{path.suffix[1:]}_import")
    return {"ms": ours, "blender": against(ours, theirs)}


def _unpack(path: Path) -> int:
    return sum(map(len, gzip_chunks(Extent.of(path))))


def _convert(source: Path, target: Path) -> None:
    formats.write(target, formats.read(source))


def _conversion(source: Path, target: Path, runs: int) -> Figures:
    ours = best(partial(_convert, source, target), runs, partial(target.unlink, missing_ok=True))
    figures: Figures = {
        "ms": ours,
        "bytes": target.stat().st_size,
        "peak_memory_x": _peak_memory(source, target),
    }
    if program := shutil.which("splat-transform"):
        try:
            figures["splat_transform"] = _peer(program, source, target.suffix, ours, runs)
        except SplatError as error:  # it needs a GPU for a SOG's harmonics
            figures["splat_transform"] = str(error)
    return figures


def _peer(program: str, source: Path, suffix: str, ours: float, runs: int) -> Figures:
    """Without its start-up, which is the time that it takes over a single splat."""
    single, target = source.with_stem("single"), source.with_name(f"theirs{suffix}")
    formats.write(single, take(formats.read(source), np.arange(1)))
    start_up, whole = (
        best(
            partial(run_program, [program, "--quiet", *PEER_OPTIONS.get(suffix, []), each, target]),
            count,
            partial(target.unlink, missing_ok=True),
        )
        for each, count in ((single, 2), (source, runs))
    )
    return {**against(ours, whole - start_up), "bytes": target.stat().st_size}


def _peak_memory(*paths: Path) -> float | str:
    """Of reading the first and writing any second, as a multiple of the cloud."""
    if sys.platform != "linux":
        return "only on Linux"
    return float(run_program([sys.executable, "-m", f"{__package__}.file_memory", *paths]))

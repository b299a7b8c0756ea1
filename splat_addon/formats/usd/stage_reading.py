"""Finds a stage's splats and where they stand, and hands their arrays over as files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom

from ...cloud import Matrix
from ...errors import SplatFileError
from ..limits import check_count
from ..placing import check_placements
from .layers import Layers
from .schema import ANTIALIASED, ATTRIBUTES, PRIM_TYPE, SH_DEGREE

FIRST = Usd.TimeCode.EarliestTime()
WITH_INSTANCES = Usd.TraverseInstanceProxies()


def read(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    layers = Layers(Path(request["path"]), folder)
    stage, notices = layers.stage(), layers.notices
    numbers: dict[Any, int] = {}
    fields: list[dict[str, Any]] = []
    placements: list[tuple[int, Any]] = []
    count = 0
    for prim, matrix in _placed(stage.GetPseudoRoot(), np.eye(4), ()):
        source = prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim
        if source not in numbers:
            numbers[source] = len(fields)
            fields.append(_hand_over(source, folder / str(len(fields)), notices))
        placements.append((numbers[source], matrix.tolist()))
        check_count(count := count + fields[numbers[source]]["count"])
        check_placements(len(placements))
    if stage.GetCompositionErrors():
        notices.add("Some of its references lead nowhere, so splats may be missing.")
    return {
        "up": UsdGeom.GetStageUpAxis(stage),
        "fields": fields,
        "placements": placements,
        "meshes": sum(prim.GetTypeName() == "Mesh" for prim in stage.Traverse()),
        "notices": sorted(notices),
    }


def _placed(root: Any, above: Matrix, instancers: tuple[Any, ...]) -> Iterator[tuple[Any, Matrix]]:
    """Each visible field at or below `root`, with its world matrix."""
    pending = [(root, above)]
    while pending:
        prim, matrix = pending.pop()
        if _hidden(prim):
            continue
        if xformable := UsdGeom.Xformable(prim):
            # USD multiplies row vectors.
            local = np.array(xformable.GetLocalTransformation(FIRST)).T
            matrix = local if xformable.GetResetXformStack() else matrix @ local
        if prim.IsA(UsdGeom.PointInstancer):
            if prim not in instancers:
                yield from _scattered(prim, matrix, (*instancers, prim))
            continue
        if prim.GetTypeName() == PRIM_TYPE:
            yield prim, matrix
        pending += [(child, matrix) for child in prim.GetFilteredChildren(WITH_INSTANCES)[::-1]]


def _hidden(prim: Any) -> bool:
    imageable = UsdGeom.Imageable(prim)
    return bool(imageable) and (
        imageable.GetVisibilityAttr().Get(FIRST) == "invisible"
        or imageable.GetPurposeAttr().Get() in ("guide", "proxy")
    )


def _scattered(prim: Any, matrix: Matrix, within: tuple[Any, ...]) -> Iterator[tuple[Any, Matrix]]:
    instancer = UsdGeom.PointInstancer(prim)
    prototypes = map(prim.GetStage().GetPrimAtPath, instancer.GetPrototypesRel().GetTargets())
    contents = [_limited(_placed(each, np.eye(4), within)) if each else [] for each in prototypes]
    if not any(contents):
        return
    poses = instancer.ComputeInstanceTransformsAtTime(
        FIRST, FIRST, instancer.ExcludeProtoXform, instancer.IgnoreMask
    )
    shown = instancer.ComputeMaskAtTime(FIRST) or [True] * len(poses)
    indices = instancer.GetProtoIndicesAttr().Get(FIRST) or []
    for pose, index, visible in zip(poses, indices, shown, strict=False):
        for field, local in contents[index] if visible else ():
            yield field, matrix @ np.array(pose).T @ local


def _limited[T](items: Iterator[T]) -> list[T]:
    kept = []
    for item in items:
        kept.append(item)
        check_placements(len(kept))
    return kept


def _hand_over(prim: Any, folder: Path, notices: set[str]) -> dict[str, Any]:
    degree = prim.GetAttribute(SH_DEGREE).Get(FIRST)
    degree = 3 if degree is None else degree
    if not isinstance(degree, int) or not 0 <= degree <= 16:
        raise SplatFileError(f"Its spherical harmonics have the degree {degree!r:.20}.")
    widths = {"positions": 3, "orientations": 4, "scales": 3, "opacities": 1}
    widths["sh"] = 3 * (degree + 1) ** 2
    count = len(_floats(prim, "positions")) // 3
    folder.mkdir()
    for name, width in list(widths.items()):
        values = _floats(prim, name)
        if len(values) >= count * width:
            values[: count * width].tofile(folder / name)
            continue
        del widths[name]
        if len(values):
            notices.add(f"Its {ATTRIBUTES[name]} are too few for its splats, and were not used.")
    return {
        "count": count,
        "sh_degree": degree if count and "sh" in widths else 0,
        "widths": widths,
        "antialiased": prim.GetCustomDataByKey(ANTIALIASED) is True,
    }


def _floats(prim: Any, name: str) -> NDArray[np.float32]:
    """Flat, with quaternions as xyzw. Each attribute has a twin of half floats, ending in h."""
    for twin in (ATTRIBUTES[name], f"{ATTRIBUTES[name]}h"):
        if (attribute := prim.GetAttribute(twin)) and (values := attribute.Get(FIRST)):
            try:
                return np.asarray(memoryview(values), np.float32).ravel()
            except (TypeError, ValueError) as error:
                raise SplatFileError(f"Its {twin} are not an array of numbers.") from error
    return np.zeros(0, np.float32)

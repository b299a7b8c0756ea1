"""Makes a stage of one field from the arrays that were handed over as files."""

from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdUtils, Vt

from ...errors import SplatFileError
from .schema import ANTIALIASED, ATTRIBUTES, PRIM_TYPE, SH_DEGREE

TYPES = Sdf.ValueTypeNames
ARRAYS = {
    "positions": (TYPES.Point3fArray, Vt.Vec3fArray, (-1, 3)),
    "orientations": (TYPES.QuatfArray, Vt.QuatfArray, (-1, 4)),
    "scales": (TYPES.Float3Array, Vt.Vec3fArray, (-1, 3)),
    "opacities": (TYPES.FloatArray, Vt.FloatArray, (-1,)),
    "sh": (TYPES.Float3Array, Vt.Vec3fArray, (-1, 3)),
}


def write(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    target = folder / request["name"]
    layer = target.with_suffix(".usdc") if target.suffix == ".usdz" else target
    stage = Usd.Stage.CreateNew(str(layer))
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    prim = stage.DefinePrim("/Splats", PRIM_TYPE)
    stage.SetDefaultPrim(prim)
    for name, (kind, array, shape) in ARRAYS.items():
        values = array.FromNumpy(np.memmap(folder / name, np.float32, "r").reshape(shape))
        prim.CreateAttribute(ATTRIBUTES[name], kind, custom=False).Set(values)
        (folder / name).unlink()
    _describe(prim, request)
    if not stage.GetRootLayer().Save() or not (
        layer == target or UsdUtils.CreateNewUsdzPackage(str(layer), str(target))
    ):
        raise SplatFileError("The USD library cannot write it.")
    return {}


def _describe(prim: Any, request: dict[str, Any]) -> None:
    degree = prim.CreateAttribute(SH_DEGREE, TYPES.Int, False, Sdf.VariabilityUniform)
    degree.Set(request["sh_degree"])
    coefficients = prim.GetAttribute(ATTRIBUTES["sh"])
    coefficients.SetMetadata("elementSize", (request["sh_degree"] + 1) ** 2)
    coefficients.SetMetadata("interpolation", UsdGeom.Tokens.vertex)
    extent = Vt.Vec3fArray([Gf.Vec3f(*corner) for corner in request["extent"]])
    prim.CreateAttribute("extent", TYPES.Float3Array, custom=False).Set(extent)
    if request["antialiased"]:
        prim.SetCustomDataByKey(ANTIALIASED, True)
    if any(request["offset"]):
        UsdGeom.Xformable(prim).AddTranslateOp().Set(Gf.Vec3d(*request["offset"]))

"""Bakes an object's transform into its splats."""

from typing import Any

from mathutils import Matrix

from ...cloud import Cloud
from ...errors import SplatError
from .. import storage
from ..editing import animated_paths, check_editable, is_shared
from ..files.applied import note_applied

CHANNELS = ("location", "rotation", "scale")


def basis_without(
    obj: Any, location: bool = True, rotation: bool = True, scale: bool = True
) -> Any:
    """What is left of the object's own transform once these parts are baked."""
    check_editable(obj, obj.data)
    moved = any(path.removeprefix("delta_").startswith(CHANNELS) for path in animated_paths(obj))
    if moved or any(x.enabled and x.type != "CHILD_OF" for x in obj.constraints):
        raise SplatError(
            f"{obj.name} is moved by keyframes, drivers or constraints, which would act twice."
        )
    if not obj.matrix_basis.determinant():
        raise SplatError(f"{obj.name} has a scale of 0, which would flatten its splats for good.")
    parts = zip(obj.matrix_basis.decompose(), (location, rotation, scale), strict=True)
    return Matrix.LocRotScale(*(None if baked else part for part, baked in parts))


def matrix_to_bake(obj: Any, basis: Any) -> Any:
    """What the splats must go through to stay in place under a new `matrix_basis`."""
    return basis.inverted() @ obj.matrix_basis


def take_baked(obj: Any, cloud: Cloud, basis: Any) -> None:
    """Gives an object its splats after that matrix, and leaves its children where they are."""
    replace_splats(obj, cloud)
    baked, obj.matrix_basis = matrix_to_bake(obj, basis), basis
    note_applied(obj.data, baked)
    for child in obj.children:
        child.matrix_parent_inverse = baked @ child.matrix_parent_inverse


def replace_splats(obj: Any, cloud: Cloud, rows: Any = None) -> None:
    """Other objects that share its data keep the old splats."""
    if is_shared(obj.data):
        obj.data = obj.data.copy()
    storage.rewrite(obj, cloud, rows)

"""The entries of `object.splats.crops`."""

from collections.abc import Iterable
from secrets import randbits
from typing import TYPE_CHECKING, Any, Literal

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from .common import LIVE, OVERRIDABLE

LINK = "splat_crop_link"
"""A custom property, because a driver on a setting is invalid wherever the add-on is off."""
LINK_PATH = f'["{LINK}"]'
KEEP_ITEMS = [
    ("INSIDE", "Inside", "Keep what is inside this crop or another such one", 0),
    ("OUTSIDE", "Outside", "Cut away what is inside this crop", 1),
]
SOFTNESS = "How far in from the shape's side the splats fade. 1 reaches its middle"

at_home: set[int] = set()
"""The uids of the crops' empties that have been seen in a collection."""


def _is_empty(_crop: Any, obj: Any) -> bool:
    return bool(obj.type == "EMPTY")


def link_crops(settings: Any) -> None:
    """Makes the scan depend on its crops, by a driver that drives nothing.

    A pointer alone is no dependency, and Blender does not evaluate a hidden object without one.
    """
    scan = settings.id_data
    scan[LINK] = 0.0
    scan.driver_remove(LINK_PATH)
    if not (shapes := [each.object for each in settings.crops if each.object]):
        del scan[LINK]
    else:
        scan.id_properties_ui(LINK).update(description="Its driver ties the scan to its crops")
        driver = scan.driver_add(LINK_PATH).driver
        driver.type = "SUM"
        for shape in shapes:
            variable = driver.variables.new()
            variable.type, variable.targets[0].id = "TRANSFORMS", shape


def lacks_link(settings: Any) -> bool:
    scan, animation = settings.id_data, settings.id_data.animation_data
    is_linked = LINK in scan and animation and animation.drivers.find(LINK_PATH)
    return not is_linked and any(crop.object for crop in settings.crops)


def renew_id(obj: Any) -> None:
    """Only its duplicates will have the same one."""
    obj.splats.crop_id = randbits(30) + 1


def _object_chosen(crop: Any, _context: Any) -> None:
    link_crops(crop.id_data.splats)
    renew_id(crop.id_data)
    note_homes([crop])


def is_homeless(shape: Any) -> bool:
    """Whether it is the file's own, and in no collection."""
    return not (shape.library or shape.override_library or shape.users_collection)


def note_homes(crops: Iterable[Any]) -> None:
    shapes = (crop.object for crop in crops if crop.object)
    at_home.update(x.session_uid for x in shapes if x.session_uid in at_home or x.users_collection)


class SplatCrop(bpy.types.PropertyGroup):
    """Keyframes name an entry by its number, so one that is removed only loses its object."""

    if TYPE_CHECKING:
        object: Any
        enabled: bool
        keep: Literal["INSIDE", "OUTSIDE"]
        softness: float
    else:
        object: PointerProperty(
            name="Object",
            description="The empty that crops: as a sphere if it is displayed as one, or else as "
            "a box. Clear this to remove the crop",
            type=bpy.types.Object,
            poll=_is_empty,
            update=_object_chosen,
            override=OVERRIDABLE,
        )
        enabled: BoolProperty(name="Enabled", description="Use this crop", default=True, **LIVE)
        keep: EnumProperty(
            name="Keep", description="Which side of the shape stays", items=KEEP_ITEMS, **LIVE
        )
        softness: FloatProperty(
            name="Soft Edge", description=SOFTNESS, min=0, max=1, subtype="FACTOR", **LIVE
        )

    @property
    def exists(self) -> bool:
        """Deleting an object that a property points to only takes it out of its collections.

        One that a script appended with its scan, or that was made local, never was in any.
        """
        if (shape := self.object and self.object.original) is None:
            return False
        return shape.session_uid not in at_home or not is_homeless(shape)

"""The first pass: from stored or generated splats to shapes on the screen, with their sort keys."""

from dataclasses import dataclass, field

import numpy as np

from .camera import Camera
from .chain import table_name
from .collection import Collection
from .constants import frame_rows
from .devices import Binding, Buffer, Device
from .drawables import Drawable, Subset, stored
from .functions import Use
from .order import Order
from .placement import numbers_of
from .programs import Variant, working_stage
from .scratch import Scratch
from .settings import Settings

EMPTY_BOX = 0xFFFF


@dataclass(frozen=True)
class Projection:
    """One slot for each splat of a collection; see shaders/projected.lib.glsl and box.lib.glsl."""

    variant: Variant
    memory: dict[str, Binding]
    """What shaders/fetch.lib.glsl reads. The second eye's slots follow the first's."""
    boxes: Buffer
    """Round what either eye sees."""
    unsorted: Order
    errors: dict[str, None] = field(default_factory=dict)
    """The messages of the functions that were left out, in order."""

    def bindings(self, eye: int) -> dict[str, Binding]:
        return {**self.memory, "u_eye": eye, "u_first_slot": eye * self.unsorted.most}

    def read_visible_count(self) -> int:
        return int(np.count_nonzero(self.boxes.read(self.unsorted.most) != EMPTY_BOX))


def project(
    scratch: Scratch,
    collection: Collection,
    camera: Camera,
    settings: Settings,
    *,
    keep_unseen: bool = False,
    portable: bool = False,
) -> Projection:
    """With `keep_unseen`, splats outside the view get valid keys too, for later cameras."""
    device, count = scratch.device, collection.count
    variant = Variant(settings.method_for(camera), len(camera.eyes), portable)
    device.check_count(count, variant.eyes)
    projection = _allocate(scratch, variant, count)
    placement = collection.placement(device) if count else None
    scratch.constants.update(frame_rows(camera, settings, placement))
    if placement is None:
        return projection

    bindings: dict[str, Binding] = {
        **projection.memory,
        "pairs": projection.unsorted.pairs,
        "boxes": projection.boxes,
        "records": placement.records,
        "u_key_bits": settings.key_bits,
        "u_keep_unseen": int(keep_unseen),
    }
    if settings.modifiers:
        bindings["view_values"] = scratch.values(numbers_of(settings.modifiers))
    # A fragment shader writes only its own element, so there each eye takes a pass.
    passes = range(variant.eyes) if portable else [-1]
    end, first_record = count, 0
    for run in placement.runs:
        drawable, uses = run.drawable, run.instances[0].look.uses
        is_blank = stored(drawable) is None
        shader, errors = working_stage(device, variant, uses, settings.modifiers, is_blank)
        projection.errors.update(dict.fromkeys(errors))
        slots = drawable.count * len(run.instances)
        listed_from = drawable.data.count if isinstance(drawable, Subset) else 0
        own: dict[str, Binding] = {
            **_drawable_bindings(scratch, drawable),
            **table_bindings(device, (*uses, *settings.modifiers)),
            "u_run": (end - 1, drawable.count, first_record, listed_from),
        }
        for eye in passes:
            first = end - slots + max(eye, 0) * count
            device.map(
                shader, first, slots, portable=portable, u_eyes=(count, eye), **bindings, **own
            )
        end -= slots
        first_record += len(run.instances)
    return projection


def table_bindings(device: Device, uses: tuple[Use, ...]) -> dict[str, Binding]:
    return {
        table_name(place, number): table.buffer(device)
        for place, use in enumerate(uses)
        for number, table in enumerate(use.tables)
    }


def _allocate(scratch: Scratch, variant: Variant, count: int) -> Projection:
    keyed = scratch.room_for(count)
    room = keyed * variant.eyes
    names = ("shapes", "tints", *(("maps_uv", "maps_vw") if variant.defines else ()))
    if variant.portable:
        # All are then targets of one framebuffer, which Blender takes to be of one size.
        keyed = room = max(room, *map(scratch.length, (*names, "pairs", "boxes")))
    memory: dict[str, Binding] = {name: scratch.buffer(name, "uvec4", room) for name in names}
    memory["frame_rows"] = scratch.constants
    pairs = scratch.buffer("pairs", "uvec2", keyed)
    unsorted = Order(pairs, scratch.number("count", count), count)
    return Projection(variant, memory, scratch.buffer("boxes", "uint", keyed), unsorted)


def _drawable_bindings(scratch: Scratch, drawable: Drawable) -> dict[str, Binding]:
    """What a shader does not read must be bound all the same."""
    data, unread = stored(drawable), scratch.buffer("unread", "uvec4", 1)
    buffers = [data.heads, data.tails, *data.sh_parts] if data else []
    return {
        **dict(zip(("heads", "tails", "sh0", "sh1", "sh2"), buffers + [unread] * 5, strict=False)),
        "indices": drawable.indices if isinstance(drawable, Subset) else scratch.number("zero", 0),
    }

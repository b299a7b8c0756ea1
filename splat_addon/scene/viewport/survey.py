"""What a viewport shows, looked up again only when the scene has changed."""

from collections.abc import Hashable
from typing import Any

import bpy

from ...render import Collection
from ..changes import changes
from ..gather import Gatherer, Source
from ..visibility import hidden_types
from .boxes import Boxes, world_corners

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "GREASEPENCIL"}


class Survey:
    """The regions of a Quad View share one."""

    def __init__(self, device: Any) -> None:
        self._gatherer = Gatherer(device)
        self.state: Hashable = None
        """Changes whenever anything else here may have."""
        self.boxes = Boxes(*[world_corners([], [])] * 3)
        self.has_selected_scan = False

    @property
    def collection(self) -> Collection:
        return self._gatherer.last

    def refresh(
        self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None = None
    ) -> None:
        state = (
            changes.scene,
            depsgraph.as_pointer(),
            space and (space.local_view is None, space.use_local_collections, *hidden_types(space)),
        )
        if state != self.state:
            self._walk(depsgraph, space)
            self.state = state

    def _walk(self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None) -> None:
        scans, unselected, selected = kinds = tuple[tuple[list[Any], list[Any]], ...](
            ([], []) for _ in range(3)
        )
        known: dict[Hashable, Any] = {}
        self.has_selected_scan = False
        for entry, name, source in self._gatherer.walk(depsgraph, space):
            if name not in known:
                obj = entry.object
                if source:
                    known[name] = scans, _bounds(obj, source)
                    self.has_selected_scan |= source.look.mask
                elif obj.type in SURFACE_TYPES:
                    owner = (entry.parent or obj).original
                    chosen = owner.select_get(view_layer=depsgraph.view_layer)
                    known[name] = selected if chosen else unselected, _bounds(obj, None)
                else:
                    known[name] = None
            if found := known[name]:
                (bounds, matrices), box = found
                bounds.append(box)
                matrices.append(entry.matrix_world.copy())
        self.boxes = Boxes(*(world_corners(*kind) for kind in kinds))


def _bounds(obj: Any, source: Source | None) -> list[list[float]]:
    reach = source.claim.upload.reach if source else 0
    box = obj.bound_box
    return [[value - reach for value in box[0]], [value + reach for value in box[6]]]

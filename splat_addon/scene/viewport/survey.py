"""What a viewport shows, looked up again only as far as the scene has changed."""

from collections.abc import Hashable
from typing import Any

import bpy
import numpy as np

from ...cloud import Floats
from ...render import Collection
from ..changes import changes
from ..gather import Gatherer, Name, draws_splats
from ..looks.styling import Styled
from ..visibility import hidden_types
from .boxes import Boxes, world_corners

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "GREASEPENCIL"}
MOST_FOLLOWED = 64
"""When more objects change at once, a walk is quicker than finding each."""
SCANS, UNSELECTED, SELECTED = KINDS = range(3)

type Bounds = list[list[float]]


class Group:
    """Boxes of one kind. Those of instances stay as they are until the next walk."""

    def __init__(self, instances: list[tuple[Bounds, Any]], objects: list[tuple[Bounds, Any]]):
        self._instances = world_corners(*_columns(instances))
        self.bounds, self.matrices = _columns(objects)

    def corners(self) -> Floats:
        return np.concatenate([self._instances, world_corners(self.bounds, self.matrices)])


class Survey:
    """The regions of a Quad View share one."""

    def __init__(self, device: Any) -> None:
        self.state: Hashable = None
        """Changes whenever anything else here may have."""
        self.has_selected_scan = False
        self._gatherer = Gatherer(device)
        self._stamp = 0
        self._filter: Hashable = None
        self._groups = [Group([], []) for _ in KINDS]
        self._rows: dict[int, tuple[int, int]] = {}
        """By uid, each object's kind, and its row in that group."""
        self._instancing: set[int] = set()
        """The uids of the objects that have instances or are instanced."""
        self.boxes = self._boxes()

    @property
    def collection(self) -> Collection:
        return self._gatherer.last

    def refresh(
        self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None = None
    ) -> None:
        shown = (
            depsgraph.as_pointer(),
            space and space.overlay.show_overlays,
            space and (space.local_view is None, space.use_local_collections, *hidden_types(space)),
        )
        if (changes.scene, shown) == self.state:
            return
        changed = changes.objects_since(self._stamp) if shown == self._filter else None
        if changed is None or not self._follow_all(depsgraph, space, changed):
            self._walk(depsgraph, space)
        self.boxes = self._boxes()
        self._stamp, self._filter = self.state = changes.scene, shown

    def _boxes(self) -> Boxes:
        return Boxes(*(group.corners() for group in self._groups))

    def _follow_all(
        self, depsgraph: bpy.types.Depsgraph, space: Any, changed: dict[int, str]
    ) -> bool:
        return len(changed) <= MOST_FOLLOWED and all(
            self._follow(depsgraph, space, uid, depsgraph.objects.get(name))
            for uid, name in changed.items()
        )

    def _follow(self, depsgraph: bpy.types.Depsgraph, space: Any, uid: int, obj: Any) -> bool:
        """Takes in one object's change, if that needs no walk."""
        if obj is None or obj.original.session_uid != uid or obj.is_instancer:
            return False
        if uid in self._instancing:
            return False
        if uid not in self._rows:
            return obj.type not in SURFACE_TYPES
        kind, row = self._rows[uid]
        styled = self._gatherer.follow(depsgraph, obj, space) if kind == SCANS else None
        if styled is None and (kind == SCANS or draws_splats(obj, depsgraph.mode)):
            return False
        self._groups[kind].bounds[row] = _bounds(obj, styled)
        self._groups[kind].matrices[row] = obj.matrix_world
        return True

    def _walk(self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None) -> None:
        instances: list[list[Any]] = [[] for _ in KINDS]
        objects: list[list[Any]] = [[] for _ in KINDS]
        known: dict[Name, tuple[int, Bounds] | None] = {}
        rows, instancing = {}, set[int]()
        self.has_selected_scan = False
        for entry, name, styled in self._gatherer.walk(depsgraph, space):
            if name not in known:
                known[name] = _classify(depsgraph, entry, styled)
                self.has_selected_scan |= bool(styled and styled.look.mask)
            if is_instance := entry.is_instance:
                instancing.update(name[:2])
            if (found := known[name]) is None:
                continue
            kind, bounds = found
            if is_instance:
                instances[kind].append((bounds, entry.matrix_world.copy()))
            else:
                rows[name[1]] = kind, len(objects[kind])
                objects[kind].append((bounds, entry.matrix_world.copy()))
        self._groups = list(map(Group, instances, objects))
        self._rows, self._instancing = rows, instancing


def _classify(
    depsgraph: bpy.types.Depsgraph, entry: Any, styled: Styled | None
) -> tuple[int, Bounds] | None:
    obj = entry.object
    if styled:
        return SCANS, _bounds(obj, styled)
    if obj.type not in SURFACE_TYPES:
        return None
    selected = (entry.parent or obj).original.select_get(view_layer=depsgraph.view_layer)
    return SELECTED if selected else UNSELECTED, _bounds(obj, None)


def _bounds(obj: Any, styled: Styled | None) -> Bounds:
    reach = styled.reach if styled else 0
    box = obj.bound_box
    return [[value - reach for value in box[0]], [value + reach for value in box[6]]]


def _columns(boxes: list[tuple[Bounds, Any]]) -> tuple[Floats, Floats]:
    bounds = np.array([bounds for bounds, _ in boxes], np.float32)
    return bounds, np.array([matrix for _, matrix in boxes], np.float32)

"""Turns a depsgraph, the viewport's or a render's, into a Collection."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import bpy

from ..render import Blank, Collection, Instance, Look, Settings, SplatData
from . import handover, storage
from .cache import Claim, cache, source_key
from .changes import changes
from .edit_mode import viewport_key
from .extras import TRACED
from .looks.attached import forget_closed_viewports
from .looks.styling import Styled, Stylist, view_modifiers
from .settings import camera_settings, object_settings, overrides, scene_settings
from .visibility import is_indirect, visible_instances

KEEPS_SPLATS = "splats_unchanged"
"""A custom property that marks a node group of ours as leaving every splat as it is."""

AS_THEY_ARE = (
    *("sorter", "rasterizer", "projection", "order"),
    *("max_deviation", "least_alpha", "falloff", "sh_degree"),
)
"""The scene's settings that are the renderer's by the same name."""

type Name = tuple[int, int, int]
"""Of a geometry within one walk: the uids of its owner and its object, and if it is an
instance, its address."""


class Gatherer:
    """Keeps its instances and its collection from one walk to the next, where it can."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._instances: dict[Hashable, Instance] = {}
        self._pairs: list[tuple[SplatData | Blank, Instance]] = []
        self._collection = Collection([])
        self.errors: list[str] = []
        """Of the effects that the last walk left out."""

    def collection(
        self,
        depsgraph: bpy.types.Depsgraph,
        space: bpy.types.SpaceView3D | None = None,
        scene: Any = None,
    ) -> Collection:
        """Every visible scan and instance; with a `space`, those that this viewport shows.

        `scene` is the user's, where the depsgraph is a helper's.
        """
        for _ in self.walk(depsgraph, space, scene):
            pass
        return self._collection

    @property
    def last(self) -> Collection:
        """The collection of the last walk that ran to its end."""
        return self._collection

    def walk(
        self, depsgraph: bpy.types.Depsgraph, space: bpy.types.SpaceView3D | None, scene: Any = None
    ) -> Iterator[tuple[Any, Name, Styled | None]]:
        """Yields each visible instance, a name for its geometry, and its look if we draw it."""
        known: dict[Hashable, Styled | None] = {}
        shown: defaultdict[int, list[Claim]] = defaultdict(list)
        ordinals: defaultdict[Hashable, int] = defaultdict(int)
        instances: dict[Hashable, Instance] = {}
        pairs, stylist = [], Stylist(depsgraph, scene or depsgraph.scene, space)
        for entry, obj, owner in visible_instances(depsgraph, space):
            uid = obj.original.session_uid
            address = obj.data.as_pointer() if entry.is_instance else 0
            name = owner.original.session_uid, uid, address
            if name not in known:
                known[name] = self._style(stylist, obj, owner)
                shown[uid].extend([found.claim] if (found := known[name]) else [])
            if styled := known[name]:
                data = styled.data
                family = name[0], uid, id(data)
                ordinals[family] += 1
                key = family, ordinals[family]
                instances[key] = self._place(key, entry.matrix_world.copy(), styled.look)
                pairs.append((data, instances[key]))
            yield entry, name, styled
        for uid, claims in shown.items():
            cache.hold(uid, claims)
        self._instances = instances
        self.errors = [error for x in known.values() if x for error in x.errors]
        if pairs != self._pairs:
            self._pairs, self._collection = pairs, Collection(pairs)

    def follow(
        self, depsgraph: bpy.types.Depsgraph, obj: Any, space: bpy.types.SpaceView3D | None = None
    ) -> Styled | None:
        """Updates a scan that has no instances. None if it has changed too much for that."""
        styled = self._style(Stylist(depsgraph, depsgraph.scene, space), obj, obj)
        if styled is None:
            return None
        uid = obj.original.session_uid
        instance = self._instances.get(((uid, uid, id(styled.data)), 1))
        if instance is None:
            return None
        cache.hold(uid, [styled.claim])
        instance.place(obj.matrix_world, styled.look)
        return styled

    def _place(self, key: Hashable, matrix: Any, look: Look) -> Instance:
        instance = self._instances.get(key)
        if instance is None:
            return Instance(matrix, look)
        instance.place(matrix, look)
        return instance

    def _style(self, stylist: Stylist, obj: Any, owner: Any) -> Styled | None:
        depsgraph = stylist.depsgraph
        if not draws_splats(obj, depsgraph.mode):
            return None
        if depsgraph.mode == "RENDER" and stylist.scene.render.engine == "CYCLES":
            # A scan's own ray visibility is off, to hide its points.
            is_seen = owner.visible_camera or storage.holds_splats(owner.original.data)
            if not is_seen or is_indirect(owner, depsgraph):
                return None
        return stylist.style(obj, owner, cache.fetch(self._device, obj.data, _key(depsgraph, obj)))


def draws_splats(obj: Any, mode: str = "RENDER") -> bool:
    """Whether an object, evaluated in this kind of depsgraph, has splats that are ours to draw."""
    # Asking for a viewport mesh's data makes the CPU subdivide what the GPU otherwise would.
    original = obj.original
    is_points = "POINTCLOUD" in (obj.type, original.type)
    if mode == "VIEWPORT" and not (is_points or storage.holds_splats(original.data)):
        return False
    data = obj.data
    return (
        storage.holds_splats(data)
        and storage.count(data) > 0
        and TRACED not in data.attributes
        and (handover.is_muted(data) or object_settings(original).enabled)
    )


def render_settings(
    scene: Any, passes: bool = False, camera: Any = None, space: Any = None
) -> Settings:
    """The scene's, under those of the camera object that is looked through, and of the viewport."""
    settings = scene_settings(scene)
    values = {name: getattr(settings, name) for name in (*AS_THEY_ARE, *overrides.NAMES)}
    if camera is not None and camera.type == "CAMERA":
        values |= camera_settings(camera.data).overrides
    if space is not None:
        forget_closed_viewports()
    modifiers = view_modifiers(scene, space)
    return Settings(key_bits=int(settings.key_bits), passes=passes, modifiers=modifiers, **values)


def _key(depsgraph: bpy.types.Depsgraph, obj: Any) -> Hashable | None:
    """What tells this geometry from any other without reading it, if anything does."""
    original = obj.original
    rendering = depsgraph.mode == "RENDER"
    if isinstance(original.data, bpy.types.PointCloud) and not _is_modified(obj, rendering):
        if not rendering:
            return viewport_key(obj)
        return source_key(original.data) if changes.is_followed(original.data) else None
    if rendering:
        return None
    return "result", original.session_uid, changes.geometry(original), obj.data.as_pointer()


def _is_modified(obj: Any, rendering: bool) -> bool:
    return any(
        (modifier.show_render if rendering else modifier.show_viewport)
        and KEEPS_SPLATS not in (getattr(modifier, "node_group", None) or ())
        for modifier in obj.modifiers
    )

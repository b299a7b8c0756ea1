"""Turns a depsgraph, the viewport's or a render's, into a Collection."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from ..render import Collection, Instance, Look, Settings, SplatData
from . import handover, storage
from .cache import Claim, cache, source_key
from .changes import changes
from .settings import object_settings, scene_settings
from .visibility import is_holdout, is_indirect, visible_instances

KEEPS_SPLATS = "splats_unchanged"
"""A custom property that marks a node group of ours as leaving every splat as it is."""

type Name = tuple[int, int, int]
"""Of a geometry within one walk: the uids of its owner and its object, and if it is an
instance, its address."""


@dataclass(frozen=True)
class Source:
    """What all instances of one geometry, under one visible object, have in common."""

    claim: Claim
    look: Look


class Gatherer:
    """Keeps its instances and its collection from one walk to the next, where it can."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._instances: dict[Hashable, Instance] = {}
        self._pairs: list[tuple[SplatData, Instance]] = []
        self._collection = Collection([])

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
    ) -> Iterator[tuple[Any, Name, Source | None]]:
        """Yields each visible instance, a name for its geometry, and its source if we draw it."""
        sources: dict[Hashable, Source | None] = {}
        shown: defaultdict[int, list[Claim]] = defaultdict(list)
        ordinals: defaultdict[Hashable, int] = defaultdict(int)
        instances: dict[Hashable, Instance] = {}
        pairs, scene = [], scene or depsgraph.scene
        for entry, obj, owner in visible_instances(depsgraph, space):
            uid = obj.original.session_uid
            address = obj.data.as_pointer() if entry.is_instance else 0
            name = owner.original.session_uid, uid, address
            if name not in sources:
                sources[name] = self._source(depsgraph, scene, obj, owner)
                shown[uid].extend([found.claim] if (found := sources[name]) else [])
            if source := sources[name]:
                data = source.claim.upload.data
                family = name[0], uid, id(data)
                ordinals[family] += 1
                key = family, ordinals[family]
                instances[key] = self._place(key, entry.matrix_world.copy(), source.look)
                pairs.append((data, instances[key]))
            yield entry, name, source
        for uid, claims in shown.items():
            cache.hold(uid, claims)
        self._instances = instances
        if pairs != self._pairs:
            self._pairs, self._collection = pairs, Collection(pairs)

    def follow(self, depsgraph: bpy.types.Depsgraph, obj: Any) -> Source | None:
        """Updates a scan that has no instances. None if it has changed too much for that."""
        source = self._source(depsgraph, depsgraph.scene, obj, obj)
        if source is None:
            return None
        uid = obj.original.session_uid
        instance = self._instances.get(((uid, uid, id(source.claim.upload.data)), 1))
        if instance is None:
            return None
        cache.hold(uid, [source.claim])
        instance.place(obj.matrix_world, source.look)
        return source

    def _place(self, key: Hashable, matrix: Any, look: Look) -> Instance:
        instance = self._instances.get(key)
        if instance is None:
            return Instance(matrix, look)
        instance.place(matrix, look)
        return instance

    def _source(self, depsgraph: Any, scene: Any, obj: Any, owner: Any) -> Source | None:
        if not draws_splats(obj, depsgraph.mode):
            return None
        rendering = depsgraph.mode == "RENDER"
        if rendering and scene.render.engine == "CYCLES" and is_indirect(owner, depsgraph):
            return None
        claim = cache.fetch(self._device, obj.data, _key(depsgraph, obj))
        # An instance's object is a temporary copy: settings first made on it would never be freed.
        settings = object_settings(obj.original.evaluated_get(depsgraph))
        if rendering:
            mask = settings.mask or object_settings(owner).mask
            holdout = obj.is_holdout or is_holdout(owner, depsgraph)
        else:
            # The viewport outlines its mask.
            mask, holdout = owner.original.select_get(view_layer=depsgraph.view_layer), False
        look = Look(settings.sh_degree, settings.opacity, settings.antialiased, mask, holdout)
        return Source(claim, look)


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
        and (handover.is_muted(data) or object_settings(original).enabled)
    )


def render_settings(scene: Any, passes: bool = False) -> Settings:
    settings = scene_settings(scene)
    return Settings(settings.sorter, settings.rasterizer, int(settings.key_bits), passes)


def _key(depsgraph: bpy.types.Depsgraph, obj: Any) -> Hashable | None:
    """What tells this geometry from any other without reading it, if anything does."""
    original = obj.original
    rendering = depsgraph.mode == "RENDER"
    if isinstance(original.data, bpy.types.PointCloud) and not _is_modified(obj, rendering):
        trusted = not rendering or changes.is_followed(original.data)
        return source_key(original.data) if trusted else None
    if rendering:
        return None
    return "result", original.session_uid, changes.geometry(original), obj.data.as_pointer()


def _is_modified(obj: Any, rendering: bool) -> bool:
    return any(
        (modifier.show_render if rendering else modifier.show_viewport)
        and KEEPS_SPLATS not in (getattr(modifier, "node_group", None) or ())
        for modifier in obj.modifiers
    )

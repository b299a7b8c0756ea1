"""Keeps each scan on the GPU once, for as long as an object that shows it exists.

Evaluated geometry has no lasting identity. So it is known by a *key*, which names its source and
the source's revision, and wherever the key is new or cannot be trusted, by its fingerprint.
"""

from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import bpy

from ..cloud import Cloud, Floats
from ..render import SplatData
from . import storage
from .changes import changes
from .hooks import add_handler, clear_with_file, follow_viewports
from .settings import object_settings

REACH = 3.33
"""No splat shows further from its centre than √(2·ln 255) standard deviations."""
OFFERED_SPLATS = 2_000_000
"""How many may wait for their first picture, besides those of the latest scan."""


@dataclass(frozen=True, eq=False)
class Upload:
    data: SplatData
    reach: float
    """How far its splats can show outside the box around their centres."""


@dataclass(frozen=True, eq=False)
class Claim:
    """One key's use of an upload. The key is forgotten with its claim, and the upload with all."""

    upload: Upload


@dataclass(eq=False)
class Offer:
    """The splats of one revision of a point cloud, while they are still at hand."""

    cloud: Cloud
    sample: Floats
    key: Hashable
    is_evaluated: bool = False


class DataCache:
    """The viewport and the render thread share it, so each step is one operation on a dict."""

    def __init__(self) -> None:
        self._uploads: WeakValueDictionary[Hashable, Upload] = WeakValueDictionary()
        self._claims: WeakValueDictionary[Hashable, Claim] = WeakValueDictionary()
        self._held: dict[int, list[Claim]] = {}
        self._offers: dict[int, Offer] = {}
        """By their data's `session_uid`, the latest last."""

    def offer(self, data: Any, cloud: Cloud) -> None:
        """Spares the first picture from reading back what has just been stored in `data`.

        Nothing may change the data between this call and its evaluation.
        """
        self._offers.pop(data.session_uid, None)
        # An offer may never be taken: its scan is hidden or modified, or nothing is drawn at all.
        room = OFFERED_SPLATS
        for uid, older in reversed(list(self._offers.items())):
            room -= len(older.cloud)
            if room < 0:
                self._offers.pop(uid, None)
        sample = storage.sample(data, range(len(cloud)))
        self._offers[data.session_uid] = Offer(cloud, sample, source_key(data))

    def confirm_offers(self) -> None:
        """Being evaluated has given the offered data new revisions."""
        for data in bpy.data.pointclouds if self._offers else ():
            if (offer := self._offers.get(data.session_uid)) and not offer.is_evaluated:
                offer.key, offer.is_evaluated = source_key(data), True

    def sample(self, data: Any) -> Floats:
        """`storage.sample` of all. Blender copies each attribute that is read once evaluated."""
        offer = self._offers.get(data.session_uid)
        if offer and offer.key == source_key(data):
            return offer.sample
        return storage.sample(data, range(storage.count(data)))

    def fetch(self, device: Any, geometry: storage.Geometry, key: Hashable | None) -> Claim:
        if key is not None and (claim := self._claims.get((device, key))):
            return claim
        cloud = self._take_offer(key)
        fingerprint = storage.fingerprint_of(cloud) if cloud else storage.fingerprint(geometry)
        upload = self._uploads.get((device, fingerprint))
        if upload is None:
            cloud = storage.load_visible(geometry) if cloud is None else cloud
            upload = Upload(SplatData(device, cloud), REACH * float(cloud.scales.max()))
            self._uploads[device, fingerprint] = upload
        claim = self._claims[device, key] = Claim(upload)
        return claim

    def hold(self, object_uid: int, claims: list[Claim]) -> None:
        """Keeps what an object showed last, also while it is hidden."""
        if claims:
            self._held[object_uid] = claims
        else:
            self._held.pop(object_uid, None)

    def prune(self) -> None:
        """Lets go of what belonged to objects now deleted or handed back, or to older revisions."""
        if self._held:
            holders = (obj for obj in bpy.data.objects if obj.session_uid in self._held)
            alive = {obj.session_uid for obj in holders if _may_show_splats(obj)}
            for uid in self._held.keys() - alive:
                self._held.pop(uid, None)
        if self._offers:
            current = {source_key(data) for data in bpy.data.pointclouds if data.users}
            for uid, offer in list(self._offers.items()):
                if offer.key not in current:
                    self._offers.pop(uid, None)

    def clear(self) -> None:
        self._uploads.clear()
        self._claims.clear()
        self._held.clear()
        self._offers.clear()

    def _take_offer(self, key: Hashable | None) -> Cloud | None:
        for uid, offer in list(self._offers.items()):
            if offer.key == key:
                self._offers.pop(uid, None)
                return offer.cloud
        return None


cache = DataCache()


def source_key(data: bpy.types.PointCloud) -> Hashable:
    return "source", data.session_uid, changes.geometry(data)


def _may_show_splats(obj: bpy.types.Object) -> bool:
    return obj.users > 0 and (object_settings(obj).enabled or len(obj.modifiers) > 0)


def _on_update(_scene: bpy.types.Scene, depsgraph: Any) -> None:
    if any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION", "POINTCLOUD"))):
        cache.prune()


def register(undo: ExitStack) -> None:
    """After `changes`, and before all that follow the viewport and ask for a `sample`."""
    clear_with_file(undo, cache.clear)
    follow_viewports(undo, lambda _: cache.confirm_offers())
    add_handler(undo, bpy.app.handlers.depsgraph_update_post, _on_update)

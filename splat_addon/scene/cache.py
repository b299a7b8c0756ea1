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

from ..cloud import Cloud
from ..render import SplatData
from . import storage
from .changes import changes
from .hooks import add_handler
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


class DataCache:
    """The viewport and the render thread share it, so each step is one operation on a dict."""

    def __init__(self) -> None:
        self._uploads: WeakValueDictionary[Hashable, Upload] = WeakValueDictionary()
        self._claims: WeakValueDictionary[Hashable, Claim] = WeakValueDictionary()
        self._held: dict[int, list[Claim]] = {}
        self._offers: dict[Any, tuple[storage.Fingerprint, Cloud]] = {}

    def offer(self, data: Any, fingerprint: storage.Fingerprint, cloud: Cloud) -> None:
        """Spares the first picture of evaluated, newly stored `data` from reading it back."""
        self._offers[source_key(data)] = fingerprint, cloud
        # An offer may never be taken: its scan is hidden or modified, or nothing is drawn at all.
        room = OFFERED_SPLATS
        for key, (_, older) in list(self._offers.items())[-2::-1]:
            room -= len(older)
            if room < 0 or key[1] == data.session_uid:
                self._offers.pop(key, None)

    def fetch(self, device: Any, geometry: storage.Geometry, key: Hashable | None) -> Claim:
        if key is not None and (claim := self._claims.get((device, key))):
            return claim
        fingerprint, cloud = self._offers.pop(key, None) or (storage.fingerprint(geometry), None)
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
            for key in self._offers.keys() - current:
                self._offers.pop(key, None)

    def clear(self) -> None:
        self._uploads.clear()
        self._claims.clear()
        self._held.clear()
        self._offers.clear()


cache = DataCache()


def source_key(data: bpy.types.PointCloud) -> Hashable:
    return "source", data.session_uid, changes.geometry(data)


def _may_show_splats(obj: bpy.types.Object) -> bool:
    return obj.users > 0 and (object_settings(obj).enabled or len(obj.modifiers) > 0)


def _on_update(_scene: bpy.types.Scene, depsgraph: Any) -> None:
    if any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION", "POINTCLOUD"))):
        cache.prune()


def _on_load(*_: object) -> None:
    cache.clear()


def register(undo: ExitStack) -> None:
    undo.callback(cache.clear)
    add_handler(undo, bpy.app.handlers.depsgraph_update_post, _on_update)
    add_handler(undo, bpy.app.handlers.load_pre, _on_load)

"""Turns scan files into objects. Reading needs no Blender, so it can run on any thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import formats
from ...cloud import Cloud
from ...cloud.axes import ply_from
from ...cloud.progress import in_turn
from ...errors import SplatError
from ...formats import numbered
from .. import storage
from ..cache import cache
from ..hooks import viewport_of
from ..settings import object_settings
from . import sequences, sites
from .applied import in_space_of
from .sources import Source, data_settings

UPRIGHT = (radians(-90), 0.0, 0.0)
"""The Euler rotation that takes a PLY's down, +y, to Blender's −z."""
PLY_FROM_WORLD = ply_from("RFU")
"""Undoes it, exactly."""


@dataclass(frozen=True)
class Reading:
    source: Source
    cloud: Cloud
    sky: Cloud | None = None
    missing: Sequence[Path] = ()
    """Of a sequence's files."""

    @property
    def notices(self) -> list[str]:
        """What reading had to tell, each with the file's name."""
        notices = [*self.cloud.notices, *(self.sky.notices if self.sky else ())]
        if self.missing:
            names = ", ".join(numbered.named_part(path).name for path in self.missing[:5])
            notices.append(f"The sequence lacks {names}{' and more' * (len(self.missing) > 5)}.")
        return [f"{self.source.path.name}: {notice}" for notice in notices]


def read_source(source: Source, environment: bool = False) -> Reading:
    """With `environment`, a streamed SOG's sky is read too."""
    if not environment:
        return Reading(source, source.read())
    cloud, sky = formats.read_with_environment(source.path, source.level, True, source.axes)
    return Reading(source, cloud, sky)


def read_sequence(sources: Sequence[Source]) -> Reading:
    """The first of these numbered files. One stands for all that are named like it."""
    path, numbers, missing = numbered.find([source.path for source in sources])
    return replace(read_source(replace(sources[0], path=path, numbers=numbers)), missing=missing)


def read_sources(sources: Sequence[Source], environment: bool) -> list[Reading | SplatError]:
    """A file that fails gives its error, and the others are still read."""

    def attempt(source: Source) -> Reading | SplatError:
        try:
            return read_source(source, environment)
        except SplatError as error:
            return error

    return in_turn(attempt, sources)


def place_scan(context: Any, reading: Reading) -> bpy.types.Object:
    """The new object. A streamed SOG's sky becomes its child."""
    source, cloud = reading.source, reading.cloud
    obj = add_scan(context, cloud, scan_name(source), source)
    if reading.sky is not None:
        sky = sites.rebased(reading.sky, cloud.offset)
        name = f"{obj.name} Environment"
        child = add_scan(context, sky, name, replace(source, is_environment=True))
        child.parent = obj
        child.location = child.rotation_euler = (0, 0, 0)
    return obj


def add_scan(
    context: Any, cloud: Cloud, name: str, source: Source | None = None
) -> bpy.types.Object:
    """An upright object that we draw, in the active collection."""
    data = bpy.data.pointclouds.new(name)
    storage.store(cloud, data)
    place = sites.settle(data, cloud.offset, context.scene)
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler = np.dot(place, PLY_FROM_WORLD).tolist(), UPRIGHT
    _editable_collection(context).objects.link(obj)
    settings = object_settings(obj)
    settings.antialiased = cloud.antialiased
    settings.enabled = True
    if source:
        data_settings(data).frame_start = context.scene.frame_start
        _remember(data, source, cloud)
    if (space := viewport_of(context)) and space.local_view:
        obj.local_view_set(space, True)
    cache.offer(data, cloud)
    context.evaluated_depsgraph_get()
    return obj


def replace_scan(obj: Any, reading: Reading) -> None:
    """Swaps the splats of an object's data, and leaves the objects that use it as they are.

    Only the antialiasing follows the file, if it is marked otherwise than the last one.
    """
    data, cloud = obj.data, reading.cloud
    storage.rewrite(obj, in_space_of(data, cloud))
    for user in bpy.data.objects:
        if user.data == data and cloud.antialiased != data_settings(data).antialiased:
            object_settings(user).antialiased = cloud.antialiased
    _remember(data, reading.source, cloud)
    sequences.player.forget(data)


def scan_name(source: Source) -> str:
    path = numbered.named_part(source.path)
    name = path.name if path.is_dir() else path.stem.removesuffix(".compressed")
    if source.numbers:
        name = numbered.Pattern(path).prefix.rstrip("_-. ") or path.parent.name
    # Blender's names are UTF-8, and file names need not be.
    return name.encode(errors="replace").decode() or "Splats"


def _remember(data: Any, source: Source, cloud: Cloud) -> None:
    settings = data_settings(data)
    settings.remember(source)
    settings.antialiased = cloud.antialiased


def _editable_collection(context: bpy.types.Context) -> bpy.types.Collection:
    active = context.collection
    if active and active.is_editable and not active.override_library:
        return active
    assert context.scene
    return context.scene.collection

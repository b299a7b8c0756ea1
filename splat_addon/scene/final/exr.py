"""Adds passes to a multilayer EXR, and keeps its layout, precision, compression and metadata."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...cloud.cloud import Floats


@dataclass
class Part:
    spec: Any
    """OpenImageIO's ImageSpec."""
    channels: dict[str, Floats]
    types: dict[str, Any]
    """How each channel is stored."""

    def prefix(self, name: str, view: str) -> str | None:
        """Of a pass's channels in one view. None if the part is for another view."""
        if self.spec.getattribute("view") not in (None, view):
            return None
        views = self.spec.getattribute("multiView") or ()
        return f"{name}.{view}" if len(views) > 1 else name


class Exr:
    def __init__(self, path: Path) -> None:
        bpy.utils.expose_bundled_modules()
        self._oiio, self._path = import_module("OpenImageIO"), path
        self._parts: list[Part] = []
        file = self._oiio.ImageInput.open(str(path))
        self._check(file, self._oiio)
        while file.seek_subimage(len(self._parts), 0):
            spec, pixels = self._oiio.ImageSpec(file.spec()), file.read_image("float")
            self._check(pixels is not None, file)
            channels = dict(zip(spec.channelnames, np.moveaxis(pixels, -1, 0), strict=True))
            types = {name: spec.channelformat(index) for index, name in enumerate(channels)}
            self._parts.append(Part(spec, channels, types))
        file.close()

    def get(self, name: str, view: str = "") -> list[Floats]:
        """The channels of a pass, such as `Layer.Combined`; none if the file lacks it."""
        return [
            plane
            for part in self._parts
            for channel, plane in part.channels.items()
            if channel.rpartition(".")[0] == part.prefix(name, view)
        ]

    def put(self, name: str, planes: list[Floats], letters: str, like: str, view: str) -> None:
        """Sets a pass. Colours are stored as the pass `like` is, and numbers in full."""
        model = next(x for x in self._parts if f"{x.prefix(like, view)}.R" in x.channels)
        part, title = model, model.spec.getattribute("name")
        if title is not None and name != like:  # each pass has its own part
            part = Part(self._oiio.ImageSpec(model.spec), {}, {})
            part.spec.attribute("name", title.replace(like, name, 1))
            self._parts.append(part)
        kind = model.types[f"{model.prefix(like, view)}.R"] if len(planes) > 1 else "float"
        for letter, plane in zip(letters, planes, strict=True):
            channel = f"{model.prefix(name, view)}.{letter}"
            part.channels[channel], part.types[channel] = plane, kind

    def save(self, quality: int) -> None:
        """With Blender's `quality`, for DWA. The old file stays whole until the new one is."""
        draft = self._path.with_name(f".{self._path.name}.part")
        specs = tuple(self._spec(part, quality) for part in self._parts)
        file = self._oiio.ImageOutput.create("exr")
        try:
            self._check(file.open(str(draft), specs), file)
            for index, part in enumerate(self._parts):
                self._check(
                    not index or file.open(str(draft), specs[index], "AppendSubimage"), file
                )
                self._check(file.write_image(np.stack([*part.channels.values()], axis=-1)), file)
            self._check(file.close(), file)
            draft.replace(self._path)
        finally:
            file.close()
            draft.unlink(missing_ok=True)

    def _spec(self, part: Part, quality: int) -> Any:
        spec = part.spec
        spec.nchannels, spec.channelnames = len(part.channels), tuple(part.channels)
        spec.set_format("float")
        spec.channelformats = tuple(self._oiio.TypeDesc(str(x)) for x in part.types.values())
        spec.alpha_channel = spec.z_channel = -1
        if (codec := spec.getattribute("compression")) in ("dwaa", "dwab"):
            spec.attribute("compression", f"{codec}:{max(1, round(4.5 * (100 - quality)))}")
        for name in ("oiio:subimagename", "openexr:chunkCount"):
            spec.erase_attribute(name)
        return spec

    def _check(self, success: object, source: Any) -> None:
        if not success:
            raise OSError(source.geterror())

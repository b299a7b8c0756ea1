"""Puts the splats into Blender's own multilayer EXR, to which a compositor cannot add passes.

File Output nodes save each view layer's picture and splat passes in a temporary folder. Once
Blender has written a frame, they are merged into it.
"""

import re
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy

from . import notices
from .exr import Exr
from .group import PASSES
from .owned import Role, mark

type Version = tuple[Path, str, int, int]
"""A file, the view that it alone is for, if any, and its time and size."""

CHANNELS = dict(zip(PASSES, ("RGBA", "Z", "X"), strict=True))
ENGINES_OWN = "Without Splats"
"""The pass that keeps what the engine saved as Combined."""
EXTENSION = "([.](exr|png|jpe?g|tiff?|tga|bmp|webp|hdr|dpx|cin|avif|jp2))"
"""One that Blender replaces in the name of a still."""
UNLIKELY = 987654
"""A frame number that is in no path."""


def is_wanted(scene: Any) -> bool:
    return bool(scene.render.image_settings.file_format == "OPEN_EXR_MULTILAYER")


def save_passes(node: Any, folder: str, name: str) -> Any:
    """A File Output node, for the picture and the passes of our node."""
    tree = node.id_data
    output = tree.nodes.new("CompositorNodeOutputFile")
    output.parent, output.location = node.parent, (node.location.x + 240, node.location.y + 260)
    output.directory, output.file_name = folder, name
    output.format.media_type = "MULTI_LAYER_IMAGE"
    output.format.color_depth = "32"
    for socket in (node.outputs[x] for x in ("Image", *PASSES)):
        output.file_output_items.new("RGBA" if socket.type == "RGBA" else "FLOAT", socket.name)
        tree.links.new(socket, output.inputs[socket.name])
    return output


class Merger:
    """Lasts for one render."""

    def __init__(self, scene: Any, nodes: dict[str, Any]) -> None:
        """`nodes` are ours, by the name of their view layer."""
        self._folder = TemporaryDirectory(dir=bpy.app.tempdir or None)
        self._layers = list(nodes)
        self._before: set[Version] = set()
        for index, node in enumerate(nodes.values()):
            output = mark(save_passes(node, self._folder.name, f"{index}_#"), Role.TEMPORARY)
            output.format.exr_codec = "NONE"
            settings = scene.render.image_settings
            if settings.color_management == "OVERRIDE":
                output.format.color_management = "OVERRIDE"
                space = settings.linear_colorspace_settings.name
                output.format.linear_colorspace_settings.name = space

    def start_frame(self, scene: Any) -> None:
        self._before = _versions(scene.render)
        for saved in Path(self._folder.name).iterdir():
            saved.unlink()

    def merge(self, scene: Any) -> None:
        """Into the frame that Blender has just written. The sequencer's have nothing to merge."""
        folder, render = Path(self._folder.name), scene.render
        views = _views(render).items()
        if not any(folder.iterdir()):
            return
        try:
            written = _versions(render) - self._before
            if not written:
                raise FileNotFoundError(f"No new frame is at {render.filepath}.")
            for path, file_view, *_ in written:
                frame = Exr(path)
                for (view, suffix), (index, layer) in product(views, enumerate(self._layers)):
                    saved = folder / f"{index}_{scene.frame_current}{suffix}.exr"
                    if file_view in ("", view) and saved.exists():
                        _merge(frame, layer, view, Exr(saved))
                frame.save(render.image_settings.quality)
        except OSError as error:
            notices.tell(f"The EXR has the splats in its Composite layer only. {error}")

    def close(self) -> None:
        self._folder.cleanup()


def _views(render: Any) -> dict[str, str]:
    """The suffix for files of each view that is rendered."""
    views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
    return {x.name: x.file_suffix for x in views if x.use} if render.use_multiview else {"": ""}


def _versions(render: Any) -> set[Version]:
    """Of the files that this frame may go to. Blender does not say whether it is a still."""
    hashes = ["", *re.findall("#+", bpy.path.basename(render.filepath))][-1]
    still = render.frame_path(frame=UNLIKELY).replace(str(UNLIKELY).zfill(len(hashes)), hashes)
    if render.use_file_extension:
        still = re.sub(f"{EXTENSION}?[.]exr$", ".exr", still, count=1, flags=re.IGNORECASE)
    files = (
        (path.with_stem(path.stem + suffix), view)
        for path in (Path(render.frame_path()), Path(still))
        for view, suffix in ({"": ""} | _views(render)).items()
    )
    return {(x, view, x.stat().st_mtime_ns, x.stat().st_size) for x, view in files if x.is_file()}


def _merge(frame: Exr, layer: str, view: str, ours: Exr) -> None:
    combined = f"{layer}.Combined"
    if engines := frame.get(combined, view):
        frame.put(f"{layer}.{ENGINES_OWN}", engines, "RGBA", combined, view)
        frame.put(combined, ours.get("Image"), "RGBA", combined, view)
        for name, letters in CHANNELS.items():
            frame.put(f"{layer}.{name}", ours.get(name), letters, combined, view)

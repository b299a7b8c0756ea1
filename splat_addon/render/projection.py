"""The first pass: from stored splats to shapes on the screen, with their sort keys."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..cloud import Floats
from .camera import Camera
from .collection import Collection
from .devices import Buffer
from .order import Order
from .scratch import Scratch
from .source import stage

TILE = (32, 16)
"""Pixels; see shaders/batch.lib.glsl."""
EMPTY_BOX = 0xFFFF


@dataclass(frozen=True)
class Projection:
    """One slot for each splat of a collection; see shaders/projected.lib.glsl and box.lib.glsl."""

    shapes: Buffer
    tints: Buffer
    boxes: Buffer
    unsorted: Order

    def read_visible_count(self) -> int:
        return int(np.count_nonzero(self.boxes.read(self.unsorted.most) != EMPTY_BOX))


def cell_size(size: tuple[int, int]) -> tuple[int, ...]:
    """In pixels: as many whole tiles as it takes for a box to count the cells in one byte."""
    return tuple(tile * -(-pixels // (256 * tile)) for pixels, tile in zip(size, TILE, strict=True))


def project(
    scratch: Scratch,
    collection: Collection,
    camera: Camera,
    key_bits: int,
    *,
    keep_unseen: bool = False,
    portable: bool = False,
) -> Projection:
    """With `keep_unseen`, splats outside the view get valid keys too, for later cameras."""
    device, count = scratch.device, collection.count
    device.check_count(count)
    projection = Projection(
        shapes=scratch.buffer("shapes", "uvec4", count),
        tints=scratch.buffer("tints", "uvec4", count),
        boxes=scratch.buffer("boxes", "uint", count),
        unsorted=Order(
            scratch.buffer("pairs", "uvec2", count), scratch.number("count", count), count
        ),
    )
    if not count:
        return projection

    placement = collection.placement(device)
    scratch.constants.update(_camera_rows(camera, placement.bounds))
    end, first_record = count, 0
    for data, instances in collection.groups.items():
        slots = data.count * len(instances)
        sh0, sh1, sh2, *_ = *data.sh_parts, data.heads, data.heads, data.heads
        device.map(
            stage("project.map.glsl"),
            end - slots,
            slots,
            portable=portable,
            camera_rows=scratch.constants,
            heads=data.heads,
            tails=data.tails,
            sh0=sh0,
            sh1=sh1,
            sh2=sh2,
            records=placement.records,
            shapes=projection.shapes,
            tints=projection.tints,
            pairs=projection.unsorted.pairs,
            boxes=projection.boxes,
            u_last_slot=end - 1,
            u_splats=data.count,
            u_first_record=first_record,
            u_key_bits=key_bits,
            u_keep_unseen=int(keep_unseen),
        )
        end -= slots
        first_record += len(instances)
    return projection


def _camera_rows(camera: Camera, bounds: NDArray[np.float64]) -> Floats:
    """As shaders/camera.lib.glsl reads them."""
    rows = [
        *((*axis, eye) for axis, eye in zip(camera.axes, camera.eye, strict=True)),
        (*camera.focal, *camera.center),
        camera.tangent_limits,
        (*camera.size, camera.near, camera.far),
        (*camera.defocus, camera.focus, camera.orthographic),
        (*_key_range(camera, bounds), *cell_size(camera.size)),
    ]
    return np.array(rows, np.float32)


def _key_range(camera: Camera, bounds: NDArray[np.float64]) -> tuple[float, float]:
    """Orthographic keys span the clip planes, or the splats where those take up less."""
    if not camera.orthographic:
        return 0, 0
    middle = float(np.dot(camera.axes[2], bounds[0] - camera.eye))
    half = float(np.dot(np.abs(camera.axes[2]), bounds[1]))
    front, back = max(camera.near, middle - half), min(camera.far, middle + half)
    return front, 1 / max(back - front, 1e-20)

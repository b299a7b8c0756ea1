"""Trees on the GPU. All views share a scan's tree, which is freed with the scan's data."""

from weakref import WeakKeyDictionary

import numpy as np

from ...cloud.tree import Tree
from ...errors import CapacityError
from ..data import SplatData
from ..devices import Device
from ..indices import upload_indices
from .ladder import Ladder, Levels
from .ranges import Ranges


class TreeData:
    def __init__(self, device: Device, tree: Tree) -> None:
        self.ladder = Ladder(tree.chunks)
        self.nodes = SplatData(device, tree.nodes)
        self.leaves = upload_indices(device, tree.leaves)

    def ranges(self, data: SplatData, levels: Levels) -> list[Ranges]:
        """Of a cut: the scan's own splats, and the merged ones, where there are any."""
        chunks, numbers = self.ladder.chunks, np.arange(len(levels))
        starts, counts = chunks.starts[levels, numbers], chunks.counts[levels, numbers]
        parts = (data, levels == 0, self.leaves), (self.nodes, levels > 0, None)
        return [Ranges(of, starts[at], counts[at], table) for of, at, table in parts if at.any()]


trees: WeakKeyDictionary[SplatData, TreeData | None] = WeakKeyDictionary()
"""None where there can be no tree."""


def plant(device: Device, data: SplatData, tree: Tree | None) -> None:
    """Gives data the tree of the cloud that it was made from. Without one it is thinned out."""
    try:
        trees[data] = TreeData(device, tree) if tree and len(tree.leaves) else None
    except CapacityError:
        trees[data] = None

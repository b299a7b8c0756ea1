"""One view's level of detail: from a collection to a smaller one that looks like it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ..camera import Camera
from ..collection import Collection
from ..data import SplatData
from ..devices import Device
from ..drawables import Drawable, Subset
from .choice import Choice, Crowd
from .coverage import sees_alike
from .ladder import RUNGS, Levels
from .ranges import Lister, Ranges
from .stock import Pair, Stock
from .trees import TreeData

FINEST = 0.25
"""In pixels. A moving view merges finer detail, even if the budget has room."""


class Cut(NamedTuple):
    collection: Collection
    terms: Hashable
    """All that it was made for, but the camera."""
    camera: Camera
    nearest: float

    def suits(self, camera: Camera, moving: bool) -> bool:
        return camera == self.camera or (moving and sees_alike(self.camera, camera, self.nearest))


class Cutter:
    """Keeps its index lists from one cut to the next. They are freed with it."""

    def __init__(self, device: Device) -> None:
        self._device, self._lister = device, Lister(device)
        self._stock = Stock(Collection([]))
        self._last: Cut | None = None
        self._lists: dict[tuple[SplatData, bytes], list[Drawable]] = {}
        self._thinned: dict[tuple[SplatData, int], Subset] = {}

    def missing(self, collection: Collection) -> list[SplatData]:
        """The scans that are thinned out, and not merged, until `plant` gives them a tree."""
        return self._stock_of(collection).missing

    def cut(
        self, collection: Collection, camera: Camera, budget: int, moving: bool = False
    ) -> Collection:
        """At most `budget` splats, or the collection itself if it has no more than that.

        In a `moving` view, the last cut serves until the camera has moved noticeably. Generated
        splats and each chunk's root are drawn whatever the budget.
        """
        if collection.count <= budget:
            return collection
        stock, last, camera = self._stock_of(collection), self._last, camera.head
        finest = FINEST if moving else 0
        terms = stock, stock.revision, budget, finest
        if last and last.terms == terms and last.suits(camera, moving):
            return last.collection

        pairs = list(stock.fixed)
        pairs += self._thin(budget - _count(pairs))
        nearest = np.inf
        if stock.crowd:
            choice = stock.crowd.choose(stock.matrices, camera, budget - _count(pairs), finest)
            pairs += self._merge(stock.crowd, choice)
            nearest = choice.nearest
        is_same = last is not None and last.collection.pairs == tuple(pairs)
        cut = last.collection if last and is_same else Collection(pairs)
        self._last = Cut(cut, terms, camera, nearest)
        return cut

    def _stock_of(self, collection: Collection) -> Stock:
        if not self._stock.follow(collection):
            self._stock, self._last, kept = Stock(collection), None, collection.groups
            self._lists = {key: made for key, made in self._lists.items() if key[0] in kept}
            self._thinned = {key: made for key, made in self._thinned.items() if key[0] in kept}
        return self._stock

    def _thin(self, budget: int) -> list[Pair]:
        """Every n-th splat of the scans that cannot be merged. They may take half the budget."""
        stock = self._stock
        share = max(budget - (stock.crowd.count if stock.crowd else 0), budget // 2, 1)
        stride = -(-_count(stock.bare) // max(share - len(stock.bare), 1))
        old, self._thinned = self._thinned, {}
        if stride <= 1:
            return list(stock.bare)
        for data in dict.fromkeys(data for data, _ in stock.bare):
            self._thinned[data, stride] = old.get((data, stride)) or Subset(
                self._device, data, np.arange(0, data.count, stride)
            )
        return [(self._thinned[data, stride], instance) for data, instance in stock.bare]

    def _merge(self, crowd: Crowd, choice: Choice) -> list[Pair]:
        stock = self._stock
        places = crowd.kinds * RUNGS + choice.rungs
        places[list(choice.own)] = -1 - np.array(list(choice.own), int)
        order = places.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(places[order])) + 1)
        cuts = []
        for first in (int(group[0]) for group in groups):
            data, tree = stock.trees[crowd.kinds[first]]
            cuts.append((data, tree, choice.own.get(first, tree.ladder.rungs[choice.rungs[first]])))
        return [
            (drawable, stock.treed[number])
            for drawables, group in zip(self._drawables(cuts), groups, strict=True)
            for drawable in drawables
            for number in group.tolist()
        ]

    def _drawables(self, cuts: list[tuple[SplatData, TreeData, Levels]]) -> list[list[Drawable]]:
        """What draws each cut. Equal cuts share it, and so do those that the last had too."""
        keys = [(data, levels.tobytes()) for data, _, levels in cuts]
        self._lists = {key: self._lists[key] for key in keys if key in self._lists}
        new: dict[tuple[SplatData, bytes], list[Ranges]] = {}
        for key, (data, tree, levels) in zip(keys, cuts, strict=True):
            if not levels.any():
                self._lists[key] = [data]
            elif key not in self._lists:
                new[key] = tree.ranges(data, levels)
        made = iter(self._lister.subsets([each for lists in new.values() for each in lists]))
        self._lists |= {key: [next(made) for _ in lists] for key, lists in new.items()}
        return [self._lists[key] for key in keys]


def _count(pairs: Sequence[Pair]) -> int:
    return sum([drawable.count for drawable, _ in pairs])

"""A collection's instances, sorted by what level of detail can do with them."""

import re

import numpy as np

from ..collection import Collection
from ..data import SplatData
from ..drawables import Drawable
from ..instance import Instance, Look, records_of
from .choice import Crowd
from .trees import trees

type Pair = tuple[Drawable, Instance]


class Stock:
    def __init__(self, collection: Collection) -> None:
        self.collection, self.revision = collection, collection.revision
        self.treed: list[Instance] = []
        """These are merged."""
        self.bare: list[tuple[SplatData, Instance]] = []
        """These are thinned out."""
        self.fixed: list[Pair] = []
        """Generated splats and subsets stay as they are."""
        self._numbered = self._find_numbered()
        missing: dict[SplatData, None] = {}
        numbers: dict[SplatData, int] = {}
        kinds: list[int] = []
        for drawable, instances in collection.groups.items():
            if not isinstance(drawable, SplatData):
                self.fixed += [(drawable, each) for each in instances]
                continue
            merged = [each for each in instances if each not in self._numbered]
            if merged and drawable not in trees:
                missing[drawable] = None
            if merged and trees.get(drawable):
                self.treed += merged
                kinds += [numbers.setdefault(drawable, len(numbers))] * len(merged)
                instances = [each for each in instances if each in self._numbered]
            self.bare += [(drawable, each) for each in instances]
        self.missing = list(missing)
        """The scans whose tree is yet to be built."""
        self.trees = [(data, tree) for data in numbers if (tree := trees[data])]
        ladders = [tree.ladder for _, tree in self.trees]
        self.crowd = Crowd(ladders, np.array(kinds, np.intp)) if kinds else None
        self.matrices = records_of(self.treed)[:, :3]
        """(n, 3, 4), of the instances that are merged."""

    def follow(self, collection: Collection) -> bool:
        """Takes in what has moved. False if more has changed than that."""
        if collection is not self.collection or any(data in trees for data in self.missing):
            return False
        if self.revision != (revision := collection.revision):
            if self._find_numbered() != self._numbered:
                return False
            self.revision, self.matrices = revision, records_of(self.treed)[:, :3]
        return True

    def _find_numbered(self) -> set[Instance]:
        pairs = self.collection.pairs
        return {each for _, each in pairs if each.look.uses and _goes_by_number(each.look)}


def _goes_by_number(look: Look) -> bool:
    """Whether it makes or looks up something for each stored splat, as a selection's tint does."""
    return look.generator is not None or any(
        use.tables and re.search(r"\.index\b", use.function.code) for use in look.modifiers
    )

"""Everything that is sorted and drawn as one."""

import weakref
from collections.abc import Iterable

from .devices import Device
from .drawables import Drawable, stored
from .instance import Instance
from .placement import Placement, place


class Collection:
    """An immutable list of drawables and instances. Its identity is its version."""

    def __init__(self, pairs: Iterable[tuple[Drawable, Instance]]) -> None:
        self.pairs = tuple(pairs)
        self.groups: dict[Drawable, list[Instance]] = {}
        """The instances of each drawable that has any splats."""
        for drawable, instance in self.pairs:
            if drawable.count:
                self.groups.setdefault(drawable, []).append(instance)
        self.count = sum(drawable.count * len(each) for drawable, each in self.groups.items())
        self._placement: Placement | None = None
        self._hold: weakref.ref[Hold] | None = None

    @property
    def nbytes(self) -> int:
        """Of its stored splats."""
        return sum(data.nbytes for data in set(map(stored, self.groups)) if data)

    @property
    def revision(self) -> int:
        """Grows whenever an instance changes."""
        return sum([instance.revision for _, instance in self.pairs])

    def placement(self, device: Device) -> Placement:
        """Uploads the records if they have changed. There must be a splat."""
        revision = self.revision
        if self._placement is None or self._placement.revision != revision:
            self._placement = place(device, self.groups, revision)
        return self._placement

    def hold(self) -> "Hold":
        hold = self._hold() if self._hold else None
        if hold is None:
            hold = Hold(self)
            self._hold = weakref.ref(hold)
        return hold


class Hold:
    """Lives while a view draws or sorts a collection. An instance goes with its last hold."""

    def __init__(self, collection: Collection) -> None:
        if instances := [each for _, each in collection.pairs if each.release]:
            for instance in instances:
                instance.holds += 1
            weakref.finalize(self, _let_go, instances)


def _let_go(instances: list[Instance]) -> None:
    for instance in instances:
        instance.holds -= 1
    for instance in instances:
        if instance.release and not instance.holds:
            instance.release()

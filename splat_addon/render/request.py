"""All that a frame depends on."""

from dataclasses import dataclass, field, replace
from math import dist

from .camera import Camera
from .collection import Collection, Hold
from .settings import Settings


@dataclass(frozen=True)
class Request:
    """The two eyes of a pair make equal requests. While one lives, its instances are held."""

    collection: Collection
    revision: int
    eyes: tuple[Camera, ...]
    settings: Settings
    camera: Camera = field(compare=False)
    hold: Hold = field(compare=False)

    @classmethod
    def of(cls, collection: Collection, camera: Camera, settings: Settings) -> "Request":
        revision, hold = collection.revision, collection.hold()
        return cls(collection, revision, camera.eyes, settings, camera, hold)

    @property
    def drawn_with(self) -> Settings:
        """The settings, with the projection whose shaders run for this camera."""
        method = self.settings.method_for(self.camera)
        is_same = method == self.settings.projection
        return self.settings if is_same else replace(self.settings, projection=method)

    def shares_order_with(self, other: "Request", follows_the_view: bool) -> bool:
        """Whether a late order for one needs no new sort to serve the other.

        An order by distance holds for any turn of the head, unless a guard has left splats out or
        a function looks at the view.
        """
        settings, head, other_head = self.settings, self.camera.head, other.camera.head
        if self != replace(other, eyes=self.eyes):
            return False
        if self.eyes == other.eyes:
            return True
        threshold = head.near / 10 if settings.sort_threshold is None else settings.sort_threshold
        return (
            settings.order_for(self.camera) == settings.order_for(other.camera) == "DISTANCE"
            and not (follows_the_view or settings.sort_guard)
            and not any(use.function.follows_the_view for use in settings.modifiers)
            and dist(head.eye, other_head.eye) <= threshold
        )

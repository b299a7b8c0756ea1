"""Lays splats over a scene-linear picture in display colours, as the viewport does."""

from contextlib import suppress
from typing import Any

from ..nodes import Operand, Value, add_node, constant, follow
from .darkroom import NEUTRAL
from .plan import Display


class Blend:
    """Makes nodes that go between scene-linear colours and those on an sRGB display."""

    def __init__(self, tree: Any, display: Display, scene: Any) -> None:
        self._tree, self._display = tree, display
        self._gain: Value | None = None
        self._gamma: Value | None = None
        if display.exposure != 0:
            self._gain = constant(tree, 2) ** self._setting(scene, "exposure")
        if display.gamma != 1:
            self._gamma = self._setting(scene, "gamma")

    def over(self, splats: Value, splats_alpha: Value, color: Value, alpha: Value | None) -> Value:
        """Premultiplied `splats` over a straight `color`, which is opaque without an `alpha`."""
        shown = self.to_display(color)
        clear = 1 - splats_alpha
        # The view transform clips, and its inverse is not exact. What the round trip loses goes
        # back in, so that bare meshes are untouched and highlights survive a faint haze.
        lost = (color - self.to_scene(shown)) * clear**8
        if alpha is None:
            return self.to_scene(splats + shown * clear) + lost
        total = splats_alpha + clear * alpha
        return self.to_scene((splats + shown * (clear * alpha)) / total) * total + lost * alpha

    def to_display(self, color: Value) -> Value:
        shown = self._convert(color * self._gain if self._gain else color, invert=False)
        return shown.at_least(0) ** (self._gamma**-1) if self._gamma else shown

    def to_scene(self, shown: Value) -> Value:
        color = self._convert(shown**self._gamma if self._gamma else shown, invert=True)
        return color / self._gain if self._gain else color

    def _convert(self, color: Value, invert: bool) -> Value:
        node = add_node(self._tree, "CompositorNodeConvertToDisplay", [color, invert])
        node.display_settings.display_device = "sRGB"
        node.view_settings.view_transform = NEUTRAL
        with suppress(TypeError):  # a transform that only an HDR display has
            node.view_settings.view_transform = self._display.transform
            node.view_settings.look = self._display.look
        return Value(node.outputs[0])

    def _setting(self, scene: Any, name: str) -> Value:
        fixed: Operand | None = getattr(self._display, name)
        value = constant(self._tree, fixed if isinstance(fixed, float) else 1)
        if fixed is None:
            follow(value.socket.driver_add("default_value"), scene, f"view_settings.{name}")
        return value

"""Nodes that share each pixel out between the surfaces in it, and find the splats before each.

The engine gives one colour and one unfiltered depth for a pixel. At an edge, that colour holds
something from before the splats and something from behind them. So the pixel is taken apart into a
*front* part, its nearest surface, and a *back* part, which is the world or a further mesh.
"""

from dataclasses import dataclass
from typing import Any

from ..nodes import Value, add_node
from . import passes
from .passes import NOTHING
from .plan import Plan

SPREAD = 3
BLURRED_SPREAD = 64
"""How many pixels a mesh may cover beyond those that have its depth."""
SOLID = 0.99
"""More alpha than this is all of it: Workbench sums its samples in half floats, and falls short."""
NEIGHBOURS = 4
BLURRED_NEIGHBOURS = 40
"""The radius, in pixels, from which the colours on either side of an edge are taken."""


@dataclass(frozen=True)
class Layer:
    """A premultiplied colour."""

    color: Value
    alpha: Value

    @classmethod
    def of(cls, image: Value) -> "Layer":
        return cls(image, image.alpha)

    def __add__(self, other: "Layer") -> "Layer":
        return Layer(self.color + other.color, self.alpha + other.alpha)

    def __mul__(self, factor: Value | float) -> "Layer":
        return Layer(self.color * factor, self.alpha * factor)


@dataclass(frozen=True)
class Part:
    share: Value
    """Of the pixel's area. `picture` and `splats` are multiplied by it already."""
    picture: Layer
    splats: Layer
    opacity: Value
    """Of the splats before its picture. A glow has such even where its share is 0."""


@dataclass(frozen=True)
class Cuts:
    """The splats before the nearest surface in a pixel, and before the furthest."""

    near: Layer
    far: Layer
    guess: Value
    """The share of the meshes that lies at the furthest depth, as the depths suggest."""
    holdout: Value | float = 0.0
    """The share of the pixel that holdouts cover."""


def exact_cuts(ours: dict[str, Value]) -> Cuts:
    return Cuts(Layer.of(ours[passes.NEAR]), Layer.of(ours[passes.FURTHER]), ours[passes.SHARE])


def cuts_at(depth: Value, ours: dict[str, Value], plan: Plan) -> Cuts:
    """Of the layers, at the engine's depth."""
    holdout_height, pane_height, holdout, _ = ours[passes.STAND_INS].channels
    depth = depth.math("LOGARITHM", depth, 2).at_most(NOTHING - holdout_height)
    if plan.spotty:
        depth = _or_else(depth, depth.least_within(SPREAD).greatest_within(SPREAD))
    depth = _or_else(depth, NOTHING - pane_height.at_least(0))
    if passes.INSIDE in ours:
        depth = ours[passes.INSIDE].alpha.mix(NOTHING, depth)
    filled = depth
    if not plan.fog:  # what has no depth is then taken for a mesh behind all splats
        filled = _or_else(filled, depth.least_within(SPREAD))
        if plan.blurred or not plan.engine_depth:
            filled = _or_else(filled, depth.least_within(BLURRED_SPREAD))
        filled = _or_else(filled, pane_height.at_most(0) + NOTHING)
    nearest, furthest = filled.least_within(1), filled.greatest_within(1)
    guess = ((_smoothed(filled) - nearest) / (furthest - nearest)).clamped()
    if passes.MIXES in ours:
        low, high, share, mixed = ours[passes.MIXES].channels
        nearest = mixed.mix(nearest, nearest.at_most(low))
        furthest = mixed.mix(furthest, furthest.at_least(high))
        guess = mixed.mix(guess, share)
    layers = _Layers(ours)
    return Cuts(layers.before(nearest), layers.before(furthest), guess, holdout)


def split(picture: Value, cuts: Cuts, total: Layer, world: Layer, wide: bool) -> tuple[Part, Part]:
    """The front and back parts of a `picture` on transparent film, whose edges may be `wide`."""
    near, far = cuts.near, cuts.far
    covered = picture.alpha.at_least(picture.alpha > SOLID).clamped()
    shares = near.alpha / total.alpha, far.alpha / total.alpha
    worth = covered * total.alpha
    beyond, far_color = _far_mesh(picture / covered, worth, *shares, cuts.guess, wide)
    far_mesh = Layer(far_color * (beyond * covered), beyond * covered)
    near_mesh = Layer(picture - far_mesh.color, covered - far_mesh.alpha)

    open_share = (1 - covered - cuts.holdout).at_least(0)
    back_share = open_share + far_mesh.alpha
    front_share = 1 - back_share
    back_splats = far * far_mesh.alpha + total * open_share
    return (
        Part(front_share, near_mesh, near * front_share, near.alpha),
        Part(
            back_share, far_mesh + world * open_share, back_splats, back_splats.alpha / back_share
        ),
    )


class _Layers:
    def __init__(self, ours: dict[str, Value]) -> None:
        self._fronts = [Layer.of(ours[name]) for name in passes.FRONTS]
        self.total = Layer.of(ours[passes.TOTAL])
        starts, ends = ours[passes.STARTS].channels, ours[passes.ENDS].channels
        self._spans = list(zip(starts, ends, strict=True))

    def before(self, depth: Value) -> Layer:
        tree: Any = depth.socket.id_data
        shares = [
            Value(add_node(tree, "ShaderNodeMapRange", [depth, start, end]).outputs[0])
            for start, end in self._spans
        ]
        result = self.total * shares[-1]
        for front, share, next_share in zip(self._fronts, shares, shares[1:], strict=False):
            result += front * (share - next_share)
        return result


def _far_mesh(
    color: Value, worth: Value, near: Value, far: Value, guess: Value, wide: bool
) -> tuple[Value, Value]:
    """The share and the colour of a further mesh, where splats lie between it and a nearer one.

    `near` and `far` are the shares of the splats' opacity that lie before each. Round the pixel, a
    line is fitted to the meshes' colour against that share, in which each pixel counts by its
    `worth`. The line gives the colours of both meshes, and so how they are mixed.
    """
    between = (far - near).at_least(0)
    opacity = near + between * guess
    # Pixels on the edge are mixed themselves, so they count only where there are no others.
    weight = ((1 - between / far) ** 8 + 0.02) * worth
    sums = _around((color * weight).with_alpha(weight), wide)
    moments = _around((color * (weight * opacity)).with_alpha(weight * opacity), wide)
    squares = _around(weight * opacity * opacity, wide).color.channels[0]
    count = sums.alpha
    mean_color, mean = sums.color / count, moments.alpha / count
    variance = (squares / count - mean * mean).at_least(0)
    slope = (moments.color / count - mean_color * mean) / (variance + 1e-4)
    contrast = slope * between
    from_near = color - mean_color - slope * (near - mean)
    doubt = mean_color.dot(mean_color) * 0.01 + 1e-6
    share = ((from_near.dot(contrast) + doubt * guess) / (contrast.dot(contrast) + doubt)).clamped()
    far_color = (color + contrast * (1 - share)).at_least(0).at_most(color / share)
    return share * (between * 50).clamped(), far_color


def _around(image: Value, wide: bool) -> Layer:
    """A weighted sum over the neighbours. If `wide`, distant ones count a little too."""
    near = Layer.of(image.blurred(NEIGHBOURS))
    return near + Layer.of(image.blurred(BLURRED_NEIGHBOURS)) * 0.3 if wide else near


def _or_else(depth: Value, other: Value) -> Value:
    return (depth > NOTHING - 1).mix(depth, other)


def _smoothed(value: Value) -> Value:
    """Over 3×3 pixels."""
    return value.through("CompositorNodeFilter", 0.75, "Soften").channels[0]

"""Finds the splats that can be merged into a neighbour with the least harm to the picture.

Splats lie in runs along a space-filling curve. Each looks a few places up and down its run for the
heavier splat that is most like it. Such links form trees, so every link that is followed removes
exactly one splat, and any number of them can be followed at once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .cloud import SH_C0, Cloud, Floats, Indices, Mask
from .components import roots_of
from .curve import curve_order
from .merge import areas, merge_into
from .rows import planes, window
from .threads import in_parallel, slabs

BATCH = 1 << 16
"""Splats that one thread takes at a time."""
LARGEST = 1e9
"""Of any number in a splat. The squares of larger ones would overflow."""
MOST_OPACITY = 4
"""A denser splat would be opaque well beyond the splats that it stands for."""

# These were fitted to real scans at a quarter of their splats. None of them is critical.
STEPS = np.array([1, -1, 2, -2, 3, -3])
SIZE_AS_DISTANCE = 0.45
LEAST_CONTRAST = 0.05
"""Added to the squared difference in colour, by which a distance is weighed."""
FOOTPRINT = 2.0
"""In spacings. Small splats are drawn about a pixel wide, so their own area matters little."""


@dataclass(frozen=True)
class Links:
    """(n,) arrays."""

    partners: Indices
    grains: Floats
    """The harm of following a link, as a length. Infinite where a splat has no link."""
    spacings: Floats
    """The usual distance between neighbours in the splat's run."""

    def follow(self, target: Cloud, cloud: Cloud, chosen: Indices, dilation: float) -> None:
        """Fills `target` with what is left of `cloud` once the `chosen` splats have moved.

        Renderers widen every splat by about half a pixel, so many small ones cover more than
        their areas say. `dilation` is that half pixel, in spacings, where the result will be seen.
        """
        leaders = np.arange(len(cloud))
        leaders[chosen] = self.partners[chosen]
        blur = None if cloud.antialiased else dilation * self.spacings
        merge_into(target, cloud, roots_of(leaders), blur)
        np.minimum(target.opacities, MOST_OPACITY, out=target.opacities)


def lined_up(cloud: Cloud) -> Indices:
    """The splats that show, along the curve."""
    if not len(cloud):
        return np.arange(0)
    masks = in_parallel(lambda rows: _shows(window(cloud, rows)), slabs(len(cloud), BATCH))
    shown = np.flatnonzero(np.concatenate(masks))
    if len(shown) == 0:
        return shown
    if len(shown) == len(cloud):
        return curve_order(cloud.positions)
    return shown[curve_order(cloud.positions[shown])]


def links(cloud: Cloud, width: int) -> Links:
    """Within runs of `width` splats, two or more. At least half of each run has a link."""
    count = len(cloud)
    places = np.empty((4, count), np.float32)
    places[:3], scales = cloud.positions.T, np.ascontiguousarray(cloud.scales.T)
    places[3] = SIZE_AS_DISTANCE * np.sqrt(np.einsum("in,in->n", scales, scales))
    colors = SH_C0 * np.ascontiguousarray(cloud.sh[:, 0].T)
    gaps = np.append(_squared_steps(places[:3], 1), np.float32(0)).reshape(-1, width)[:, :-1]
    spacings = np.sqrt(np.partition(gaps, width // 2 - 1)[:, width // 2 - 1]).repeat(width)
    # Without the noise, all of a regular grid would link up into one chain.
    noise = 1 + 0.1 * np.random.default_rng(0).random(count, np.float32)
    weights = cloud.opacities * areas(scales.T, FOOTPRINT * spacings) * noise

    costs = np.full((len(STEPS), count), np.inf, np.float32)
    for step, ahead, behind in zip(STEPS[::2].tolist(), costs[::2], costs[1::2], strict=True):
        if step < width:
            cost = _squared_steps(places, step) * (LEAST_CONTRAST + _squared_steps(colors, step))
            # Only the way to the heavier of the two has a positive cost.
            np.copysign(cost, weights[step:] - weights[:-step], out=ahead[:-step])
            np.negative(ahead[:-step], out=behind[step:])
            ahead.reshape(-1, width)[:, -step:] = behind.reshape(-1, width)[:, :step] = np.inf
    least, choices = _least(costs)
    partners = np.arange(count) + STEPS.take(choices) * (least < np.inf)
    # A splat that moves takes along those that link to it.
    loads = weights + np.bincount(partners, weights, count).astype(np.float32)
    return Links(partners, np.sqrt(np.sqrt(loads + 1e-37) * np.sqrt(least)), spacings)


def _shows(cloud: Cloud) -> Mask:
    # The sums are NaN or huge where any part is.
    triples = sum(np.abs(plane) for plane in planes(cloud) if plane.shape[1:] == (3,))
    total = np.einsum("ni->n", triples) + np.einsum("ni->n", np.abs(cloud.rotations))
    shows: Mask = (total + cloud.opacities < LARGEST) & (cloud.opacities > 0)
    return shows


def _squared_steps(vectors: Floats, step: int) -> Floats:
    differences = vectors[:, step:] - vectors[:, :-step]
    squares: Floats = np.einsum("in,in->n", differences, differences)
    return squares


def _least(costs: Floats) -> tuple[Floats, NDArray[np.uint32]]:
    """The least of each column's that have no minus sign, or else infinity; and its row.

    The row rides in the lowest bits, since `argmin` is slow down columns.
    """
    bits = costs.view(np.uint32)
    bits &= ~np.uint32(7)
    bits |= np.arange(len(costs), dtype=np.uint32)[:, None]
    least = bits.min(axis=0, initial=np.float32(np.inf).view(np.uint32))
    rows = least & 7
    return (least - rows).view(np.float32), rows

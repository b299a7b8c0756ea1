"""The passes that our engine hands to the node group. Colours are premultiplied and as captured."""

from math import log2

from ...render.layers import FAR
from .plan import Plan

TOTAL = "Combined"
"""All splats; or, where the plan is direct, the finished picture."""
FRONTS = ("Front 1", "Front 2", "Front 3")
"""The first of four layers, the first two, and the first three."""
NEAR = "Near"
FURTHER = "Further"
"""Where the plan is exact: the splats before the nearest surface in a pixel, and the furthest."""
SHARE = "Share"
"""Roughly how much of the pixel that furthest surface covers. The only pass of one channel."""
STARTS = "Starts"
ENDS = "Ends"
"""The depths, as log₂, at which each layer starts and ends."""
STAND_INS = "Stand-ins"
"""What the engine does not tell: NOTHING less the log₂ depth of holdouts, the same for panes or,
negated, for cut-outs, the share that holdouts cover, and the opacity of what shows through glass.
Mostly left at zero."""
MIXES = "Mixes"
"""Of the meshes that blur brings into a pixel: the least and greatest log₂ depth, the share at the
greatest, and 1 if the two differ."""
SUMS = "Sums"
"""Depth, mask, holdout and alpha, each summed by the splats' weights."""
INSIDE = "Inside"
"""1 within the render border."""

NOTHING = log2(FAR)
"""The log₂ depth of a pixel with nothing in it."""


def extra_passes(plan: Plan) -> list[str]:
    layers = [*FRONTS, STARTS, ENDS, STAND_INS] if plan.meshes else []
    return (
        ([NEAR, FURTHER, SHARE] if plan.exact else layers)
        + [MIXES] * plan.blurred
        + [SUMS] * plan.needs_sums
        + [INSIDE] * (plan.padded and not plan.is_direct)
    )

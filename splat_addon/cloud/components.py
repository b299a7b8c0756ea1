"""The connected parts of a graph."""

import numpy as np

from .cloud import Indices


def components(count: int, firsts: Indices, seconds: Indices) -> Indices:
    """(count,) the lowest node that each is connected to, by edges from `firsts` to `seconds`."""
    roots = np.arange(count)
    while len(firsts):
        np.minimum.at(roots, np.maximum(firsts, seconds), np.minimum(firsts, seconds))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        firsts, seconds = roots[firsts], roots[seconds]
        apart = firsts != seconds
        firsts, seconds = firsts[apart], seconds[apart]
    return roots

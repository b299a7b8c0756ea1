"""The connected parts of a graph."""

import numpy as np

from .cloud import Indices


def roots_of(parents: Indices) -> Indices:
    """Of each node in a forest, where a root is its own parent."""
    while not np.array_equal(higher := parents.take(parents), parents):
        parents = higher
    return parents


def components(count: int, firsts: Indices, seconds: Indices) -> Indices:
    """(count,) the lowest node that each is connected to, by edges from `firsts` to `seconds`."""
    roots = np.arange(count)
    while len(firsts):
        np.minimum.at(roots, np.maximum(firsts, seconds), np.minimum(firsts, seconds))
        roots = roots_of(roots)
        firsts, seconds = roots[firsts], roots[seconds]
        apart = firsts != seconds
        firsts, seconds = firsts[apart], seconds[apart]
    return roots

"""Merges groups of splats into one each, by their moments (Kerbl et al. 2024)."""

from dataclasses import replace

import numpy as np

from .cloud import Cloud, Floats, Indices
from .ellipsoids import covariances, shapes
from .rows import pick_into, picked, window

LEAST_WEIGHT = 1e-30


class Groups:
    """Sums over groups a rank at a time: all leaders, then each group's first follower, and so on.

    The largest groups come first, so each step is one gather and one plain addition. That is
    several times faster than `np.add.reduceat`.
    """

    def __init__(self, leaders: Indices) -> None:
        """`leaders` has, for each splat, the splat that leads its group."""
        followers = np.flatnonzero(leaders != np.arange(len(leaders)))
        followers = followers[_stable_order(leaders[followers])]
        sizes = np.bincount(leaders[followers], minlength=len(leaders))
        led = np.flatnonzero(sizes)
        led = led[_stable_order(sizes.max() - sizes[led])]
        starts = (np.cumsum(sizes) - sizes)[led]
        lengths = len(led) - np.cumsum(np.bincount(sizes[led]))[:-1]
        self.leaders = led
        """Of the groups of more than one."""
        self.members = np.concatenate(
            [led, *(followers[starts[:length] + rank] for rank, length in enumerate(lengths))]
        )
        self.of_members = np.concatenate([np.arange(length) for length in (len(led), *lengths)])
        self._lengths: list[int] = lengths.tolist()

    def sums(self, values: Floats) -> Floats:
        """Of (k, members, …) values, in place: each sum overwrites its leader's value."""
        start = len(self.leaders)
        for length in self._lengths:
            values[:, :length] += values[:, start : start + length]
            start += length
        return values[:, : len(self.leaders)]


def areas(scales: Floats, blur: Floats | float = 0) -> Floats:
    """Proportional to what (n, 3) ellipsoids cover, seen from all sides."""
    squares = np.square(np.ascontiguousarray(scales.T))
    squares += np.square(blur)
    x, y, z = np.sqrt(squares, out=squares)
    covered: Floats = np.maximum(x * y + (x + y) * z, LEAST_WEIGHT)
    return covered


def merge_into(target: Cloud, cloud: Cloud, leaders: Indices, blur: Floats | None = None) -> None:
    """One splat for each that leads itself, in their order. Opacities may exceed 1.

    A group covers as much of the screen as its members did, where each is drawn wider by a
    standard deviation of its `blur`. Extras are the leader's.
    """
    kept = np.flatnonzero(leaders == np.arange(len(leaders)))
    if len(kept) == len(cloud):
        pick_into(target, cloud, kept)
        return
    groups = Groups(leaders)
    is_alone = np.ones(len(cloud), bool)
    is_alone[groups.members] = False
    order = np.concatenate([groups.members, np.flatnonzero(is_alone)])
    work = picked(cloud, order)
    members, results = (window(work, slice(len(x))) for x in (groups.members, groups.leaders))

    blurs = np.zeros(len(members), np.float32) if blur is None else blur[groups.members]
    weights = np.maximum(members.opacities * areas(members.scales, blurs), LEAST_WEIGHT)
    totals, thickness = groups.sums(np.array([weights, members.scales[:, 2]]))
    shares = weights / totals[groups.of_members]

    results.positions[:], moments = _moments(members, groups, shares)
    results.scales[:], results.rotations[:] = shapes(moments)
    results.scales[thickness == 0, 2] = 0
    results.opacities[:] = totals / areas(results.scales, blurs[: len(results)])
    harmonics = members.sh.transpose(1, 0, 2)
    harmonics *= np.repeat(shares, 3).reshape(-1, 3)
    groups.sums(harmonics)

    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    pick_into(target, work, places[kept])


def at_most_opaque(cloud: Cloud) -> Cloud:
    """Files hold no opacity above 1, and cutting it off would open holes. So those splats grow."""
    if not (cloud.opacities > 1).any():
        return cloud
    growth = np.cbrt(np.maximum(cloud.opacities, 1))[:, None]
    return replace(cloud, scales=cloud.scales * growth, opacities=np.minimum(cloud.opacities, 1))


def _moments(members: Cloud, groups: Groups, shares: Floats) -> tuple[Floats, Floats]:
    """(n, 3) means and covariances. Offsets from the leader keep their precision far out."""
    positions = np.ascontiguousarray(members.positions.T)
    offsets = positions - positions.take(groups.of_members, axis=1)
    spreads = covariances(members.scales, members.rotations)
    weighted = offsets * shares
    spreads *= shares
    spreads += weighted[:, None] * offsets
    shifts, moments = groups.sums(weighted), groups.sums(spreads.reshape(9, -1)).reshape(3, 3, -1)
    return (positions[:, : len(groups.leaders)] + shifts).T, moments - shifts[:, None] * shifts


def _stable_order(numbers: Indices) -> Indices:
    """NumPy sorts 16-bit integers by radix."""
    return numbers.astype(np.min_scalar_type(numbers.max())).argsort(kind="stable")

"""What the demo shows: a floating garden, and a glazed knot that stands in its grass."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...cloud.harmonics import even_directions
from .patches import (
    UP,
    Array,
    Patches,
    cylindrical,
    joined,
    lattice,
    mix,
    noise,
    patches,
    tube,
    unit,
)

ISLAND_RADIUS = 1.75
TREE_FOOT = np.array([-0.45, 0.35, 0.0])
KNOT_CENTER = np.array([0.88, -0.3, 0.62])
STATUE_CENTER = np.array([-0.78, -0.8, 0.33])
STATUE_RADIUS = 0.34
PETALS = (0.92, 0.16, 0.34), (1.0, 0.68, 0.76)


def garden() -> Patches:
    rng = np.random.default_rng(4)
    return joined([_turf(), _rock(), _grass(rng), _flowers(rng), *_tree(rng), _petals(rng)])


def knot() -> Patches:
    """A trefoil, upright."""
    angles = np.linspace(0, 2 * np.pi, 560, endpoint=False)
    flat = cylindrical(0.36 + 0.17 * np.cos(3 * angles), 2 * angles, 0.17 * np.sin(3 * angles))
    path = flat[:, [1, 2, 0]] + KNOT_CENTER
    glaze = mix((0.0, 0.42, 0.45), (0.01, 0.1, 0.6), 0.5 - 0.6 * np.cos(3 * angles))
    return tube(path, np.full(len(path), 0.095), 44, glaze)


def statue() -> Patches:
    """A ball in the place of the mesh, to cast its shadow into the scans."""
    normals = even_directions(2000)
    return patches(STATUE_CENTER + 0.8 * STATUE_RADIUS * normals, normals, UP, 0.02, 0)


def _shore(angles: Array) -> Array:
    return ISLAND_RADIUS * (1 + 0.06 * np.sin(3 * angles + 1) + 0.03 * np.sin(7 * angles))


def _ground(fractions: Array, angles: Array) -> Array:
    """Points on the island's top. Even fractions cover it evenly, from the middle outwards."""
    flat = cylindrical(np.sqrt(fractions) * _shore(angles), angles, 0)
    heights = 0.14 * (1 - fractions**3) + 0.05 * noise(flat, 2) * (1 - fractions)
    return flat + heights[:, None] * UP


def _anywhere(rng: Generator, count: int) -> Array:
    return _ground(rng.random(count), rng.uniform(0, 2 * np.pi, count))


def _turf() -> Patches:
    points = _ground(*lattice(6000))
    return patches(points, UP + 0 * points, (1, 0, 0), 0.03, (0.05, 0.13, 0.02))


def _rock() -> Patches:
    def surface(fractions: Array, angles: Array) -> Array:
        depths = 1 - np.sqrt(fractions)
        points = cylindrical(_shore(angles) * (1 - depths**1.35), angles, -1.45 * depths)
        crags = np.abs(noise(points * (1, 1, 0.35), 3.5, 1)) + 0.3 * np.abs(noise(points, 11, 2))
        outwards = unit(points + 0.5 * UP)
        return points + (np.minimum(8 * depths, 1) * 0.24 * (0.45 - crags))[:, None] * outwards

    fractions, angles = lattice(36_000)
    points = surface(fractions, angles)
    around = surface(fractions, angles + 1e-4) - points
    down = surface(fractions * 0.9999, angles) - points
    strata = np.sin(34 * points[:, 2] + 3 * noise(points, 2, 3)) + noise(points, 25, 4)
    stone = mix((0.26, 0.14, 0.09), (0.55, 0.38, 0.25), 0.5 + 0.3 * strata)
    colors = mix((0.07, 0.04, 0.02), stone, -7 * points[:, 2])
    return patches(points, np.cross(down, around), around, 0.016, colors)


def _grass(rng: Generator) -> Patches:
    """Each blade is a stem and a paler, bent tip."""
    roots = _anywhere(rng, 19_000)
    lengths = (0.085 + 0.04 * noise(roots, 4, 5))[:, None] * rng.uniform(0.6, 1.3, (len(roots), 1))
    lean = rng.normal(0, 0.25, roots.shape) + 0.12 * roots
    stems, tips = unit(UP + lean), unit(UP + 2.5 * lean)
    shades = 0.5 + 0.4 * noise(roots, 2.5, 6) + rng.normal(0, 0.15, len(roots))
    greens = mix((0.05, 0.2, 0.03), (0.28, 0.4, 0.05), shades)
    facing = rng.normal(size=roots.shape)
    radii = np.hstack([0.27 * lengths, np.full_like(lengths, 0.0036)])
    return joined(
        [
            patches(roots + 0.35 * lengths * stems, np.cross(stems, facing), stems, radii, greens),
            patches(
                roots + lengths * (0.7 * stems + 0.25 * tips),
                np.cross(tips, facing),
                tips,
                0.7 * radii,
                1.4 * greens,
            ),
        ]
    )


def _rosettes(centers: Array, facing: Array, size: float, colors: Array) -> Patches:
    """Five petals about each centre."""
    normals = unit(facing)
    side = unit(np.cross(normals, centers))
    spokes = np.concatenate(
        [
            np.cos(angle) * side + np.sin(angle) * np.cross(normals, side)
            for angle in np.arange(5) * 2 * np.pi / 5
        ]
    )
    centers, normals, colors = (np.tile(each, (5, 1)) for each in (centers, normals, colors))
    radii = (0.48 * size, 0.34 * size)
    return patches(centers + size * spokes, normals - 0.4 * spokes, spokes, radii, colors)


def _flowers(rng: Generator) -> Patches:
    spots = _anywhere(rng, 900)
    heads = spots[noise(spots, 4, 7) > 0.25]
    heads += rng.uniform(0.09, 0.16, (len(heads), 1)) * UP
    facing = unit(rng.normal((0, -0.5, 1), 0.3, heads.shape))
    colors = rng.choice([(1, 1, 0.95), (1, 1, 0.95), (1, 0.62, 0.03), (0.4, 0.25, 1)], len(heads))
    hearts = patches(heads + 0.008 * facing, facing, (1, 0, 0), 0.005, (1, 0.5, 0.02))
    return joined([_rosettes(heads, facing, 0.015, colors), hearts])


def _tree(rng: Generator) -> Iterator[Patches]:
    def grow(start: Array, heading: Array, length: float, radius: float, forks: int) -> None:
        shares = np.linspace(0, 1, int(length / 0.016))[:, None]
        bend = rng.normal(0, 0.09, 3)
        path = start + length * (shares * heading + np.sin(np.pi * shares) * bend)
        flare = 0.09 * np.exp(-np.maximum(path[:, 2] - 0.1, 0) / 0.12)
        radii = radius * (1 - 0.35 * shares[:, 0]) + flare
        limbs.append(tube(path, radii, max(5, int(330 * radius)), 1))
        if forks < 2:
            twigs.append(path[-1])
        turn = rng.uniform(0, 2 * np.pi)
        for angle in turn + np.arange(3 if forks else 0) * 2 * np.pi / 3:
            spread = np.array([np.cos(angle), np.sin(angle), rng.uniform(-0.2, 0.2)])
            shorter = length * rng.uniform(0.6, 0.8)
            grow(path[-2], unit(heading + 0.85 * spread), shorter, 0.6 * radius, forks - 1)

    limbs: list[Patches] = []
    twigs: list[Array] = []
    grow(TREE_FOOT + 0.08 * UP, unit((0.14, 0, 1)), 0.88, 0.11, 4)
    wood = joined(limbs)
    grain = 0.5 + 0.6 * noise(wood.positions * (1, 1, 0.15), 45, 8)
    bark = mix((0.04, 0.02, 0.015), (0.24, 0.14, 0.1), grain)
    yield patches(wood.positions, wood.normals, wood.tangents, wood.radii, bark)

    clumps = np.repeat(twigs, 85, axis=0)
    outwards = unit(rng.normal(size=clumps.shape))
    blooms = clumps + outwards * rng.random((len(clumps), 1)) ** 0.5 * (0.19, 0.19, 0.12)
    shades = 0.6 + 0.3 * noise(blooms, 3, 9) + rng.normal(0, 0.2, len(blooms))
    facing = outwards + rng.normal(0, 0.5, blooms.shape)
    yield _rosettes(blooms, facing, 0.0135, mix(*PETALS, shades))


def _petals(rng: Generator) -> Patches:
    """Fallen under the tree, and adrift in the air."""
    spots = _anywhere(rng, 2200) + 0.07 * UP
    fallen = spots[np.linalg.norm(spots - TREE_FOOT, axis=1) < rng.uniform(0.2, 1.5, len(spots))]
    points = np.vstack([fallen, rng.normal((0.5, 0, 1.1), (0.65, 0.5, 0.35), (130, 3))])
    normals, tangents = rng.normal(size=(2, len(points), 3))
    colors = mix(*PETALS, rng.uniform(0.4, 1, len(points)))
    return patches(points, normals + UP, tangents, (0.009, 0.006), colors)

"""Real spherical harmonics up to degree 3, in the trainer's order and with its signs."""

from math import factorial, pi, sqrt

import numpy as np
from numpy.polynomial import Legendre
from numpy.typing import NDArray


def basis(directions: NDArray[np.float64], degree: int = 3) -> NDArray[np.float64]:
    """(n, coefficients) for (n, 3) unit directions, which point from the eye to the splat."""
    x, y, z = directions.T
    columns = []
    for band in range(degree + 1):
        for order in range(-band, band + 1):
            m = abs(order)
            norm = (2 * band + 1) / (2 * pi if m else 4 * pi)
            norm *= factorial(band - m) / factorial(band + m)
            around = (-x - 1j * y) ** m
            along = Legendre.basis(band).deriv(m)(z)
            columns.append(sqrt(norm) * along * (around.imag if order < 0 else around.real))
    return np.stack(columns, axis=1)


def even_directions(count: int) -> NDArray[np.float64]:
    """(count, 3), on Fibonacci's lattice, from z = 1 down."""
    steps = np.arange(count) + 0.5
    heights = 1 - 2 * steps / count
    around = np.sqrt(1 - heights**2) * np.exp(1j * pi * (3 - sqrt(5)) * steps)
    return np.column_stack([around.real, around.imag, heights])

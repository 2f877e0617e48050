"""The standard bivariate normal on a grid of cut points, with its first derivatives.

Its distribution function is the integral of its density over the correlation. With
u = sqrt((1 - rho) / (1 + rho)) and rho >= 0,

    F(h, k) = Phi(h) Phi(k) + 1/pi int_u^1 exp(-(1 + v^2) ((h - k)^2 / v^2 + (h + k)^2) / 8)
                                           / (1 + v^2) dv.

The integrand steepens towards v = 0, so the Gauss-Legendre panels shrink geometrically.
"""

import math

import numpy as np

from irtstudy.numerics.jit import device

# The layers of a grid: F, and its derivatives by rho (the density), by h and by k.
CDF, DENSITY, BY_ROW, BY_COLUMN = range(4)

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_PANEL_RATIO = 0.6
_SMALLEST_PROBABILITY = 1e-10


@device
def normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * math.sqrt(0.5))


@device
def _decay(x: float) -> float:
    """exp(-x) to 1e-14 for x >= 0, as a series to the 64th power: with no call, it pipelines."""
    y = min(x, 40.0) / -64
    value = 1 / 720 + y * (1 / 5040 + y / 40320)
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * value)))))
    for _ in range(6):
        value *= value
    return value


@device
def fill_grid(rows: np.ndarray, columns: np.ndarray, rho: float, grid: np.ndarray) -> None:
    """Fill CDF and DENSITY, for |rho| < 1.

    `rows` and `columns` hold (cut, Phi(cut), phi(cut)) for cuts that run from -inf to inf.
    """
    for a in range(len(rows)):
        for b in range(len(columns)):
            grid[CDF, a, b] = rows[a, 1] * columns[b, 1]
            grid[DENSITY, a, b] = 0.0

    sign = 1.0 if rho >= 0 else -1.0
    end = math.sqrt((1 - abs(rho)) / (1 + abs(rho)))
    top = 1.0
    while top > max(end, 1e-8):
        bottom = max(top * _PANEL_RATIO, end)
        half = (top - bottom) / 2
        for a in range(1, len(rows) - 1):
            for b in range(1, len(columns) - 1):
                h, k = rows[a, 0], sign * columns[b, 0]
                area = 0.0
                for node in range(len(_NODES)):
                    square = (bottom + half * (1 + _NODES[node])) ** 2
                    exponent = (1 + square) / (8 * square) * (h - k) ** 2 + (1 + square) / 8 * (
                        h + k
                    ) ** 2
                    area += _WEIGHTS[node] / (1 + square) * _decay(exponent)
                grid[CDF, a, b] += sign * half / math.pi * area
        top = bottom

    variance = 1 - rho * rho
    height = 1 / math.sqrt(2 * math.pi * variance)
    for a in range(1, len(rows) - 1):
        for b in range(1, len(columns) - 1):
            gap = columns[b, 0] - rho * rows[a, 0]
            grid[DENSITY, a, b] = rows[a, 2] * height * math.exp(-gap * gap / (2 * variance))


@device
def fill_slopes(rows: np.ndarray, columns: np.ndarray, rho: float, grid: np.ndarray) -> None:
    """Fill BY_ROW and BY_COLUMN: dF/dh = phi(h) Phi((k - rho h) / sqrt(1 - rho^2))."""
    precision = 1 / math.sqrt(1 - rho * rho)
    last_row, last_column = len(rows) - 1, len(columns) - 1
    for a in range(len(rows)):
        for b in range(len(columns)):
            if 0 < a < last_row and 0 < b < last_column:
                h, k = rows[a, 0], columns[b, 0]
                grid[BY_ROW, a, b] = rows[a, 2] * normal_cdf((k - rho * h) * precision)
                grid[BY_COLUMN, a, b] = columns[b, 2] * normal_cdf((h - rho * k) * precision)
            else:
                grid[BY_ROW, a, b] = rows[a, 2] * columns[b, 1]
                grid[BY_COLUMN, a, b] = columns[b, 2] * rows[a, 1]


@device
def rectangle(grid: np.ndarray, layer: int, a: int, b: int) -> float:
    """A layer's double difference: of CDF, the probability between cuts a, a + 1 and b, b + 1."""
    upper = grid[layer, a + 1, b + 1] - grid[layer, a + 1, b]
    return upper - (grid[layer, a, b + 1] - grid[layer, a, b])


@device
def cell_probability(grid: np.ndarray, a: int, b: int) -> float:
    """That probability, kept smoothly above the rounding error of the differences."""
    return rectangle(grid, CDF, a, b) + _SMALLEST_PROBABILITY


@device
def rectangle_slopes(grid: np.ndarray, a: int, b: int) -> tuple[float, float, float, float]:
    """The derivatives of that probability by row cuts a and a + 1 and column cuts b and b + 1."""
    return (
        grid[BY_ROW, a, b] - grid[BY_ROW, a, b + 1],
        grid[BY_ROW, a + 1, b + 1] - grid[BY_ROW, a + 1, b],
        grid[BY_COLUMN, a, b] - grid[BY_COLUMN, a + 1, b],
        grid[BY_COLUMN, a + 1, b + 1] - grid[BY_COLUMN, a, b + 1],
    )

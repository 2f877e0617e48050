"""The pairwise log likelihood, sum over pairs and cells of count x log(probability).

Slots and cuts are laid out as in `polychoric`.
"""

import math

import numpy as np

from irtstudy.numerics.jit import kernel
from irtstudy.numerics.ordinal.bivariate_normal import (
    BY_COLUMN,
    BY_ROW,
    DENSITY,
    cell_probability,
    fill_grid,
    fill_slopes,
    rectangle,
    rectangle_slopes,
)
from irtstudy.numerics.ordinal.polychoric import MOST_CATEGORIES


@kernel
def pair_likelihood(
    counts: np.ndarray,
    starts: np.ndarray,
    cuts: np.ndarray,
    pairs: np.ndarray,
    rho: np.ndarray,
    second_order: bool,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The value, its gradient by each pair's rho and by each cut, and the observed information.

    The information is by rho twice (for each pair), by a cut and the rho of its item with another
    (slots x items), and by two cuts. Without `second_order` only the gradient is computed.
    """
    grid = np.empty((4, MOST_CATEGORIES + 1, MOST_CATEGORIES + 1))
    corner = np.empty((MOST_CATEGORIES + 1, MOST_CATEGORIES + 1))
    value, by_rho, by_cut = 0.0, np.zeros(len(pairs)), np.zeros(len(cuts))
    size = len(cuts) * second_order
    rho_rho = np.zeros(len(pairs) * second_order)
    cut_rho, cut_cut = np.zeros((size, len(starts) - 1)), np.zeros((size, size))
    for pair in range(len(pairs)):
        i, j, r = pairs[pair, 0], pairs[pair, 1], rho[pair]
        rows, columns = cuts[starts[i] : starts[i + 1]], cuts[starts[j] : starts[j + 1]]
        fill_grid(rows, columns, r, grid)
        fill_slopes(rows, columns, r, grid)
        for a in range(len(rows)):
            for b in range(len(columns)):
                corner[a, b] = 0.0
        pair_value = 0.0
        for a in range(len(rows) - 1):
            for b in range(len(columns) - 1):
                row, column = starts[i] + a, starts[j] + b
                probability = cell_probability(grid, a, b)
                weight = counts[row, column] / probability
                places = (row, row + 1, column, column + 1)
                slope, slopes = rectangle(grid, DENSITY, a, b), rectangle_slopes(grid, a, b)
                by_rho[pair] += weight * slope
                for m in range(4):
                    by_cut[places[m]] += weight * slopes[m]
                if not second_order:
                    continue
                pair_value += counts[row, column] * math.log(probability)
                corner[a, b] += weight
                corner[a, b + 1] -= weight
                corner[a + 1, b] -= weight
                corner[a + 1, b + 1] += weight
                weight /= probability
                rho_rho[pair] += weight * slope * slope
                for m in range(4):
                    cut_rho[places[m], j if m < 2 else i] += weight * slope * slopes[m]
                    for n in range(4):
                        cut_cut[places[m], places[n]] += weight * slopes[m] * slopes[n]
        value += pair_value
        if not second_order:
            continue

        # The probabilities' own second derivatives, gathered at the corners that cells share.
        variance = 1 - r * r
        for a in range(1, len(rows)):
            for b in range(1, len(columns)):
                row, column = starts[i] + a, starts[j] + b
                # Where a cut is infinite, everything that multiplies it is 0.
                h = rows[a, 0] if a < len(rows) - 1 else 0.0
                k = columns[b, 0] if b < len(columns) - 1 else 0.0
                density = corner[a, b] * grid[DENSITY, a, b]
                h_gap, k_gap = (h - r * k) / variance, (k - r * h) / variance
                rho_rho[pair] -= density * (r / variance + h_gap * k_gap)
                cut_rho[row, j] += density * h_gap
                cut_rho[column, i] += density * k_gap
                cut_cut[row, row] += corner[a, b] * h * grid[BY_ROW, a, b] + r * density
                cut_cut[column, column] += corner[a, b] * k * grid[BY_COLUMN, a, b] + r * density
                cut_cut[row, column] -= density
                cut_cut[column, row] -= density
    return value, by_rho, by_cut, rho_rho, cut_rho, cut_cut

"""Polychoric correlations, and the scores of each cell of a pair's table.

Item i owns the slots from starts[i] to starts[i + 1]: one for each category, then one for a
missing answer. Its cuts (-inf, its thresholds, inf) are as many, and lie at the same places.
"""

import numpy as np

from irtstudy.numerics.jit import kernel
from irtstudy.numerics.ordinal.bivariate_normal import (
    DENSITY,
    cell_probability,
    fill_grid,
    fill_slopes,
    rectangle,
    rectangle_slopes,
)

LARGEST_CORRELATION = 0.999
MOST_CATEGORIES = 30


@kernel
def polychorics(
    counts: np.ndarray, starts: np.ndarray, cuts: np.ndarray, pairs: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, int]:
    """Maximise each pair's likelihood over rho, by Fisher scoring inside a shrinking bracket.

    Also returns how often a pair was evaluated.
    """
    grid = np.empty((2, MOST_CATEGORIES + 1, MOST_CATEGORIES + 1))
    found, evaluated = np.empty(len(pairs)), 0
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        rows, columns = cuts[starts[i] : starts[i + 1]], cuts[starts[j] : starts[j + 1]]
        rho, low, high = guess[pair], -LARGEST_CORRELATION, LARGEST_CORRELATION
        for iteration in range(80):
            fill_grid(rows, columns, rho, grid)
            evaluated += 1
            score = information = total = 0.0
            for a in range(len(rows) - 1):
                for b in range(len(columns) - 1):
                    count = counts[starts[i] + a, starts[j] + b]
                    probability, slope = (
                        cell_probability(grid, a, b),
                        rectangle(grid, DENSITY, a, b),
                    )
                    total += count
                    score += count * slope / probability
                    information += slope * slope / probability
            step = score / (total * information)
            if abs(step) < 1e-9 or high - low < 1e-9:
                break
            if step > 0 or (np.isnan(step) and rho > 0):
                low = rho
            else:
                high = rho
            # Scoring can crawl where a table is far from normal; bisection cannot.
            rho = rho + step if low < rho + step < high and iteration < 40 else (low + high) / 2
        found[pair] = rho
    return found, evaluated


@kernel
def cell_scores(
    starts: np.ndarray, cuts: np.ndarray, pairs: np.ndarray, rho: np.ndarray
) -> np.ndarray:
    """3 x slots x slots: d log(probability) by rho, and by the row's lower and upper cut."""
    grid = np.empty((4, MOST_CATEGORIES + 1, MOST_CATEGORIES + 1))
    scores = np.zeros((3, len(cuts), len(cuts)))
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        rows, columns = cuts[starts[i] : starts[i + 1]], cuts[starts[j] : starts[j + 1]]
        fill_grid(rows, columns, rho[pair], grid)
        fill_slopes(rows, columns, rho[pair], grid)
        for a in range(len(rows) - 1):
            for b in range(len(columns) - 1):
                row, column = starts[i] + a, starts[j] + b
                probability, slopes = cell_probability(grid, a, b), rectangle_slopes(grid, a, b)
                scores[0, row, column] = rectangle(grid, DENSITY, a, b) / probability
                scores[0, column, row] = scores[0, row, column]
                for side in range(2):
                    scores[1 + side, row, column] = slopes[side] / probability
                    scores[1 + side, column, row] = slopes[2 + side] / probability
    return scores

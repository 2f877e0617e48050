"""Maximising a marginal likelihood, on a grid that fits the test.

Each cycle takes the E-step and one scoring step. EM takes that step with the complete-data
information; subtracting the missing information makes it Newton's, which is tried first and needs a
handful of cycles where EM needs hundreds.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from irtstudy.estimators.marginal.expectation import Expectation, expectation
from irtstudy.estimators.marginal.grid import Grid
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.marginal.two_pl_expectation import two_pl_expectation
from irtstudy.models.irt import IrtModel
from irtstudy.numerics.positive_definite import cholesky

# An item this steep is all but a step function, and its slope has no estimate.
LARGEST_SLOPE = 10.0
MOST_CYCLES = 300
# A grid is made finer than it must be, so that it still serves when the slopes have grown.
_GRID_NEEDED, _GRID_MADE = 1.2, 1.6


class Peak(NamedTuple):
    """Where a climb ended. `at` is by the free parameters."""

    free: np.ndarray
    at: Expectation
    cycles: int


def maximise(patterns: Patterns, model: IrtModel, start: np.ndarray) -> Peak:
    """Climb from these working values, with new grids until the one used suits the estimates."""
    free, cycles = model.table.nearest(start[model.exists]), 0
    nodes, _ = _grids(patterns, model, free)
    while True:
        free, at, more = _climb(patterns, model, nodes, free)
        cycles += more
        following, needed = _grids(patterns, model, free)
        step = needed[1] - needed[0]
        reaches = nodes[0] <= needed[0] + step and nodes[-1] >= needed[-1] - step
        if (reaches and nodes[1] - nodes[0] <= step) or cycles >= MOST_CYCLES:
            return Peak(free, at, cycles)
        nodes = following


def _grids(patterns: Patterns, model: IrtModel, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes to climb on from here, and those that are needed here."""
    values = model.from_working(model.from_rows(model.table.expand(free)))[:, None]
    grid = Grid(model, model.tamed(values), patterns.booklets)
    peaks = model.peak_information(values)
    # One item far steeper than the rest puts an edge in the posterior, narrower than its SD.
    edge = 1 + peaks.max() / (1 + peaks.sum())
    return grid.nodes(_GRID_MADE * edge), grid.nodes(_GRID_NEEDED * edge)


def _climb(patterns: Patterns, model: IrtModel, nodes: np.ndarray, free: np.ndarray) -> Peak:
    table, e_step = model.table, two_pl_expectation if model.is_two_pl else expectation

    def evaluate(point: np.ndarray) -> Expectation:
        # A slope of exactly 0 has no difficulty, and would lose its intercept on the way there.
        working = model.from_rows(table.expand(np.where(point == 0, 1e-15, point)))
        value, *derivatives = e_step(patterns, model, working, nodes)
        return Expectation(value, *map(table.pull_back, derivatives))

    bound = np.where(table.free_labels["name"] == model.slope, LARGEST_SLOPE, np.inf)
    at = evaluate(free)
    for cycle in range(MOST_CYCLES):
        moves = (np.abs(free) < bound) | (free * at.gradient <= 0)
        # From Newton's step (1) through EM's (0) to ever shorter ones.
        for share in (1, 0.97, 0.85, 0.5, 0, -3, -30):
            information = at.complete_information - share * at.missing_information
            if share < 0:
                information = at.complete_information * (1 - share)
            root = cholesky(information if moves.all() else information[np.ix_(moves, moves)])
            if root is None:
                continue
            step = np.zeros(len(free))
            step[moves] = lapack.dpotrs(root, at.gradient[moves], lower=True)[0]
            longest = np.abs(step).max()
            if longest < 1e-6:
                return Peak(free, at, cycle)
            moved = (free + step / max(longest / 2, 1)).clip(-bound, bound)
            trial = evaluate(moved)
            if trial.log_likelihood >= at.log_likelihood * (1 + 1e-14):
                free, at = moved, trial
                break
        else:
            break
    return Peak(free, at, MOST_CYCLES)

"""Maximising a marginal likelihood, on a grid that fits the test.

Each cycle takes the E-step and one scoring step. EM takes that step with the complete-data
information; subtracting the missing information makes it Newton's, which is tried first and needs a
handful of cycles where EM needs hundreds.
"""

from collections.abc import Callable
from functools import partial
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
# After a longer step than this, the informations are rough in any case, and soon out of date.
_NEAR = 0.2
# A climb ends at a step as short as the first. Where E-steps cost more, it ends with a Newton step
# as short as the second, and does not look again.
_EXACT, _CLOSE = 1e-6, 1e-4
# A grid is made finer than it must be, so that it still serves when the slopes have grown.
_GRID_NEEDED, _GRID_MADE = 1.2, 1.6


class Prior(NamedTuple):
    """Normal, on each free parameter. A precision of 0 leaves it to the data."""

    mean: np.ndarray
    precision: np.ndarray

    @property
    def exists(self) -> bool:
        return bool(np.count_nonzero(self.precision))

    def log_density(self, free: np.ndarray) -> float:
        return -0.5 * float(self.precision @ (free - self.mean) ** 2)


class Peak(NamedTuple):
    """Where a climb ended. `at` is by the free parameters, and includes the prior."""

    free: np.ndarray
    at: Expectation
    cycles: int


def maximise(patterns: Patterns, model: IrtModel, prior: Prior, start: np.ndarray) -> Peak:
    """Climb from these working values, with new grids until the one used suits the estimates."""
    free, cycles = model.table.nearest(start[model.exists]), 0
    nodes, _ = _grids(patterns, model, free)
    while True:
        evaluate = partial(_evaluate, patterns, model, prior, nodes)
        free, at, more = _climb(evaluate, model, free)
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
    peaks = np.fmax(model.peak_information(values), 0)
    # One item far steeper than the rest puts an edge in the posterior, narrower than its SD.
    edge = 1 + peaks.max() / (1 + peaks.sum())
    return grid.nodes(_GRID_MADE * edge), grid.nodes(_GRID_NEEDED * edge)


def _evaluate(
    patterns: Patterns, model: IrtModel, prior: Prior, nodes: np.ndarray, free: np.ndarray
) -> Expectation:
    table, e_step = model.table, two_pl_expectation if model.is_two_pl else expectation
    # A slope of exactly 0 has no difficulty, and would lose its intercept on the way there.
    working = model.from_rows(table.expand(np.where(free == 0, 1e-15, free)))
    by_row = e_step(patterns, model, working, nodes)
    value, gradient = by_row.log_likelihood, table.pull_back(by_row.gradient)

    def informations(most_terms: int) -> tuple[np.ndarray, np.ndarray]:
        complete, missing = map(table.pull_back, by_row.informations(most_terms))
        return complete + np.diag(prior.precision) if prior.exists else complete, missing

    if prior.exists:
        value, gradient = (
            value + prior.log_density(free),
            gradient - prior.precision * (free - prior.mean),
        )
    return Expectation(value, gradient, informations)


def _climb(
    evaluate: Callable[[np.ndarray], Expectation], model: IrtModel, free: np.ndarray
) -> Peak:
    bound = np.where(model.table.free_labels["name"] == model.slope, LARGEST_SLOPE, np.inf)
    at, last, is_stale = evaluate(free), np.inf, True
    for cycle in range(MOST_CYCLES):
        if is_stale:
            complete, missing = at.informations(1 if last > _NEAR else 2)
        moves = (np.abs(free) < bound) | (free * at.gradient <= 0)
        # From Newton's step (1) through EM's (0) to ever shorter ones.
        for share in (1, 0.97, 0.85, 0.5, 0, -3, -30, -300, -3000):
            information = (
                complete - share * missing if share >= 0 else _definite(complete) * (1 - share)
            )
            root = cholesky(information if moves.all() else information[np.ix_(moves, moves)])
            if root is None:
                continue
            step = np.zeros(len(free))
            step[moves] = lapack.dpotrs(root, at.gradient[moves], lower=True)[0]
            longest = np.abs(step).max()
            if longest < _EXACT:
                return Peak(free, at, cycle)
            if longest < _CLOSE and share == 1 and not model.is_two_pl:
                return Peak((free + step).clip(-bound, bound), at, cycle)
            moved = (free + (step := step / max(longest / 2, 1))).clip(-bound, bound)
            if not model.is_two_pl and (is_cut := (moved != free + step) & (moved != free)).any():
                # A slope cut off alone would leave its intercepts off their ridge.
                step *= 1.000001 * ((moved - free)[is_cut] / step[is_cut]).min()
                moved = (free + step).clip(-bound, bound)
            trial = evaluate(moved)
            if trial.log_likelihood >= at.log_likelihood * (1 + 1e-14):
                break
        else:
            break
        # Where the informations cost extra, old ones serve for as long as the steps shrink fast.
        is_stale = model.is_two_pl or share < 1 or longest > min(_NEAR, last / 3)
        free, at, last = moved, trial, longest
    return Peak(free, at, MOST_CYCLES)


def _definite(information: np.ndarray) -> np.ndarray:
    """Far from its maximum, a likelihood such as the 3PL's can curve the wrong way."""
    if cholesky(information) is not None or not np.isfinite(information).all():
        return information
    values, vectors = np.linalg.eigh(information)
    # Without the damping, a step would go wholly to a direction whose curvature is changing sign.
    damping = np.diag(0.01 * np.abs(information.diagonal()))
    return (vectors * np.maximum(np.abs(values), 1e-6)) @ vectors.T + damping

"""Maximising a marginal likelihood, on a grid that fits the test.

Each cycle takes the E-step and one scoring step. EM takes that step with the complete-data
information; subtracting the missing information makes it Newton's, which is tried first and needs a
handful of cycles where EM needs hundreds.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from irtstudy.estimators.marginal.expectation import ALL_TERMS, Expectation
from irtstudy.estimators.marginal.surface import Surface
from irtstudy.numerics.positive_definite import cholesky, inverse

MOST_CYCLES = 300
# After a longer step than this, the informations are rough in any case, and soon out of date.
_NEAR = 0.2
# A climb ends at a step as short as the first. Where E-steps cost more, it ends with a Newton step
# as short as the second, and does not look again.
_EXACT, CLOSE = 1e-6, 1e-4


class Peak(NamedTuple):
    """Where a climb ended. `at` is by the free parameters, and includes the prior."""

    free: np.ndarray
    at: Expectation
    cycles: int
    nodes: np.ndarray

    def covariance(self) -> np.ndarray | None:
        return inverse(np.subtract(*self.at.informations(ALL_TERMS)))


def maximise(surface: Surface, free: np.ndarray, close: float = CLOSE) -> Peak:
    """Climb from here, with new grids until the one used suits the estimates."""
    cycles, (nodes, _) = 0, surface.grids(free)
    while True:
        free, at, more = _climb(surface, nodes, free, close)
        cycles += more
        following, needed = surface.grids(free)
        step = needed[1] - needed[0]
        reaches = nodes[0] <= needed[0] + step and nodes[-1] >= needed[-1] - step
        if (reaches and nodes[1] - nodes[0] <= step) or cycles >= MOST_CYCLES:
            return Peak(free, at, cycles, nodes)
        nodes = following


def _climb(
    surface: Surface, nodes: np.ndarray, free: np.ndarray, close: float
) -> tuple[np.ndarray, Expectation, int]:
    evaluate, bound = partial(surface.evaluate, nodes), surface.bounds
    # The closed form gives exact informations with every E-step.
    is_cheap = surface.model.is_two_pl and not surface.model.population
    at, last, is_stale = evaluate(free), np.inf, True
    for cycle in range(MOST_CYCLES):
        if is_stale:
            complete, missing = at.informations(1 if last > _NEAR else 2)
        moves = (np.abs(free) < bound) | (free * at.gradient <= 0)
        if not moves.any():
            return free, at, cycle
        for share, information in _informations(complete, missing):
            root = cholesky(information if moves.all() else information[np.ix_(moves, moves)])
            if root is None:
                continue
            step = np.zeros(len(free))
            step[moves] = lapack.dpotrs(root, at.gradient[moves], lower=True)[0]
            longest = np.abs(step).max()
            if longest < _EXACT:
                return free, at, cycle
            if not surface.allows(free + step / max(longest / 2, 1)):
                continue
            if longest < close and share == 1 and not is_cheap:
                return (free + step).clip(-bound, bound), at, cycle
            moved = (free + (step := step / max(longest / 2, 1))).clip(-bound, bound)
            if (is_cut := (moved != free + step) & (moved != free)).any():
                # A slope cut off alone would leave its intercepts off their ridge.
                step *= 1.000001 * ((moved - free)[is_cut] / step[is_cut]).min()
                moved = (free + step).clip(-bound, bound)
            trial = evaluate(moved)
            if trial.log_likelihood >= at.log_likelihood * (1 + 1e-14):
                break
        else:
            break
        # Where the informations cost extra, old ones serve for as long as the steps shrink fast.
        is_stale = is_cheap or share < 1 or longest > min(_NEAR, last / 3)
        free, at, last = moved, trial, longest
    return free, at, MOST_CYCLES


def _informations(complete: np.ndarray, missing: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """For ever shorter steps, with each one's share of the missing: Newton's is 1, and EM's 0."""
    for share in (1, 0.97, 0.85, 0.5, 0):
        yield share, complete - share * missing
    safe = definite(complete)
    for factor in (4, 31, 301, 3001):
        yield 0, safe * factor


def definite(information: np.ndarray) -> np.ndarray:
    """Far from its maximum, a likelihood such as the 3PL's can curve the wrong way."""
    if cholesky(information) is not None or not np.isfinite(information).all():
        return information
    values, vectors = np.linalg.eigh(information)
    # Without the damping, a step would go wholly to a direction whose curvature is changing sign.
    damping = np.diag(0.01 * np.abs(information.diagonal()))
    return (vectors * np.maximum(np.abs(values), 1e-6)) @ vectors.T + damping

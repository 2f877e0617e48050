"""Stochastic pairwise likelihood (Alfonzetti, Bellio, Chen and Moustaki, 2022).

Each step draws every pair with probability gamma and moves by eta_t P g_t, where g_t is the sampled
gradient, eta_t falls as t^-(1/2 + epsilon), and P is an approximate inverse information that needs
no bivariate probability. The estimate is the mean of the iterates after a burn-in.

A pass is 1 / gamma steps: as many pairs, on average, as one full gradient takes.
"""

from dataclasses import dataclass

import numpy as np

from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR
from irtstudy.estimators.ordinal.correlations import threshold_influence
from irtstudy.estimators.ordinal.likelihood import PairwiseLikelihood
from irtstudy.estimators.ordinal.solution import Solution, improper, trace_of
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel
from irtstudy.numerics.positive_definite import inverse

# The run ends when each kind of parameter is this near the maximum, in standard errors (RMS).
TARGET_ERROR = 0.2
MOST_PASSES = 3000
_EPSILON = 0.01
_PASSES_PER_ROUND = 4
_BURN_IN_ROUNDS = 2
_ROUNDS_OUTSIDE = 10


@dataclass(frozen=True)
class _Round:
    """Means over one round's steps."""

    theta: np.ndarray
    direction: np.ndarray
    squared_direction: np.ndarray


def fit_stochastic(
    tables: PairTables,
    model: FactorModel,
    gamma: float,
    seed: np.random.SeedSequence,
    se: bool = True,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
) -> Solution:
    likelihood, rng = PairwiseLikelihood(tables, model), np.random.default_rng(seed)
    theta = likelihood.start()
    steps_per_round = int(np.ceil(_PASSES_PER_ROUND / gamma))
    kinds = np.split(np.arange(len(theta)), [model.n_loadings, model.size])
    rounds: list[_Round] = []
    evaluated, trace, caution, outside = 0, [], 1.0, 0
    for number in range(MOST_PASSES // _PASSES_PER_ROUND):
        if number <= _BURN_IN_ROUNDS:
            precondition, variance = _preconditioner(
                likelihood, rounds[-1].theta if rounds else theta
            )
        iterates, directions = np.empty((2, steps_per_round, len(theta)))
        blocked = False
        for step in range(steps_per_round):
            passes = gamma * (number * steps_per_round + step)
            # The drawn pairs' information is at most all pairs', so a step of gamma is stable.
            eta = caution * gamma * 0.8 * (1 + passes / 8) ** -(0.5 + _EPSILON)
            gradient, n_pairs = likelihood.sampled_gradient(theta, gamma, rng)
            directions[step] = precondition @ gradient
            while not likelihood.is_inside(moved := theta + eta * directions[step]):
                eta, blocked = eta / 2, True
            iterates[step] = theta = moved
            evaluated += n_pairs
        rounds.append(_Round(iterates.mean(0), directions.mean(0), (directions**2).mean(0)))
        if blocked:
            caution *= 0.7
        runtime.progress(0)

        kept = rounds[min(max(_BURN_IN_ROUNDS, number // 6), number) :]
        estimate = np.mean([part.theta for part in kept], axis=0)
        drift = np.mean([part.direction for part in kept], axis=0)
        n_steps = steps_per_round * len(kept)
        noise = (np.mean([part.squared_direction for part in kept], axis=0) - drift**2) / n_steps
        error = max(np.sqrt(np.mean((noise + drift**2)[k] / variance[k])) for k in kinds if len(k))
        trace.append((evaluated, error))
        if number > _BURN_IN_ROUNDS and error < TARGET_ERROR:
            break
        # The mean direction points from the estimate to the maximum.
        outside = 0 if likelihood.is_inside(estimate + drift) else outside + 1
        if outside == _ROUNDS_OUTSIDE:
            break

    fault = improper(model, likelihood.split(estimate + drift * (outside > 0))[0])
    fault = fault or (None if error < TARGET_ERROR else NOT_CONVERGED)
    estimate = estimate * likelihood.signs(estimate)
    structure, thresholds = likelihood.split(estimate)
    covariance = None
    if se and not fault:
        bread = inverse(likelihood.derivatives(estimate)[2])
        if bread is None:
            fault = SINGULAR
        else:
            sampling = (1 - gamma) / (gamma * n_steps)
            covariance = likelihood.covariance(estimate, bread, runtime, sampling)
    diagnostics = {
        "pairs_evaluated": evaluated,
        "steps": steps_per_round * len(rounds),
        "optimisation_error": float(error),
    }
    steps = trace_of(trace, "pairs evaluated", "optimisation error in standard errors")
    return Solution(structure, thresholds, covariance, fault, diagnostics, steps)


def _preconditioner(
    likelihood: PairwiseLikelihood, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """An approximate inverse information, and a low guess at each estimate's sampling variance."""
    tables, model, structure = likelihood.tables, likelihood.model, likelihood.split(theta)[0]
    kept = tables.normal_scores[1]
    # A normal correlation's information, discounted by what categories lose.
    both = np.outer(kept, kept)
    square = model.implied(structure) ** 2 * np.sqrt(both)
    weights = tables.at_pairs(tables.n_together * both * (1 + square) / (1 - square) ** 2)
    jacobian = model.jacobian(structure, tables.pairs)
    information = (jacobian.T @ (jacobian * weights[:, None])).toarray()
    information += np.diag(1e-4 * information.diagonal() + 1.0)

    influence = threshold_influence(tables)
    margins = (influence * tables.margins) @ influence.T
    partners = tables.n_together.sum(axis=1) / tables.n_answers - 1
    scaling = np.zeros((len(theta), len(theta)))
    scaling[: model.size, : model.size] = np.linalg.inv(information)
    scaling[model.size :, model.size :] = (
        margins / partners[tables.item_of_slot[tables.is_threshold]]
    )

    # No estimate is more precise than it would be if the factors were observed.
    persons = np.append(
        (tables.n_answers * kept)[model.items], [tables.n_persons] * len(model.left)
    )
    floor = np.append((1 - structure.clip(-1, 1) ** 2) ** 2 / persons, margins.diagonal())
    return scaling, np.maximum(scaling.diagonal(), floor)

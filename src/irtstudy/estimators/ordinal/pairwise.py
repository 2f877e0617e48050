"""Maximum pairwise likelihood with all pairs, by Newton's method.

A logarithmic barrier keeps Phi positive definite and the residual variances positive. It fades
until it no longer moves an interior maximum, and leads to the best point of the boundary otherwise.
"""

import numpy as np
from scipy.linalg import cho_solve

from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR
from irtstudy.estimators.ordinal.likelihood import PairwiseLikelihood
from irtstudy.estimators.ordinal.solution import Solution, improper, trace_of
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel
from irtstudy.numerics.positive_definite import cholesky, inverse

# The barrier's weight for each person, stage by stage.
_BARRIER_WEIGHTS = (1e-3, 1e-6, 1e-9)
_MOST_ITERATIONS = 200


def fit_pairwise(
    tables: PairTables,
    model: FactorModel,
    se: bool = True,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
    start: np.ndarray | None = None,
) -> Solution:
    likelihood = PairwiseLikelihood(tables, model)
    theta = likelihood.start() if start is None else start
    value, gradient, information = likelihood.derivatives(theta)
    stage, passes, trace, converged = 0, 1, [], False
    for _ in range(_MOST_ITERATIONS):
        weight = _BARRIER_WEIGHTS[stage] * tables.n_persons
        pull, stiffness = _barrier_derivatives(model, theta[: model.size])
        uphill, curvature = gradient.copy(), information.copy()
        uphill[: model.size] += weight * pull
        curvature[: model.size, : model.size] += weight * stiffness
        step = _newton_step(curvature, uphill)
        # The gain still to be had, which is about the squared distance in standard errors.
        gain = float(step @ uphill)
        if gain < weight and stage < len(_BARRIER_WEIGHTS) - 1:
            stage += 1
            continue
        trace.append((passes * len(tables.pairs), np.sqrt(abs(gain))))
        runtime.progress(0)
        if converged := gain < 1e-6 and stage == len(_BARRIER_WEIGHTS) - 1:
            break
        for length in 0.5 ** np.arange(40):
            trial = theta + length * step
            # A point that all but touches the boundary would allow only tiny steps along it.
            if likelihood.is_inside(trial) and likelihood.is_inside(trial + length * step / 4):
                found, passes = likelihood.derivatives(trial), passes + 1
                change = _barrier(model, trial[: model.size]) - _barrier(model, theta[: model.size])
                # The value is negative, so this lets a fall as small as its rounding error pass.
                if found[0] - value + weight * change > 1e-13 * value:
                    break
        else:
            break
        theta, (value, gradient, information) = trial, found

    signs = likelihood.signs(theta)
    theta, information = theta * signs, information * np.outer(signs, signs)
    structure, thresholds = likelihood.split(theta)
    # Without `se` the factoring alone shows singular information, at a third of the cost.
    bread = inverse(information) if se else cholesky(information.T)
    fault = improper(model, structure) or (None if converged else NOT_CONVERGED)
    fault = fault or (SINGULAR if bread is None else None)
    covariance = None
    if se and bread is not None and not fault:
        covariance = likelihood.covariance(theta, bread, runtime)
    diagnostics = {"log_likelihood": value, "pairs_evaluated": passes * len(tables.pairs)}
    steps = trace_of(trace, "pairs evaluated", "Newton decrement")
    return Solution(structure, thresholds, covariance, fault, diagnostics, steps)


def _newton_step(information: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Where the information is not positive definite, its diagonal is raised until it is."""
    diagonal = information.diagonal().copy()
    scale = np.abs(diagonal) + 1e-3 * np.abs(diagonal).mean()
    for damping in (0, *np.geomspace(1e-4, 1e8, 25)):
        np.fill_diagonal(information, diagonal + damping * scale)
        root = cholesky(information.T)  # the same matrix, in the order that LAPACK wants
        if root is not None:
            return cho_solve((root, True), gradient, check_finite=False)
    return np.full(len(gradient), np.nan)


def _barrier(model: FactorModel, structure: np.ndarray) -> float:
    """log det Phi + sum log residual variance."""
    phi, residual = model.matrices(structure)[1], 1 - model.implied(structure).diagonal()
    return np.linalg.slogdet(phi)[1] + np.log(residual).sum()


def _barrier_derivatives(
    model: FactorModel, structure: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Its gradient, and minus its Hessian."""
    phi, residual = model.matrices(structure)[1], 1 - model.implied(structure).diagonal()
    selves = np.arange(model.n_items)[:, None].repeat(2, axis=1)
    slopes = model.jacobian(structure, selves).toarray() / residual[:, None]
    gradient = -slopes.sum(axis=0)
    hessian = slopes.T @ slopes + model.curvature(structure, np.diag(2 / residual))
    precision, free = np.linalg.inv(phi), slice(model.n_loadings, None)
    left, right = precision[model.left], precision[model.right]
    gradient[free] += 2 * precision[model.left, model.right]
    hessian[free, free] += 2 * left[:, model.left] * right[:, model.right]
    hessian[free, free] += 2 * left[:, model.right] * right[:, model.left]
    return gradient, hessian

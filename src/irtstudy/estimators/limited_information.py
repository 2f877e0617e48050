"""The factor-model estimators as methods.

Unless their settings give a `pattern` of loadings, they fit one factor and report it as a 2PL.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from irtstudy.estimators.asymptotic import two_pl_estimates
from irtstudy.estimators.ordinal.direction import oriented
from irtstudy.estimators.ordinal.least_squares import fit_least_squares
from irtstudy.estimators.ordinal.model import FactorModel
from irtstudy.estimators.ordinal.pairwise import fit_pairwise
from irtstudy.estimators.ordinal.solution import (
    Solution,
    Verdict,
    constant_items,
    singular,
    unidentified,
)
from irtstudy.estimators.ordinal.stochastic import fit_stochastic
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from irtstudy.estimators.result import Estimate, Fit, Runtime
from irtstudy.estimators.settings import Factor, LeastSquares, Stochastic

PROBIT_TO_LOGIT = 1.7
# A loading of 1 or more has no finite slope. Such a fit is inadmissible, and stores this one's.
_LARGEST_LOADING = 0.9999


def _least_squares(
    weighted: bool,
    responses: np.ndarray,
    settings: LeastSquares,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    estimator = partial(
        fit_least_squares, weighted=weighted, engine=settings.sem_engine, runtime=runtime
    )
    return _fit(estimator, responses, settings.pattern, seed, as_lavaan=True)


ulsmv = partial(_least_squares, False)
wlsmv = partial(_least_squares, True)


def pairwise(
    responses: np.ndarray, settings: Factor, seed: np.random.SeedSequence, runtime: Runtime
) -> Fit:
    return _fit(partial(fit_pairwise, runtime=runtime), responses, settings.pattern, seed)


def stochastic_pairwise(
    responses: np.ndarray, settings: Stochastic, seed: np.random.SeedSequence, runtime: Runtime
) -> Fit:
    # Not `seed.spawn`, which would give the same call another stream the second time.
    own = np.random.SeedSequence(seed.generate_state(4))
    estimator = partial(fit_stochastic, gamma=settings.gamma, seed=own, runtime=runtime)
    return _fit(estimator, responses, settings.pattern, seed)


def _fit(
    estimator: Callable[[PairTables, FactorModel], Solution],
    responses: np.ndarray,
    pattern: list[list[int]] | None,
    seed: np.random.SeedSequence,
    as_lavaan: bool = False,
) -> Fit:
    tables = PairTables([as_bytes(responses)])
    model = FactorModel(np.ones((tables.n_items, 1)) if pattern is None else np.array(pattern))
    if fault := constant_items(tables) or unidentified(model, tables.pairs):
        return Fit(fault.status, fault.reason, items_at_fault=fault.items)
    solution = estimator(tables, model)
    fault, draws = solution.fault, dict[str, np.ndarray]()
    if pattern is None:
        loadings, thresholds, covariance = theta_parameterization(solution)
        reported = covariance
        if covariance is not None:
            scale = np.repeat([PROBIT_TO_LOGIT, -PROBIT_TO_LOGIT], tables.n_items)
            covariance = covariance * np.outer(scale, scale)
        slope, intercept = PROBIT_TO_LOGIT * loadings, -PROBIT_TO_LOGIT * thresholds
        estimates, draws = two_pl_estimates(slope, intercept, covariance, seed)
    else:
        reported = solution.covariance
        estimates = _by_kind(oriented(solution, tables, model), model)
    if as_lavaan:
        # lavaan tests the covariance of the parameters as it reports them.
        fault = fault or singular(reported)
    verdict = fault or Verdict()
    return Fit(
        verdict.status,
        verdict.reason,
        estimates,
        solution.diagnostics,
        draws,
        items_at_fault=verdict.items,
    )


def theta_parameterization(solution: Solution) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """One factor's loadings, thresholds and their covariance, with residual variances of 1."""
    standard = solution.structure.clip(-_LARGEST_LOADING, _LARGEST_LOADING)
    scale = 1 / np.sqrt(1 - standard**2)
    covariance = solution.covariance
    if covariance is not None:
        jacobian = np.diag(np.concatenate([scale**3, scale]))
        jacobian += np.diag(solution.thresholds * standard * scale**3, -len(scale))
        covariance = jacobian @ covariance @ jacobian.T
    return standard * scale, solution.thresholds * scale, covariance


def _by_kind(solution: Solution, model: FactorModel) -> dict[str, Estimate]:
    ends = [model.n_loadings, model.size]
    values = np.split(np.concatenate([solution.structure, solution.thresholds]), ends)
    kinds = zip(
        ("loading", "correlation", "threshold"), values, np.split(solution.se, ends), strict=True
    )
    return {kind: Estimate.normal(value, sd) for kind, value, sd in kinds if len(value)}

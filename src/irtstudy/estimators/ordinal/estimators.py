"""The factor-model estimators as methods.

They take responses, or their pair tables where the persons are too many to hold. Given the 2PL,
they fit one factor and report it in that form.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from irtstudy.estimators.asymptotic import item_estimates
from irtstudy.estimators.ordinal.checks.close_calls import settled
from irtstudy.estimators.ordinal.checks.direction import oriented
from irtstudy.estimators.ordinal.least_squares import fit_least_squares
from irtstudy.estimators.ordinal.pairwise import fit_pairwise
from irtstudy.estimators.ordinal.solution import Solution, constant_items, singular, unidentified
from irtstudy.estimators.ordinal.stochastic import fit_stochastic
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from irtstudy.estimators.result import Estimate, Fit, Runtime, Status
from irtstudy.estimators.settings import Factor, LeastSquares, Stochastic
from irtstudy.models.factor import FactorModel, one_factor
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.starts import PROBIT_TO_LOGIT

# A loading of 1 or more has no finite slope. Such a fit is inadmissible, and stores this one's.
_LARGEST_LOADING = 0.9999


def _least_squares(
    weighted: bool,
    data: Responses | PairTables,
    model: FactorModel | IrtModel,
    settings: LeastSquares,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    as_lavaan = not settings.is_for_own_data
    solve = partial(
        fit_least_squares,
        weighted=weighted,
        engine=settings.sem_engine,
        se=settings.se,
        runtime=runtime,
        as_lavaan=as_lavaan,
    )
    return _fit(solve, data, model, seed, as_lavaan)


ulsmv = partial(_least_squares, False)
wlsmv = partial(_least_squares, True)


def pairwise(
    data: Responses | PairTables,
    model: FactorModel | IrtModel,
    settings: Factor,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    return _fit(partial(fit_pairwise, se=settings.se, runtime=runtime), data, model, seed)


def stochastic_pairwise(
    data: Responses | PairTables,
    model: FactorModel | IrtModel,
    settings: Stochastic,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    def solve(tables: PairTables, factors: FactorModel) -> Solution:
        sample = partial(fit_stochastic, tables, factors, settings.gamma)
        if settings.is_for_own_data:
            sampled = sample(seed, settings.se, runtime)
            return settled(sampled, tables, factors, settings.se, runtime)
        # Not `seed.spawn`, which would give the same call another stream the second time.
        return sample(np.random.SeedSequence(seed.generate_state(4)), runtime=runtime)

    return _fit(solve, data, model, seed)


def _fit(
    solve: Callable[[PairTables, FactorModel], Solution],
    data: Responses | PairTables,
    model: FactorModel | IrtModel,
    seed: np.random.SeedSequence,
    as_lavaan: bool = False,
) -> Fit:
    """Whoever brings tables has already refused constant items and an unidentified model."""
    if isinstance(model, IrtModel) and not model.is_plain_two_pl:
        raise NotImplementedError("the factor estimators know no item model but the plain 2PL")
    factors = one_factor(model.n_items) if isinstance(model, IrtModel) else model
    if isinstance(data, Responses):
        data = PairTables([as_bytes(data.values)])
        if fault := constant_items(data) or unidentified(factors, data.pairs):
            return Fit(Status.OK, model=model).with_fault(fault)
    solution, draws = solve(data, factors), dict[str, np.ndarray]()
    if isinstance(model, IrtModel):
        loadings, thresholds, reported = theta_parameterization(solution)
        scale = np.repeat([PROBIT_TO_LOGIT, -PROBIT_TO_LOGIT], data.n_items)
        covariance = None if reported is None else reported * np.outer(scale, scale)
        working = scale * np.concatenate([loadings, thresholds])
        estimates, draws = item_estimates(model, working, covariance, seed)
    else:
        reported, solution = solution.covariance, oriented(solution, data, model)
        model = model.with_thresholds(data.categories)
        values = model.table.by_name(np.concatenate([solution.structure, solution.thresholds]))
        sds = model.table.by_name(solution.se)
        estimates = {name: Estimate.normal(values[name], sds[name]) for name in values}
    # lavaan tests the covariance of the parameters as it reports them.
    fault = solution.fault or (singular(reported) if as_lavaan else None)
    fit = Fit(
        Status.OK, "", estimates, solution.diagnostics, draws, model=model, trace=solution.trace
    )
    return fit.with_fault(fault)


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

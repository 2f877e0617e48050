"""Intervals and draws from the asymptotic normal distribution of frequentist estimates."""

from functools import partial

import numpy as np

from irtstudy.estimators.result import Estimate
from irtstudy.models.derivatives import COMPLEX_STEP, jacobian
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import SDS, Population
from irtstudy.numerics.positive_definite import cholesky

N_DRAWS = 500


def item_estimates(
    model: IrtModel,
    free: np.ndarray,
    covariance: np.ndarray | None,
    seed: np.random.SeedSequence,
) -> tuple[dict[str, Estimate], dict[str, np.ndarray]]:
    """Estimates and draws of the reported parameters, from the free working ones.

    A population's follow the items'. The draws are normal in the working parameters.
    The SDs are the delta method's.
    """
    if covariance is None:
        covariance = np.full((len(free), len(free)), np.nan)
    size, whole = model.table.n_free, covariance
    working, covariance = model.from_rows(model.table.expand(free[:size])), whole[:size, :size]
    values, sds = (
        model.reported(model.from_working(working)),
        _delta_sds(model, working, covariance),
    )
    estimates = {name: Estimate.normal(value, sds[name]) for name, value in values.items()}
    # A bounded parameter's interval is its working one's, which stays within the bounds.
    if bounded := [
        name for family, *_ in model.blocks for name in family.names[1 + len(family.intercepts) :]
    ]:
        spread = model.from_rows(np.sqrt(model.table.expand_covariance(covariance).diagonal()))
        ends = Estimate.normal(working, spread)
        lower, upper = (model.by_name(model.from_working(x)) for x in (ends.lower, ends.upper))
        estimates |= {n: Estimate(values[n], sds[n], lower[n], upper[n]) for n in bounded}
    if model.population:
        estimates |= population_estimates(model.population, free[size:], whole[size:, size:])
    # With fewer persons than parameters a sandwich is singular, and needs the nudge.
    root = cholesky(whole + np.diag(1e-9 * whole.diagonal()))
    if root is None:
        return estimates, {}
    drawn = np.random.default_rng(seed).standard_normal((N_DRAWS, len(free))) @ root.T
    drawn += free
    draws = model.from_working(model.from_rows(model.table.expand(drawn[:, :size])))
    reported = model.reported(draws[:, None])
    if population := model.population:
        reported |= population.reported(population.standardised(drawn[None, :, size:]))
    return estimates, reported


def population_estimates(
    population: Population, free: np.ndarray, covariance: np.ndarray
) -> dict[str, Estimate]:
    def reported(at: np.ndarray, name: str) -> np.ndarray:
        return population.reported(population.standardised(at))[name]

    estimates = {}
    for name, value in population.reported(population.standardised(free)).items():
        carry = jacobian(partial(reported, name=name), free)
        # Rounding would leave the reference a trace of an error.
        sd = np.sqrt((carry * (covariance @ carry)).sum(axis=0).clip(0)).round(12)
        estimates[name] = Estimate.normal(value.round(12) + 0.0, sd)
    value, sd = estimates[SDS].value, estimates[SDS].sd
    logs = Estimate.normal(np.log(value), sd / value)
    return estimates | {SDS: Estimate(value, sd, np.exp(logs.lower), np.exp(logs.upper))}


def _delta_sds(
    model: IrtModel, working: np.ndarray, covariance: np.ndarray
) -> dict[str, np.ndarray]:
    steps = np.eye(len(working))[:, :, None] * (COMPLEX_STEP * 1j)
    rows = model.table_rows
    own = model.table.expand_covariance(covariance)[rows[:, None], rows]
    with np.errstate(invalid="ignore", over="ignore"):
        moved = model.reported(model.from_working(working[:, None] + steps))
        values = np.array(list(moved.values()))
        slopes = np.where(np.isnan(values), np.nan, values.imag / COMPLEX_STEP)
        sds = np.sqrt(np.einsum("nai,abi,nbi->ni", slopes, own, slopes))
    return dict(zip(moved, sds, strict=True))

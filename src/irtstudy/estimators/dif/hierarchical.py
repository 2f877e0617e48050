"""The paper's hierarchical model, with a shift of each item's location for each group.

A sparse prior holds most shifts near 0, and so puts the groups on one scale without anchors.
"""

from dataclasses import replace

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, ndtri

from irtstudy.estimators.bayes.paper import partly_centered
from irtstudy.estimators.bayes.sampling import SHIFT, Shifted
from irtstudy.estimators.bayes.summary import summary_of
from irtstudy.estimators.dif.result import DifFit, given_anchors
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.result import Estimate, Fit, PValues, Runtime, Status
from irtstudy.estimators.settings import Cauchy, HierarchicalDif
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import MEANS, SDS
from irtstudy.models.responses import Responses

# The prior's peak is about as wide as a shift's standard error. A narrower one hides true shifts,
# and under a wider one the biased items drag the others along. 95% lies within `_REACH` of 0.
_WIDTH, _REACH = 2.5, 1.5
# With fewer draws beyond 0 than this, their share is too rough.
_FEWEST_BEYOND = 10
_NODES, _WEIGHTS = hermegauss(21)


def hierarchical(
    responses: Responses,
    model: IrtModel,
    settings: HierarchicalDif,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    population = model.population
    assert population and population.reference is not None
    reference = population.reference
    n_answers = population.n_answered(responses.values)
    is_seen = n_answers > 0
    given = given_anchors(settings, model.n_items)
    is_anchor = np.zeros(model.n_items, bool) if given is None else given
    # Where the reference never saw an item, the first group that did takes its place.
    base = np.where(is_seen[reference], reference, is_seen.argmax(axis=0))
    is_shifted = is_seen & ~is_anchor & (np.arange(population.n_groups)[:, None] != base)
    if not is_shifted.any() or population.unlinked(responses.values).any():
        return Fit(Status.OK).with_fault(Fault(Cause.NOT_IDENTIFIED))

    prior = Cauchy(**settings.model_dump(exclude={"anchors"}))
    groups, items = np.nonzero(is_shifted)
    scale = _WIDTH * np.sqrt(1 / n_answers[groups, items] + 1 / n_answers[base[items], items])
    shifted = Shifted(is_shifted, scale, np.arcsinh(_REACH / scale) / 2)
    fit = partly_centered(responses, model, prior, seed, runtime, shifted)
    if not fit.draws:
        return fit
    draws = fit.draws[SHIFT].reshape(-1, is_shifted.sum())
    shifts = np.zeros((len(draws), *is_shifted.shape), draws.dtype)
    shifts[:, is_shifted] = draws
    z = np.zeros(is_shifted.shape)
    z[is_shifted] = [tail_score(shift) for shift in draws.T]
    n_tests = is_shifted.sum(axis=0)
    statistic = np.where(n_tests, np.take_along_axis(z, abs(z).argmax(axis=0)[None], 0)[0], np.nan)
    is_compared = is_shifted & is_seen[reference]
    focal = [group for group in range(population.n_groups) if group != reference]
    estimates = {name: found for name, found in fit.estimates.items() if name != SHIFT}
    tests = {"dif": PValues(np.minimum(2 * ndtr(-abs(statistic)) * n_tests, 1))}
    return DifFit(
        **vars(replace(fit, estimates=estimates, tests=tests)),
        statistic=statistic,
        df=np.full(model.n_items, np.nan),
        is_anchor=is_anchor,
        effects={g: _effect(fit, g, np.where(is_compared[g], shifts[:, g], np.nan)) for g in focal},
        by_group=_shifted(model, fit.item_values, shifts.mean(axis=0)),
    )


def tail_score(draws: np.ndarray) -> float:
    """The normal quantile of the share above 0. Past the last few draws, the tail is a normal's."""
    few = min(_FEWEST_BEYOND, len(draws) // 4)
    inner = np.sort(draws)[few:-few]
    scores = ndtri((np.arange(few, len(draws) - few) + 0.5) / len(draws))
    beyond = np.clip(0, inner[0], inner[-1]) / max(draws.std(), 1e-6)
    return float(beyond - np.interp(0, inner, scores))


def _shifted(model: IrtModel, values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    return np.where(model.exists[:, None], values + model.is_intercept[:, None] * shifts, np.nan)


def _effect(fit: Fit, group: int, shifts: np.ndarray) -> Estimate:
    """`shifts` is draws x items."""
    model, values = fit.irt_model, fit.item_draws()
    mean, sd = (fit.draws[name][..., group].reshape(-1, 1) for name in (MEANS, SDS))
    own, gaps = _shifted(model, values, shifts), np.zeros(shifts.shape)
    for node, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        theta = (mean + sd * node).astype(values.dtype)
        gaps += weight * (model.expected_scores(own, theta) - model.expected_scores(values, theta))
    return summary_of(gaps[None])

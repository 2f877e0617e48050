"""Marginal maximum likelihood (Bock and Aitkin, 1981), for any item response model."""

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.asymptotic import item_estimates
from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR, Cause, Fault, fault_at
from irtstudy.estimators.item_choice import is_adaptive, placement
from irtstudy.estimators.marginal.climb import LARGEST_SLOPE, MOST_CYCLES, Prior, maximise
from irtstudy.estimators.marginal.expectation import ALL_TERMS
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Marginal
from irtstudy.models.factor import one_factor
from irtstudy.models.irt import IrtModel
from irtstudy.models.items.three_pl import THREE_PL
from irtstudy.models.responses import Responses
from irtstudy.numerics.linkage import n_together
from irtstudy.numerics.positive_definite import inverse
from irtstudy.numerics.starts import PROBIT_TO_LOGIT, first_order_correlations, principal_axis

# With a common slope below this, the betas are as good as infinite.
_VANISHED_SLOPE = 0.01


def mml(
    responses: Responses,
    model: IrtModel,
    settings: Marginal,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    answers, k = responses.values, model.n_items
    patterns = Patterns(answers, model)
    together, n_answered = n_together(patterns.answered), patterns.margins.sum(axis=0)
    is_constant = patterns.margins.max(axis=0) == n_answered
    has_unused = np.count_nonzero(patterns.margins, axis=0) < model.n_categories
    fault = fault_at(Cause.CONSTANT_ITEM, is_constant) or fault_at(
        Cause.UNUSED_CATEGORY, has_unused
    )
    if fault := fault or _unidentified(together):
        return Fit(Status.OK, model=model).with_fault(fault)
    thresholds = ndtri(patterns.margins[:0:-1].cumsum(axis=0)[::-1] / n_answered)
    prior = _prior(model, settings)
    peak = maximise(patterns, model, prior, _start(answers, model, patterns, together, thresholds))
    slope = model.table.expand(peak.free)[:k]
    # Gaps can turn the correlations round, and lead to a lower peak with many slopes mirrored.
    if not patterns.answered.all() and 0.05 < np.mean(slope < 0) < 0.95:
        places = placement(answers) if is_adaptive(answers) else 0
        start = model.start(np.ones(k), PROBIT_TO_LOGIT * thresholds - places)
        peak = max(peak, maximise(patterns, model, prior, start), key=lambda p: p.at.log_likelihood)
        slope = model.table.expand(peak.free)[:k]
    runtime.progress(1.0)

    free, covariance = (
        peak.free,
        inverse(np.subtract(*peak.at.informations(ALL_TERMS))),
    )
    # One wild slope from few answers must not turn the scale round.
    if slope.clip(-1, 1) @ n_answered < 0 and _can_be_mirrored(model):
        signs = np.where(model.table.free_labels["name"] == model.slope, -1, 1)
        free = free * signs
        covariance = None if covariance is None else covariance * np.outer(signs, signs)
    estimates, draws = item_estimates(model, free, covariance, seed)
    fault = fault_at(Cause.RUNAWAY_SLOPE, np.abs(slope) >= LARGEST_SLOPE)
    if (np.abs(slope[model.shares_slope]) < _VANISHED_SLOPE).any():
        fault = fault or Fault(Cause.NOTHING_TOGETHER)
    fault = fault or (NOT_CONVERGED if peak.cycles >= MOST_CYCLES else None)
    fault = fault or (SINGULAR if covariance is None else None)
    log_likelihood = peak.at.log_likelihood - prior.log_density(peak.free)
    diagnostics = {"log_likelihood": log_likelihood, "cycles": peak.cycles}
    return Fit(Status.OK, "", estimates, diagnostics, draws, model=model).with_fault(fault)


def _prior(model: IrtModel, settings: Marginal) -> Prior:
    prior = Prior(*np.zeros((2, model.table.n_free)))
    for family, *_ in model.blocks:
        for name, mean, sd in family.priors:
            if family == THREE_PL:
                mean, sd = settings.guessing_mean, settings.guessing_sd
            rows = model.table.free_labels["name"] == name
            prior.mean[rows], prior.precision[rows] = mean, sd**-2
    return prior


def _can_be_mirrored(model: IrtModel) -> bool:
    is_anchored = model.table.has_fixed or model.population
    return not is_anchored and all(block.family.is_symmetric for block in model.blocks)


def _unidentified(together: np.ndarray) -> Fault | None:
    """Slopes that the pairs answered together leave open. Rounding can hide them from `inverse`."""
    loose = one_factor(len(together)).undetermined(np.argwhere(np.triu(together, 1)))
    return fault_at(Cause.NOT_IDENTIFIED, loose)


def _start(
    answers: np.ndarray,
    model: IrtModel,
    patterns: Patterns,
    together: np.ndarray,
    thresholds: np.ndarray,
) -> np.ndarray:
    """The normal-ogive item that has each item's margin and first-order loading."""
    margins = patterns.margins
    mean = np.arange(len(margins)) @ margins / margins.sum(axis=0)
    density = np.exp(-(thresholds**2) / 2).sum(axis=0) / np.sqrt(2 * np.pi)
    scores = np.where(patterns.answered, answers - mean, 0)
    loading = principal_axis(first_order_correlations(scores.T @ scores, together, density), 0.85)
    if not model.is_two_pl and loading.sum() < 0:
        loading = -loading
    scale = PROBIT_TO_LOGIT / np.sqrt(1 - loading**2)
    return model.start(scale * loading, scale * thresholds)

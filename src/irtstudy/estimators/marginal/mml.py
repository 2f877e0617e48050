"""Marginal maximum likelihood (Bock and Aitkin, 1981), for any item response model."""

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.asymptotic import item_estimates
from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR, Cause, Fault, fault_at
from irtstudy.estimators.item_choice import is_adaptive, placement
from irtstudy.estimators.marginal.climb import LARGEST_SLOPE, MOST_CYCLES, maximise
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Settings
from irtstudy.models.factor import one_factor
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.linkage import n_together
from irtstudy.numerics.positive_definite import inverse
from irtstudy.numerics.starts import PROBIT_TO_LOGIT, first_order_correlations, principal_axis


def mml(
    responses: Responses,
    model: IrtModel,
    settings: Settings,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    answers, k = responses.values, model.n_items
    patterns = Patterns(answers, model)
    together, n_answered = n_together(patterns.answered), patterns.margins.sum(axis=0)
    is_constant = patterns.margins.max(axis=0) == n_answered
    if fault := fault_at(Cause.CONSTANT_ITEM, is_constant) or _unidentified(together):
        return Fit(Status.OK, model=model).with_fault(fault)
    thresholds = ndtri(patterns.margins[:0:-1].cumsum(axis=0)[::-1] / n_answered)
    peak = maximise(patterns, model, _start(answers, model, patterns, together, thresholds))
    slope = model.table.expand(peak.free)[:k]
    # Gaps can turn the correlations round, and lead to a lower peak with many slopes mirrored.
    if not patterns.answered.all() and 0.05 < np.mean(slope < 0) < 0.95:
        places = placement(answers) if is_adaptive(answers) else 0
        start = model.start(np.ones(k), PROBIT_TO_LOGIT * thresholds - places)
        peak = max(peak, maximise(patterns, model, start), key=lambda p: p.at.log_likelihood)
        slope = model.table.expand(peak.free)[:k]
    runtime.progress(1.0)

    free, covariance = (
        peak.free,
        inverse(peak.at.complete_information - peak.at.missing_information),
    )
    # One wild slope from few answers must not turn the scale round.
    if slope.clip(-1, 1) @ n_answered < 0 and not (model.table.has_fixed or model.population.mean):
        signs = np.where(model.table.free_labels["name"] == model.slope, -1, 1)
        free = free * signs
        covariance = None if covariance is None else covariance * np.outer(signs, signs)
    estimates, draws = item_estimates(model, free, covariance, seed)
    fault = fault_at(Cause.RUNAWAY_SLOPE, np.abs(slope) >= LARGEST_SLOPE)
    fault = fault or (NOT_CONVERGED if peak.cycles >= MOST_CYCLES else None)
    fault = fault or (SINGULAR if covariance is None else None)
    diagnostics = {"log_likelihood": peak.at.log_likelihood, "cycles": peak.cycles}
    return Fit(Status.OK, "", estimates, diagnostics, draws, model=model).with_fault(fault)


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
    scale = PROBIT_TO_LOGIT / np.sqrt(1 - loading**2)
    return model.start(scale * loading, scale * thresholds)

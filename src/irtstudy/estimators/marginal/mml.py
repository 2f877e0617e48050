"""Marginal maximum likelihood (Bock and Aitkin, 1981), for any item response model."""

import numpy as np

from irtstudy.estimators.asymptotic import item_estimates
from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR, Cause, Fault, fault_at
from irtstudy.estimators.marginal.climb import MOST_CYCLES
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.marginal.priors import item_prior, population_prior
from irtstudy.estimators.marginal.start import highest_peak
from irtstudy.estimators.marginal.surface import LARGEST_SLOPE, Surface
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Marginal
from irtstudy.models.factor import one_factor
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.linkage import n_together

# With a common slope below this, the betas are as good as infinite.
_VANISHED_SLOPE = 0.01


def mml(
    responses: Responses,
    model: IrtModel,
    settings: Marginal,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    answers, size = responses.values, model.table.n_free
    patterns = Patterns(answers, model)
    together, n_answered = n_together(patterns.answered), patterns.margins.sum(axis=0)
    if fault := _without_estimates(answers, model, patterns.margins, together):
        return Fit(Status.OK, model=model).with_fault(fault)
    surface = Surface.of(model, [patterns], item_prior(model, settings), population_prior(model))
    peak = highest_peak(surface, answers, together)
    runtime.progress(1.0)

    free, covariance = peak.free, peak.covariance()
    slope = model.table.expand(free[:size])[: model.n_items]
    # One wild slope from few answers must not turn the scale round.
    if slope.clip(-1, 1) @ n_answered < 0 and _can_be_mirrored(model):
        signs = np.where(surface.table.free_labels["name"] == model.slope, -1, 1)
        if population := model.population:
            signs[size:] = np.array([-1, 1, -1])[population.kinds[population.is_free]]
        free = free * signs
        covariance = None if covariance is None else covariance * np.outer(signs, signs)
    estimates, draws = item_estimates(model, free, covariance, seed)
    fault = fault_at(Cause.RUNAWAY_SLOPE, (np.abs(slope) >= LARGEST_SLOPE) & ~model.is_fixed[0])
    if (np.abs(slope[model.shares_slope]) < _VANISHED_SLOPE).any():
        fault = fault or Fault(Cause.NOTHING_TOGETHER)
    if (np.abs(free) >= surface.bounds)[size:].any():
        fault = Fault(Cause.RUNAWAY_GROUP)
    fault = fault or (NOT_CONVERGED if peak.cycles >= MOST_CYCLES else None)
    fault = fault or (SINGULAR if covariance is None else None)
    log_likelihood = peak.at.log_likelihood - surface.prior.log_density(peak.free)
    diagnostics = {"log_likelihood": log_likelihood, "cycles": peak.cycles}
    return Fit(Status.OK, "", estimates, diagnostics, draws, model=model).with_fault(fault)


def _can_be_mirrored(model: IrtModel) -> bool:
    return not model.table.has_fixed and all(block.family.is_symmetric for block in model.blocks)


def _without_estimates(
    answers: np.ndarray, model: IrtModel, margins: np.ndarray, together: np.ndarray
) -> Fault | None:
    """What the answers leave open. Rounding can hide it from the covariance."""
    is_free = (model.exists & ~model.is_fixed).any(axis=0)
    is_constant = margins.max(axis=0) == margins.sum(axis=0)
    has_unused = np.count_nonzero(margins, axis=0) < model.n_categories
    fault = fault_at(Cause.CONSTANT_ITEM, is_constant & is_free)
    fault = fault or fault_at(Cause.UNUSED_CATEGORY, has_unused & is_free)
    population = model.population
    if (
        population
        and population.unlinked(answers, ~is_free if population.is_anchored else None).any()
    ):
        return fault or Fault(Cause.NOT_IDENTIFIED)
    if fault or model.table.has_fixed:
        return fault
    loose = one_factor(len(together)).undetermined(np.argwhere(np.triu(together, 1)))
    return fault_at(Cause.NOT_IDENTIFIED, loose)

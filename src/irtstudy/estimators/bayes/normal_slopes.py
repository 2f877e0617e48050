"""A hierarchical model for data that the paper's prior does not suit: adaptive and short tests."""

from functools import partial

import numpy as np

from irtstudy.estimators.bayes import numba_engine
from irtstudy.estimators.bayes.centering import Weights, first_weights
from irtstudy.estimators.bayes.numba_engine import ItemPrior, Target
from irtstudy.estimators.bayes.pools import check_sampled, free_items
from irtstudy.estimators.bayes.scale import as_reported
from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.item_choice import exposure, is_adaptive, placement
from irtstudy.estimators.result import Fit, Runtime
from irtstudy.estimators.settings import Bayesian
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.irt.normal_slopes import HYPERPARAMETERS, NORMAL_SLOPES, Covariates

# On an adaptive test each item's prior tilts the slopes a little. Their bias in SDs grows as the
# number of items times the uncertainty of their mean, and past this product intervals miss.
_MOST_TILT = 35


def covariates(responses: np.ndarray) -> Covariates:
    return Covariates(exposure(responses), placement(responses))


def target(
    responses: np.ndarray, model: IrtModel, known: Covariates, weights: Weights | None = None
) -> Target:
    names = HYPERPARAMETERS if free_items(model)["beta"].any() else ()
    places = {name: at for at, name in enumerate(names)}
    prior = ItemPrior(NORMAL_SLOPES, lambda: known, np.ones(len(places)), places)
    return Target(responses, model, prior, weights, may_interpolate=False)


def normal_slopes(
    responses: Responses,
    model: IrtModel,
    settings: Bayesian,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    answers = responses.values
    known = covariates(answers)
    check_sampled(model)
    aim, weights = partial(target, answers, model, known), first_weights(model, answers)
    if not model.is_two_pl:
        weights = numba_engine.trial_weights(aim, weights, settings, seed)
    if settings.engine == "numba":
        sample = partial(numba_engine.sample, aim(weights))
    else:
        from irtstudy.estimators.bayes import stan_engine

        data = stan_engine.response_data(answers) | known._asdict()
        data |= stan_engine.format_data(model, weights)
        sample = partial(stan_engine.sample, stan_engine.built_in_executable("normal_slopes"), data)
    fit = summarise(
        lambda: as_reported(sample(settings, seed, runtime), model),
        model,
        HYPERPARAMETERS,
    )
    # Fixed items hold the scale's unit, so that the tilts cannot add up.
    if fit.draws and not model.is_fixed.any() and _tilt(fit) > _MOST_TILT and is_adaptive(answers):
        return fit.with_fault(Fault(Cause.TOO_FEW_ANSWERS))
    return fit


def _tilt(fit: Fit) -> float:
    slopes = fit.draws[fit.irt_model.slope]
    # The sample's own spread of abilities moves all slopes, and has no part in the bias.
    level = slopes.mean(axis=2) * fit.draws["theta_joint"].std(axis=2)
    return float(slopes.shape[2] * np.log(level).std())

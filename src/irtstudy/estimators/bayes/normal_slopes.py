"""A hierarchical model for data that the paper's prior does not suit: adaptive and short tests."""

from functools import partial

import numpy as np

from irtstudy.estimators.bayes import numba_engine
from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.item_choice import exposure, is_adaptive, placement
from irtstudy.estimators.result import Fit, Runtime
from irtstudy.estimators.settings import Bayesian
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.irt.normal_slopes import HYPERPARAMETERS, NORMAL_SLOPES, Covariates
from irtstudy.numerics.irt.two_pl.likelihood import DIRECT_TWO_PL

# On an adaptive test each item's prior tilts the slopes a little. Their bias in SDs grows as the
# number of items times the uncertainty of their mean, and past this product intervals miss.
_MOST_TILT = 35


def covariates(responses: np.ndarray) -> Covariates:
    return Covariates(exposure(responses), placement(responses))


def target(model: IrtModel, known: Covariates) -> numba_engine.Target:
    return numba_engine.Target(model, DIRECT_TWO_PL, NORMAL_SLOPES, known, HYPERPARAMETERS)


def normal_slopes(
    responses: Responses,
    model: IrtModel,
    settings: Bayesian,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    answers = responses.values
    known = covariates(answers)
    if settings.engine == "numba":
        sample = partial(numba_engine.sample, answers, target(model, known))
    else:
        from irtstudy.estimators.bayes import stan_engine

        data = stan_engine.response_data(answers) | known._asdict()
        sample = partial(stan_engine.sample, stan_engine.built_in_executable("normal_slopes"), data)
    fit = summarise(partial(sample, settings, seed, runtime), model, HYPERPARAMETERS)
    if fit.draws and _tilt(fit) > _MOST_TILT and is_adaptive(answers):
        return fit.with_fault(Fault(Cause.TOO_FEW_ANSWERS))
    return fit


def _tilt(fit: Fit) -> float:
    slopes = fit.draws[fit.irt_model.slope]
    # The sample's own spread of abilities moves all slopes, and has no part in the bias.
    level = slopes.mean(axis=2) * fit.draws["theta_joint"].std(axis=2)
    return float(slopes.shape[2] * np.log(level).std())

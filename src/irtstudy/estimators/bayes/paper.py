"""The paper's Bayesian methods: a prior on (log alpha, beta), and an engine."""

from functools import partial

import numpy as np

from irtstudy.estimators import settings as s
from irtstudy.estimators.bayes import numba_engine
from irtstudy.estimators.bayes.sampling import HYPERPARAMETERS
from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.result import Fit, Runtime
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.irt import hyperpriors
from irtstudy.numerics.irt.hierarchy import PAPER
from irtstudy.numerics.irt.hyperpriors import Prior
from irtstudy.numerics.irt.two_pl.likelihood import TWO_PL


def prior_of(program: str, settings: s.Bayesian) -> Prior:
    """The prior that `settings` give to one of the programs in stan/."""
    numbers: tuple[float, ...]
    match settings:
        case s.Nonhierarchical():
            return Prior(
                True, hyperpriors.FIXED, float(settings.log_alpha_sd), float(settings.beta_sd)
            )
        case s.InverseWishart():
            family, numbers = hyperpriors.INVERSE_WISHART, (0, settings.df, settings.scale)
        case s.Cauchy():
            family, numbers = hyperpriors.CAUCHY, (settings.lkj_eta, 0, settings.scale)
        case s.Exponential():
            family, numbers = hyperpriors.EXPONENTIAL, (settings.lkj_eta, 0, 1 / settings.rate)
        case s.InverseGamma():
            family = hyperpriors.INVERSE_GAMMA
            numbers = (settings.lkj_eta, settings.shape, settings.scale)
        case _:
            raise TypeError(f"{type(settings).__name__} names no prior")
    numbers = (settings.mu_alpha_sd, settings.mu_beta_sd, *numbers)
    return Prior(program != "noncentered", family, *map(float, numbers))


def stan_data(program: str, responses: np.ndarray, settings: s.Bayesian) -> dict[str, object]:
    from irtstudy.estimators.bayes.stan_engine import response_data

    prior = prior_of(program, settings)
    hyperprior = {"family": prior.family, "shape": prior.shape, "scale": prior.scale}
    named = settings.model_dump(exclude=set(s.Bayesian.model_fields))
    return response_data(responses) | named | hyperprior


def target(program: str, model: IrtModel, settings: s.Bayesian) -> numba_engine.Target:
    prior = prior_of(program, settings)
    hyperparameters = () if prior.family == hyperpriors.FIXED else HYPERPARAMETERS
    return numba_engine.Target(model, TWO_PL, PAPER, prior, hyperparameters)


def _fit(
    program: str,
    responses: Responses,
    model: IrtModel,
    settings: s.Bayesian,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    if settings.engine == "numba":
        sample = partial(numba_engine.sample, responses.values, target(program, model, settings))
    else:
        from irtstudy.estimators.bayes import stan_engine

        data = stan_data(program, responses.values, settings)
        sample = partial(stan_engine.sample, stan_engine.built_in_executable(program), data)
    return summarise(partial(sample, settings, seed, runtime), model)


noncentered = partial(_fit, "noncentered")
centered = partial(_fit, "centered")
inverse_wishart = partial(_fit, "inverse_wishart")
nonhierarchical = partial(_fit, "nonhierarchical")

"""The hierarchical 2PL for a test that chose each person's items by their answers."""

from dataclasses import replace
from functools import partial

import numpy as np

from irtstudy.estimators import numba_engine
from irtstudy.estimators.bayesian import summarise
from irtstudy.estimators.item_choice import exposure, placement
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Bayesian
from irtstudy.numerics import adaptive_posterior as kernels

_REPORTED = ("alpha", "beta", "theta_joint", *kernels.HYPERPARAMETERS)
# Each item's prior tilts the slopes a little, so their bias in SDs is about proportional to the
# number of items times the uncertainty of their mean. Past this product, intervals miss.
_MOST_TILT = 35


def covariates(responses: np.ndarray) -> dict[str, np.ndarray]:
    return {"exposure": exposure(responses), "placement": placement(responses)}


def adaptive(
    responses: np.ndarray, settings: Bayesian, seed: np.random.SeedSequence, runtime: Runtime
) -> Fit:
    known = covariates(responses)
    if settings.engine == "numba":
        build = partial(kernels.posterior, **known)
        target = numba_engine.Target(
            build, kernels.HYPERPARAMETERS, kernels.evaluate, kernels.advance, kernels.constrain
        )
        sample = partial(numba_engine.sample, responses, target)
    else:
        from irtstudy.estimators import stan_engine

        data = stan_engine.response_data(responses) | known
        sample = partial(stan_engine.sample, stan_engine.built_in_executable("adaptive"), data)
    fit = summarise(partial(sample, settings, seed, runtime), _REPORTED)
    if fit.draws and _tilt(fit.draws) > _MOST_TILT:
        return replace(fit, status=Status.INADMISSIBLE, reason="too few answers for so many items")
    return fit


def _tilt(draws: dict[str, np.ndarray]) -> float:
    # The sample's own spread of abilities moves all slopes, and has no part in the bias.
    slope = draws["alpha"].mean(axis=2) * draws["theta_joint"].std(axis=2)
    return float(draws["alpha"].shape[2] * np.log(slope).std())

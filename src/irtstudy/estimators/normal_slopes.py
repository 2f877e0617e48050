"""The hierarchical 2PL for data that the paper's prior does not suit: adaptive and short tests."""

from dataclasses import replace
from functools import partial

import numpy as np

from irtstudy.estimators import numba_engine
from irtstudy.estimators.bayesian import summarise
from irtstudy.estimators.item_choice import exposure, is_adaptive, placement
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Bayesian
from irtstudy.numerics import normal_slopes as kernels

_REPORTED = ("alpha", "beta", "theta_joint", *kernels.HYPERPARAMETERS)
# On an adaptive test each item's prior tilts the slopes a little. Their bias in SDs grows as the
# number of items times the uncertainty of their mean, and past this product intervals miss.
_MOST_TILT = 35


def covariates(responses: np.ndarray) -> dict[str, np.ndarray]:
    return {"exposure": exposure(responses), "placement": placement(responses)}


def normal_slopes(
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
        sample = partial(stan_engine.sample, stan_engine.built_in_executable("normal_slopes"), data)
    fit = summarise(partial(sample, settings, seed, runtime), _REPORTED)
    if fit.draws and _tilt(fit.draws) > _MOST_TILT and is_adaptive(responses):
        return replace(fit, status=Status.INADMISSIBLE, reason="too few answers for so many items")
    return fit


def _tilt(draws: dict[str, np.ndarray]) -> float:
    # The sample's own spread of abilities moves all slopes, and has no part in the bias.
    slope = draws["alpha"].mean(axis=2) * draws["theta_joint"].std(axis=2)
    return float(draws["alpha"].shape[2] * np.log(slope).std())

"""The log posterior of the 2PL with a normal prior on the slopes themselves, and its gradient.

    alpha_i = positive(level (1 + gamma_alpha exposure_i) + hypot(0.7, sigma_alpha) u_i)
    logit_ij = alpha_i (theta_j - expected_i) - hypot(1, sigma_logit) v_i
    expected_i = (mu_logit + gamma_logit placement_i) / hypot(level, 0.6)

theta, u and v are standard normal, and positive(x) = (x + hypot(x, 0.6)) / 2.

On an adaptive test about half get each item right, which slopes of 0 would explain as well. A prior
on log alpha and beta pays for each value that the data pin down, pays nothing at slopes of 0, and
so ends there. These spreads are on the scale of the logit and have floors: they always pay alike.

A position holds theta, u, v and `HYPERPARAMETERS`, of which the level and the sigmas are logs.
"""

import math
from typing import NamedTuple

import numpy as np

from irtstudy.numerics.chain import Chain, advance_for
from irtstudy.numerics.jit import device, kernel
from irtstudy.numerics.likelihood import Items, Responses, direct_log_likelihood, pack
from irtstudy.numerics.position import layout, standard_normal_density

HYPERPARAMETERS = ("level", "gamma_alpha", "sigma_alpha", "mu_logit", "gamma_logit", "sigma_logit")
# The priors are normal: of the level's log, and halved for the sigmas.
_PRIOR_MEANS = (0.35, 0.0, 0.0, 0.0, 0.0, 0.0)
_PRIOR_SDS = (1.0, 0.5, 1.0, 4.0, 4.0, 2.0)
_SLOPE_FLOOR, _LOGIT_FLOOR, _BEND = 0.7, 1.0, 0.6


class Posterior(NamedTuple):
    responses: Responses
    items: Items
    exposure: np.ndarray
    placement: np.ndarray
    free: np.ndarray
    first: int
    second: int
    hyper: int


def posterior(responses: np.ndarray, exposure: np.ndarray, placement: np.ndarray) -> Posterior:
    answers, items, _ = pack(responses)
    return Posterior(answers, items, exposure, placement, *layout(answers, len(HYPERPARAMETERS)))


@device
def _hyperparameters(model: Posterior, position: np.ndarray) -> tuple[float, ...]:
    raw = position[model.hyper :]
    level, sigma_alpha = math.exp(1.0 * raw[0]), math.exp(1.0 * raw[2])
    return level, 1.0 * raw[1], sigma_alpha, 1.0 * raw[3], 1.0 * raw[4], math.exp(1.0 * raw[5])


@device
def _set_items(model: Posterior, position: np.ndarray) -> tuple[float, float, float]:
    """Also gives the two spreads, and the unit of `expected`."""
    level, gamma_alpha, sigma_alpha, mu, gamma, sigma_logit = _hyperparameters(model, position)
    slope_sd, logit_sd = (
        math.hypot(_SLOPE_FLOOR, sigma_alpha),
        math.hypot(_LOGIT_FLOOR, sigma_logit),
    )
    unit = 1 / math.hypot(level, _BEND)
    for item in range(model.responses.n_items):
        u, v = position[model.first + item], position[model.second + item]
        x = level * (1 + gamma_alpha * model.exposure[item]) + slope_sd * u
        alpha = (x + math.sqrt(x * x + _BEND**2)) / 2
        expected = unit * (mu + gamma * model.placement[item])
        model.items.alpha[item], model.items.beta[item] = alpha, expected + logit_sd * v / alpha
    return slope_sd, logit_sd, unit


@device
def log_density(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    result = standard_normal_density(position, gradient, model.first)
    slope_sd, logit_sd, unit = _set_items(model, position)
    items, hyper = model.items, _hyperparameters(model, position)
    result += direct_log_likelihood(model.responses, items, position, gradient)

    level, gamma_alpha, sigma_alpha, mu, gamma, sigma_logit = hyper
    by_mean = by_exposure = by_slope_sd = by_mu = by_gamma = by_logit_sd = 0.0
    for item in range(model.responses.n_items):
        u, v = position[model.first + item], position[model.second + item]
        alpha, residual = items.alpha[item], items.residual[item]
        expected = unit * (mu + gamma * model.placement[item])
        by_x = (items.residual_theta[item] - expected * residual) / (1 + (_BEND / 2 / alpha) ** 2)
        gradient[model.first + item] = slope_sd * by_x - u
        gradient[model.second + item] = -logit_sd * residual - v
        result -= 0.5 * (u * u + v * v)
        by_mean += by_x
        by_exposure += by_x * model.exposure[item]
        by_slope_sd += by_x * u
        by_mu -= unit * alpha * residual
        by_gamma -= unit * alpha * residual * model.placement[item]
        by_logit_sd -= residual * v
    through_unit = (mu * by_mu + gamma * by_gamma) * (level * unit) ** 2
    by_hyper = (
        level * (by_mean + gamma_alpha * by_exposure) - through_unit,
        level * by_exposure,
        by_slope_sd * sigma_alpha / slope_sd,
        by_mu,
        by_gamma,
        by_logit_sd * sigma_logit / logit_sd,
    )
    for at in range(len(hyper)):
        is_sigma, raw = at % 3 == 2, position[model.hyper + at]
        distance = ((hyper[at] if is_sigma else raw) - _PRIOR_MEANS[at]) / _PRIOR_SDS[at]
        slope = by_hyper[at] - distance / _PRIOR_SDS[at]
        result += (raw if is_sigma else 0.0) - 0.5 * distance * distance
        gradient[model.hyper + at] = slope * hyper[at] + 1 if is_sigma else slope
    return result


_advance = advance_for(log_density)


@kernel
def evaluate(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return log_density(model, position, gradient)


@kernel
def advance(model: Posterior, chain: Chain, rng: np.random.Generator, until: int) -> None:
    _advance(model, chain, rng, until)


@kernel
def constrain(model: Posterior, positions: np.ndarray) -> None:
    """Overwrite each row's blocks with alpha, beta and the hyperparameters."""
    for position in positions:
        _set_items(model, position)
        for at, value in enumerate(_hyperparameters(model, position)):
            position[model.hyper + at] = value
        for item in range(model.responses.n_items):
            position[model.first + item] = model.items.alpha[item]
            position[model.second + item] = model.items.beta[item]

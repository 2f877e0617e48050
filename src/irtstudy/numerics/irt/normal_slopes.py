"""A prior on the items that is normal in the slopes themselves, and its gradient.

    alpha_i = positive(x_i),  x_i = level (1 + gamma_alpha exposure_i) + hypot(0.7, sigma_alpha) u_i
    logit_ij = alpha_i (theta_j - expected_i) - hypot(1, sigma_logit) v_i
    expected_i = (mu_logit + gamma_logit placement_i) / hypot(level, 0.6)

theta, u and v are standard normal, and positive(x) = (x + hypot(x, 0.6)) / 2.

On an adaptive test about half get each item right, which slopes of 0 would explain as well. A prior
on log alpha and beta pays for each value that the data pin down, pays nothing at slopes of 0, and
so ends there. These spreads are on the scale of the logit and have floors: they always pay alike.

The floors leave no funnel, so the form is centered. A position holds theta, x, then
w_i = alpha_i (beta_i - 0.8 placement_i), and `HYPERPARAMETERS` with the level and sigmas as logs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Hierarchy, Posterior
from irtstudy.numerics.jit import device

HYPERPARAMETERS = ("level", "gamma_alpha", "sigma_alpha", "mu_logit", "gamma_logit", "sigma_logit")
# The priors are normal: of the level's log, and halved for the sigmas.
_PRIOR_MEANS = (0.35, 0.0, 0.0, 0.0, 0.0, 0.0)
_PRIOR_SDS = (1.0, 0.5, 1.0, 4.0, 4.0, 2.0)
_SLOPE_FLOOR, _LOGIT_FLOOR, _BEND = 0.7, 1.0, 0.6
_PIVOT = 0.8  # about the mean ability of an item's takers, for each unit of its placement


class Covariates(NamedTuple):
    exposure: np.ndarray
    placement: np.ndarray


@device
def _hyperparameters(model: Posterior, position: np.ndarray) -> tuple[float, ...]:
    raw = position[model.hyper :]
    level, sigma_alpha = math.exp(1.0 * raw[0]), math.exp(1.0 * raw[2])
    return level, 1.0 * raw[1], sigma_alpha, 1.0 * raw[3], 1.0 * raw[4], math.exp(1.0 * raw[5])


@device
def _set_items(model: Posterior, position: np.ndarray) -> tuple[float, ...]:
    for item in range(model.n_items):
        x, w = 1.0 * position[model.first + item], position[model.second + item]
        alpha = (x + math.sqrt(x * x + _BEND**2)) / 2
        model.items.alpha[item] = alpha
        model.items.beta[item] = _PIVOT * model.prior.placement[item] + w / alpha
    return _hyperparameters(model, position)


@device
def _add_prior(
    model: Posterior, position: np.ndarray, gradient: np.ndarray, hyper: Any, result: float
) -> float:
    items, k = model.items, model.n_items
    level, gamma_alpha, sigma_alpha, mu, gamma, sigma_logit = hyper
    slope_sd = math.hypot(_SLOPE_FLOOR, sigma_alpha)
    logit_sd, unit = math.hypot(_LOGIT_FLOOR, sigma_logit), 1 / math.hypot(level, _BEND)
    by_mean = by_exposure = by_mu = by_gamma = u_squares = v_squares = 0.0
    for item in range(model.n_items):
        if not model.free[model.second + item]:
            k -= 1
            continue
        alpha, residual, place = (
            items.alpha[item],
            items.residual[item],
            model.prior.placement[item],
        )
        offset = unit * (mu + gamma * place) - _PIVOT * place
        mean = level * (1 + gamma_alpha * model.prior.exposure[item])
        u = (position[model.first + item] - mean) / slope_sd
        v = (position[model.second + item] - alpha * offset) / logit_sd
        by_alpha = items.residual_theta[item] - _PIVOT * place * residual + offset * v / logit_sd
        gradient[model.first + item] = by_alpha / (1 + (_BEND / 2 / alpha) ** 2) - u / slope_sd
        gradient[model.second + item] = -residual - v / logit_sd
        by_mean += u / slope_sd
        by_exposure += u / slope_sd * model.prior.exposure[item]
        by_mu += unit * alpha * v / logit_sd
        by_gamma += unit * alpha * v / logit_sd * place
        u_squares, v_squares = u_squares + u * u, v_squares + v * v
    result -= 0.5 * (u_squares + v_squares) + k * math.log(slope_sd * logit_sd)
    through_unit = (mu * by_mu + gamma * by_gamma) * (level * unit) ** 2
    by_hyper = (
        level * (by_mean + gamma_alpha * by_exposure) - through_unit,
        level * by_exposure,
        (u_squares - k) * sigma_alpha / slope_sd**2,
        by_mu,
        by_gamma,
        (v_squares - k) * sigma_logit / logit_sd**2,
    )
    for at in range(len(hyper)):
        is_sigma, raw = at % 3 == 2, position[model.hyper + at]
        distance = ((hyper[at] if is_sigma else raw) - _PRIOR_MEANS[at]) / _PRIOR_SDS[at]
        slope = by_hyper[at] - distance / _PRIOR_SDS[at]
        result += (raw if is_sigma else 0.0) - 0.5 * distance * distance
        gradient[model.hyper + at] = slope * hyper[at] + 1 if is_sigma else slope
    return result


@device
def _constrain(model: Posterior, position: np.ndarray) -> None:
    """To alpha, beta and the hyperparameters."""
    for at, value in enumerate(_set_items(model, position)):
        position[model.hyper + at] = value
    for item in range(model.n_items):
        position[model.first + item] = model.items.alpha[item]
        position[model.second + item] = model.items.beta[item]


NORMAL_SLOPES = Hierarchy("normal_slopes", _set_items, _add_prior, _constrain)

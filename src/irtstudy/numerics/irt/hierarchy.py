"""The paper's priors on the items, with their gradients.

The item blocks of a position are log alpha and beta in a centered model, and the z-scores of
Equation 2.3 in a non-centered one. The next block is mu, then the three numbers of `hyperpriors`.
"""

import math
from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Hierarchy, Posterior
from irtstudy.numerics.irt.hyperpriors import FIXED, Cholesky, Prior, cholesky, log_hyperprior
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import LANES, exp, full, load, multiply_add, store, total


@device
def _z_scores(model: Posterior, position: np.ndarray, item: int, mu: Any, factor: Cholesky) -> Any:
    u, v = load(position, model.first + item, LANES), load(position, model.second + item, LANES)
    if not model.prior.centered:
        return u, v
    free = load(model.free, model.first + item, LANES)
    z_alpha = free * (u - mu[0]) * (1 / factor.l11)
    return z_alpha, free * (v - mu[1] - factor.l21 * z_alpha) * (1 / factor.l22)


@device
def second_level(prior: Prior, position: np.ndarray, at: int) -> tuple[Any, Any, Cholesky]:
    mu = np.float64(position[at]), np.float64(position[at + 1])
    raw: Any = (
        np.float64(position[at + 2]),
        np.float64(position[at + 3]),
        np.float64(position[at + 4]),
    )
    return mu, raw, cholesky(prior, raw)


@device
def _set_items(model: Posterior, position: np.ndarray) -> tuple[Any, Any, Cholesky]:
    mu, raw, factor = second_level(model.prior, position, model.hyper)
    for item in range(0, model.n_items, LANES):
        u, v = load(position, model.first + item, LANES), load(position, model.second + item, LANES)
        if not model.prior.centered:
            u, v = mu[0] + factor.l11 * u, mu[1] + factor.l21 * u + factor.l22 * v
        store(model.items.alpha, item, exp(u) * load(model.free, model.first + item, LANES))
        store(model.items.beta, item, v)
    return mu, raw, factor


@device
def _add_prior(
    model: Posterior, position: np.ndarray, gradient: np.ndarray, state: Any, result: float
) -> float:
    prior, items = model.prior, model.items
    mu, _, factor = state
    # (g_alpha, g_beta) is the derivative by the item's mean, so its products with the z-scores are
    # those by the Cholesky factor: through the prior if centered, else through the likelihood.
    z_squares = by_mu_alpha = by_mu_beta = by_l11 = by_l21 = by_l22 = full(0, LANES)
    for item in range(0, model.n_items, LANES):
        alpha, residual = load(items.alpha, item, LANES), load(items.residual, item, LANES)
        by_beta = 0.0 - alpha * residual
        by_log_alpha = alpha * load(items.residual_theta, item, LANES)
        by_log_alpha += load(items.beta, item, LANES) * by_beta
        z_alpha, z_beta = _z_scores(model, position, item, mu, factor)
        if prior.centered:
            g_beta = z_beta * (1 / factor.l22)
            g_alpha = (z_alpha - factor.l21 * g_beta) * (1 / factor.l11)
            by_first, by_second = by_log_alpha - g_alpha, by_beta - g_beta
        else:
            g_alpha, g_beta = by_log_alpha, by_beta
            by_first = factor.l11 * g_alpha + factor.l21 * g_beta - z_alpha
            by_second = factor.l22 * g_beta - z_beta
        store(gradient, model.first + item, by_first)
        store(gradient, model.second + item, by_second)
        z_squares += multiply_add(z_beta, z_beta, z_alpha * z_alpha)
        by_mu_alpha, by_mu_beta = by_mu_alpha + g_alpha, by_mu_beta + g_beta
        by_l11, by_l21 = by_l11 + g_alpha * z_alpha, by_l21 + g_beta * z_alpha
        by_l22 += g_beta * z_beta
    result -= 0.5 * total(z_squares)
    if prior.family == FIXED:
        return result

    count = model.n_items if prior.centered else 0  # of normal densities that divide by |L|
    by_factor = (
        total(by_l11) - count / factor.l11,
        np.float64(total(by_l21)),
        total(by_l22) - count / factor.l22,
    )
    by_mu = total(by_mu_alpha), total(by_mu_beta)
    return result + add_hyperpriors(prior, state, by_mu, by_factor, gradient, model.hyper, count)


@device
def add_hyperpriors(
    prior: Prior, state: Any, by_mu: Any, by_factor: Any, gradient: np.ndarray, at: int, count: int
) -> float:
    """Their log density, less `count` log determinants. It completes their gradient."""
    mu, raw, factor = state
    value, by_raw = 0.0, (0.0, 0.0, 0.0)
    if prior.family != FIXED:
        value, by_raw = log_hyperprior(prior, raw, factor, by_factor)
    pull_alpha, pull_beta = mu[0] / prior.alpha_sd**2, mu[1] / prior.beta_sd**2  # 2.4, 2.5
    gradient[at], gradient[at + 1] = by_mu[0] - pull_alpha, by_mu[1] - pull_beta
    gradient[at + 2], gradient[at + 3], gradient[at + 4] = by_raw
    value -= count * factor.log_determinant + 0.5 * (mu[0] * pull_alpha + mu[1] * pull_beta)
    return value


@device
def _constrain(model: Posterior, position: np.ndarray) -> None:
    report(model, position, _set_items(model, position)[2])


@device
def report(model: Posterior, position: np.ndarray, factor: Cholesky) -> None:
    """Overwrite the blocks with alpha, beta, and mu, tau and rho."""
    for item in range(model.n_items):
        position[model.first + item] = model.items.alpha[item]
        position[model.second + item] = model.items.beta[item]
    tau_beta = math.hypot(factor.l21, factor.l22)
    position[model.hyper + 2], position[model.hyper + 3] = factor.l11, tau_beta
    position[model.hyper + 4] = factor.l21 / tau_beta


PAPER = Hierarchy("paper", _set_items, _add_prior, _constrain)

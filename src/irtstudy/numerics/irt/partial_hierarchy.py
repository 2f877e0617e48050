"""The paper's priors on (log alpha, beta), with each item centered as far as its weights say.

log alpha is one of `levels`, and beta given log alpha another. An item that shares its slope has no
parameter in the first block, and so has the slope exp(mu_alpha).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Hierarchy, Posterior
from irtstudy.numerics.irt.hierarchy import add_hyperpriors, report, second_level
from irtstudy.numerics.irt.hyperpriors import Prior
from irtstudy.numerics.irt.levels import carry_back, z_score
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import LANES, exp, full, load, store, total


class PartialPrior(NamedTuple):
    paper: Prior
    # Of the two blocks, with 0 where a block has no parameter.
    weights: np.ndarray
    # Scratch: each block's z-scores, and their derivatives.
    scores: np.ndarray


@device
def _set_items(model: Posterior, position: np.ndarray) -> tuple[Any, ...]:
    weights, scores = model.prior.weights, model.prior.scores
    mu, raw, factor = second_level(model.prior.paper, position, model.hyper)
    log_sds = math.log(factor.l11), math.log(factor.l22)
    for item in range(0, model.n_items, LANES):
        u, v = load(position, model.first + item, LANES), load(position, model.second + item, LANES)
        z_alpha, shrink_alpha = z_score(u, load(weights[0], item, LANES), mu[0], log_sds[0])
        mean = mu[1] + factor.l21 * z_alpha
        z_beta, shrink_beta = z_score(v, load(weights[1], item, LANES), mean, log_sds[1])
        is_item = load(model.free, model.second + item, LANES)
        store(model.items.alpha, item, exp(mu[0] + factor.l11 * z_alpha) * is_item)
        store(model.items.beta, item, mean + factor.l22 * z_beta)
        store(scores[0], item, z_alpha)
        store(scores[1], item, z_beta)
        store(scores[2], item, shrink_alpha)
        store(scores[3], item, shrink_beta)
    return mu, raw, factor, log_sds


@device
def _add_prior(
    model: Posterior, position: np.ndarray, gradient: np.ndarray, state: Any, result: float
) -> float:
    items, weights, scores = model.items, model.prior.weights, model.prior.scores
    mu, raw, factor, log_sds = state
    log_prior = by_mu_alpha = by_mu_beta = by_log_l11 = by_l21 = by_log_l22 = full(0, LANES)
    for item in range(0, model.n_items, LANES):
        alpha, z_alpha = load(items.alpha, item, LANES), load(scores[0], item, LANES)
        by_beta = 0.0 - alpha * load(items.residual, item, LANES)
        by_log_alpha = alpha * load(items.residual_theta, item, LANES)
        by_log_alpha += load(items.beta, item, LANES) * by_beta
        z, shrink = load(scores[1], item, LANES), load(scores[3], item, LANES)
        weight = load(weights[1], item, LANES)
        value, by_u, by_mean, by_sd = carry_back(
            by_beta, 0.0, z, shrink, weight, factor.l22, log_sds[1]
        )
        store(gradient, model.second + item, by_u)
        log_prior, by_mu_beta = log_prior + value, by_mu_beta + by_mean
        by_l21, by_log_l22 = by_l21 + by_mean * z_alpha, by_log_l22 + by_sd
        shrink, weight = load(scores[2], item, LANES), load(weights[0], item, LANES)
        value, by_u, by_mean, by_sd = carry_back(
            by_log_alpha, by_mean * factor.l21, z_alpha, shrink, weight, factor.l11, log_sds[0]
        )
        store(gradient, model.first + item, by_u)
        log_prior, by_mu_alpha, by_log_l11 = (
            log_prior + value,
            by_mu_alpha + by_mean,
            by_log_l11 + by_sd,
        )
    by_mu = total(by_mu_alpha), total(by_mu_beta)
    by_factor = (
        total(by_log_l11) / factor.l11,
        np.float64(total(by_l21)),
        total(by_log_l22) / factor.l22,
    )
    value = add_hyperpriors(
        model.prior.paper, (mu, raw, factor), by_mu, by_factor, gradient, model.hyper, 0
    )
    return result + total(log_prior) + value


@device
def _constrain(model: Posterior, position: np.ndarray) -> None:
    report(model, position, _set_items(model, position)[2])


PARTIAL = Hierarchy("partial", _set_items, _add_prior, _constrain)

"""The second level of each model, on Stan's unconstrained parameters and with its Jacobians.

Every model gives (log alpha, beta) a normal prior with mean mu and a covariance whose Cholesky
factor is ((l11, 0), (l21, l22)). The models differ in how three numbers `raw` make that factor.
"""

import math
from typing import NamedTuple

from irtstudy.numerics.jit import device

# The first three are numbered as in stan/include/functions.stan.
CAUCHY, EXPONENTIAL, INVERSE_GAMMA, INVERSE_WISHART, FIXED = 1, 2, 3, 4, 5

Triple = tuple[float, float, float]


class Prior(NamedTuple):
    centered: bool
    family: int
    # Of mu, or with FIXED, of the item parameters themselves.
    alpha_sd: float
    beta_sd: float
    lkj_eta: float = 0.0
    shape: float = 0.0  # the inverse Wishart's degrees of freedom
    scale: float = 0.0


class Cholesky(NamedTuple):
    l11: float
    l21: float
    l22: float
    log_determinant: float
    # Kept for the derivatives of the families that have them.
    tau_beta: float
    rho: float


@device
def cholesky(prior: Prior, raw: Triple) -> Cholesky:
    if prior.family == FIXED:
        return Cholesky(prior.alpha_sd, 0.0, prior.beta_sd, 0.0, 0.0, 0.0)
    if prior.family == INVERSE_WISHART:  # raw is log l11, l21, log l22
        return Cholesky(math.exp(raw[0]), raw[1], math.exp(raw[2]), raw[0] + raw[2], 0.0, 0.0)
    # raw is log tau_alpha, log tau_beta, artanh rho, and sech is the root of 1 - rho^2.
    tau_beta, growth = math.exp(raw[1]), math.exp(raw[2])
    sech = 2 * growth / (1 + growth * growth)
    rho = growth * sech - 1
    log_determinant = raw[0] + raw[1] + math.log(sech)
    return Cholesky(
        math.exp(raw[0]), tau_beta * rho, tau_beta * sech, log_determinant, tau_beta, rho
    )


@device
def log_hyperprior(
    prior: Prior, raw: Triple, factor: Cholesky, by_factor: Triple
) -> tuple[float, Triple]:
    """The log prior of `raw`, and the posterior's gradient given the rest's by l11, l21 and l22."""
    l11, l21, l22, log_determinant, tau_beta, rho = factor
    by_l11, by_l21, by_l22 = by_factor
    if prior.family == INVERSE_WISHART:
        # |Sigma|^-(df + 3)/2 exp(-scale tr(Sigma^-1) / 2), times the Jacobian l11^3 l22^2.
        first, last = prior.scale / (l11 * l11), prior.scale / (l22 * l22)
        cross = first / (l22 * l22) * l21
        value = (
            -prior.shape * raw[0] - (prior.shape + 1) * raw[2] - (first + last + cross * l21) / 2
        )
        return value, (
            by_l11 * l11 - prior.shape + first + cross * l21,
            by_l21 - cross,
            by_l22 * l22 - prior.shape - 1 + last + cross * l21,
        )
    value, by_alpha, by_beta = _log_scale_prior(prior, l11, tau_beta, raw[0] + raw[1])
    # LKJ (Equation 2.6) and its Jacobian come to (1 - rho^2)^eta.
    value += 2 * prior.lkj_eta * (log_determinant - raw[0] - raw[1])
    return value, (
        by_alpha + by_l11 * l11,
        by_beta + by_l21 * l21 + by_l22 * l22,
        by_l21 * l22 * l22 / tau_beta - (by_l22 * l22 + 2 * prior.lkj_eta) * rho,
    )


@device
def _log_scale_prior(prior: Prior, tau_alpha: float, tau_beta: float, log_product: float) -> Triple:
    """Equation 2.7 or an alternative: the log density of both log taus, and its two derivatives."""
    a, b = tau_alpha / prior.scale, tau_beta / prior.scale
    if prior.family == CAUCHY:
        a, b = 1 + a * a, 1 + b * b
        return log_product - math.log(a * b), 2 / a - 1, 2 / b - 1
    if prior.family == EXPONENTIAL:
        return log_product - a - b, 1 - a, 1 - b
    return -prior.shape * log_product - 1 / a - 1 / b, 1 / a - prior.shape, 1 / b - prior.shape

"""A Metropolis step on the scale's zero and unit, for the draws of a hierarchical model.

Moving every theta and beta together, or stretching them against the slopes, leaves the likelihood
as it is. The sampler crawls in these two directions, the more so the longer the test. Given all
else, the thetas' mean and spread are all but those of a standard normal sample, so they can be
drawn afresh. The step keeps the posterior, and is applied to each draw on its own.
"""

import numpy as np

from irtstudy.estimators.bayes.pools import pools_of
from irtstudy.estimators.settings import Cauchy, InverseGamma
from irtstudy.models.irt import IrtModel

_STEPS = 5


def rescale(
    draws: dict[str, np.ndarray],
    model: IrtModel,
    prior: Cauchy | InverseGamma,
    rng: np.random.Generator,
) -> None:
    """Move the draws in place."""
    theta = draws["theta_joint"]
    n, spacing = theta.shape[2], next((p for p in pools_of(model) if p.name == "spacing"), None)
    mean = theta.mean(axis=2, keepdims=True, dtype=float)
    length = np.sqrt(np.vecdot(theta, theta)[..., None] - n * mean**2)

    def log_weight(shift: np.ndarray, stretch: np.ndarray) -> np.ndarray:
        """The hyperpriors, with the Jacobian of mu_beta and tau_beta."""
        mu_alpha = (draws["mu_alpha"] - np.log(stretch)) / prior.mu_alpha_sd
        mu_beta = (shift + stretch * draws["mu_beta"]) / prior.mu_beta_sd
        tau_beta = stretch * draws["tau_beta"] / prior.scale
        result = 2 * np.log(stretch) - (mu_alpha**2 + mu_beta**2) / 2
        if spacing and spacing.is_log:
            result -= ((draws["mu_spacing"] + np.log(stretch)) / spacing.prior[1]) ** 2 / 2
        elif spacing:
            mu, tau = (
                draws["mu_spacing"] / spacing.prior[1],
                draws["tau_spacing"] / spacing.prior[2],
            )
            result += 2 * np.log(stretch) - stretch**2 * (mu**2 + tau**2) / 2
        if isinstance(prior, Cauchy):
            return result - np.log1p(tau_beta**2)
        return result - (prior.shape + 1) * np.log(tau_beta) - 1 / tau_beta

    move = np.stack([np.zeros_like(mean), np.ones_like(mean)])
    for _ in range(_STEPS):
        stretch = np.sqrt(rng.chisquare(n - 1, mean.shape)) / length
        shift = rng.normal(0, n**-0.5, mean.shape) - stretch * mean
        is_taken = log_weight(shift, stretch) - log_weight(*move) > -rng.exponential(
            size=mean.shape
        )
        move = np.where(is_taken, [shift, stretch], move)
    shift, stretch = move.astype(theta.dtype)
    betas = {"beta", *(model.names[row] for row in np.flatnonzero(model.is_intercept.any(axis=1)))}
    for name in ("theta_joint", *betas, "mu_beta"):
        draws[name] *= stretch
        draws[name] += shift
    draws["tau_beta"] *= stretch
    if spacing and spacing.is_log:
        draws["mu_spacing"] += np.log(stretch)
    elif spacing:
        draws["mu_spacing"] *= stretch
        draws["tau_spacing"] *= stretch
    draws["alpha"] /= stretch
    draws["mu_alpha"] -= np.log(stretch)

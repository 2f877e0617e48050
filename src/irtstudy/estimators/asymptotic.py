"""Intervals and draws from the asymptotic normal distribution of frequentist estimates."""

import numpy as np

from irtstudy.estimators.result import Estimate
from irtstudy.numerics.positive_definite import cholesky

N_DRAWS = 500


def two_pl_estimates(
    slope: np.ndarray,
    intercept: np.ndarray,
    covariance: np.ndarray | None,
    seed: np.random.SeedSequence,
) -> tuple[dict[str, Estimate], dict[str, np.ndarray]]:
    """Estimates and draws of alpha and beta, from logit = slope * theta + intercept.

    `covariance` is of the slopes, then the intercepts. The draws are normal in those, because a
    difficulty is far from normal where its slope may be near 0. Its SD is the delta method's.
    """
    k = len(slope)
    if covariance is None:
        covariance = np.full((2 * k, 2 * k), np.nan)
    variance = covariance.diagonal()
    with np.errstate(divide="ignore", invalid="ignore"):
        beta = -intercept / slope
        spread = variance[k:] + 2 * beta * covariance.diagonal(k) + beta**2 * variance[:k]
        estimates = {
            "alpha": Estimate.normal(slope, np.sqrt(variance[:k])),
            "beta": Estimate.normal(beta, np.sqrt(spread) / np.abs(slope)),
        }
    # With fewer persons than parameters a sandwich is singular, and needs the nudge.
    root = cholesky(covariance + np.diag(1e-9 * variance))
    if root is None:
        return estimates, {}
    noise = np.random.default_rng(seed).standard_normal((1, N_DRAWS, 2 * k)) @ root.T
    alpha = slope + noise[..., :k]
    return estimates, {"alpha": alpha, "beta": -(intercept + noise[..., k:]) / alpha}
